"""Products, convolutions and their kin, in forms that OpInfo's samples do not reach."""

import itertools
import unittest

import torch
import torch.nn.functional as F


class Products(unittest.TestCase):
    def agree(self, function, *shapes, gradients=True):
        """Holds a function of random tensors, and its gradients, to the CPU's."""
        torch.manual_seed(1)
        inputs = [torch.randn(shape) for shape in shapes]
        found = []
        for device in ("cpu", "npu"):
            leaves = [x.to(device, copy=True).requires_grad_(gradients) for x in inputs]
            result = function(*leaves)
            weights = (torch.arange(result.numel()) % 7 - 3.0).view(result.shape).to(device)
            found.append(
                [result, *(torch.autograd.grad(result, leaves, weights) if gradients else ())]
            )
        for expected, got in zip(*found, strict=True):
            scale = float(expected.detach().abs().max())
            torch.testing.assert_close(got.cpu(), expected, rtol=1e-4, atol=1e-5 * scale)

    def test_products_of_several_tiles(self):
        self.agree(F.linear, (1543, 260), (270, 260), (270,))
        self.agree(torch.matmul, (5, 3, 700), (700, 530))
        self.agree(torch.matmul, (3, 2, 61, 33), (2, 33, 47))

    def test_convolutions_of_several_tiles(self):
        for size, kernel, stride, groups in itertools.product((9, 30), (1, 3), (1, 2), (1, 2, 70)):
            with self.subTest(size=size, kernel=kernel, stride=stride, groups=groups):
                options = {"stride": stride, "padding": kernel // 2, "groups": groups}
                shapes = (3, 70, size, size + 1), (70, 70 // groups, kernel, kernel), (70,)
                for function in (F.conv2d, F.conv_transpose2d):
                    self.agree(lambda *xs, f=function, o=options: f(*xs, **o), *shapes)

    def test_depthwise_convolutions(self):
        self.agree(lambda x, w: F.conv1d(x, w, padding=3, groups=5), (2, 5, 4000), (5, 1, 4))
        self.agree(
            lambda x, w: F.conv2d(x, w, None, (2, 3), (4, 1), (3, 2), 3),
            (2, 3, 19, 23),
            (6, 1, 3, 5),
        )
        self.agree(
            lambda x, w: F.conv3d(x, w, None, (1, 2, 1), 1, 1, 3), (2, 3, 5, 6, 7), (3, 1, 3, 3, 3)
        )

    def test_conv_tbc(self):
        self.agree(lambda x, w, b: F.conv_tbc(x, w, b, 2), (20, 3, 14), (4, 14, 15), (15,))

    def test_fold(self):
        self.agree(lambda x: F.fold(x, (7, 8), (2, 3), (2, 1), 1, (1, 2)), (2, 18, 28))

    def test_max_pooling(self):
        self.agree(lambda x: F.max_pool2d(x.relu(), 3, 2, 1), (2, 3, 37, 40))
        self.agree(lambda x: F.max_pool2d(x, 1, 2), (2, 3, 17, 20))
        self.agree(lambda x: F.max_pool3d(x.round() + x - x.detach(), 3, 2, 1, 2), (2, 3, 7, 8, 9))

    def test_affine_grid(self):
        for align in (False, True):
            self.agree(lambda x, a=align: F.affine_grid(x, (2, 1, 4, 5), a), (2, 2, 3))
            self.agree(
                lambda x, a=align: F.affine_grid(x, (2, 1, 3, 4, 5), a), (2, 3, 4), gradients=False
            )

    def test_distances(self):
        self.agree(lambda x, y: torch.cdist(x, y, 3), (2, 7, 5), (1030, 5))
        self.agree(torch.cdist, (9, 5), (1030, 5), gradients=False)
        self.agree(F.pdist, (70, 5), gradients=False)

    def test_singular_vectors_multiply_to_the_matrix(self):
        for shape, full in itertools.product(((2, 40, 70), (300, 20)), (False, True)):
            x = torch.randn(shape)
            u, s, vh = (part.cpu() for part in torch.linalg.svd(x.npu(), full))
            k = s.shape[-1]
            close = {"rtol": 0, "atol": 1e-4}
            torch.testing.assert_close(u[..., :k] * s.unsqueeze(-2) @ vh[..., :k, :], x, **close)
            for gram in (u.mT @ u, vh @ vh.mT):
                torch.testing.assert_close(gram, torch.eye(gram.shape[-1]).expand_as(gram), **close)
