"""Sums with so many terms that a narrow running total would stall."""

import math
import unittest

import torch

F = torch.nn.functional
HALVES = (torch.float16, torch.bfloat16)


class Scatters(unittest.TestCase):
    def test_a_repeated_index_is_rounded_once(self):
        rows = torch.tensor([2, 0, 2, 2] * 1024)
        wide = rows[:, None].expand(-1, 3)
        each = torch.stack([rows, rows.flip(0), 2 - rows], 1)
        for dtype in HALVES:
            for name, add in {
                "index_add": lambda x, v: x.index_add(0, rows.to(x.device), v),
                "columns": lambda x, v: x.t().index_add(1, rows.to(x.device), v.t()),
                "index_put": lambda x, v: x.index_put((rows.to(x.device),), v, accumulate=True),
                "slices": lambda x, v: x.scatter_add(0, wide.to(x.device), v),
                "elements": lambda x, v: x.scatter_add(0, each.to(x.device), v),
                "by_rows": lambda x, v: x.t().scatter_add(1, each.t().to(x.device), v.t()),
                "put": lambda x, v: x.put(each.to(x.device), v, accumulate=True),
            }.items():
                with self.subTest(name, dtype=dtype):
                    x, values = torch.arange(9.0).view(3, 3) * 16, torch.ones(4096, 3)
                    got = add(x.to(dtype).npu(), values.to(dtype).npu())
                    self.assertEqual(got.tolist(), add(x, values).to(dtype).tolist())

    def test_the_mean_of_many_ones_is_one(self):
        for dtype in HALVES:
            ones, index = torch.ones(4096, dtype=dtype).npu(), torch.zeros(4096).long().npu()
            mean = ones[:1].scatter_reduce(0, index, ones, "mean", include_self=False)
            self.assertEqual(mean.item(), 1)


class Totals(unittest.TestCase):
    def test_a_float16_likelihood_of_many_targets_has_a_gradient(self):
        count = 1 << 17
        x = torch.zeros(count, 2).half().npu().requires_grad_()
        F.nll_loss(x, torch.zeros(count).long().npu()).backward(torch.tensor(1024.0).half().npu())
        self.assertEqual(x.grad.cpu().unique(dim=0).tolist(), [[-1024 / count, 0]])

    def test_a_thin_product_keeps_small_terms_after_a_large_one(self):
        depth = 100_000
        for rows in (1, 3):
            a = torch.ones(rows, depth)
            a[:, 0] = 2**24
            got = (a.npu() @ torch.ones(depth, 32).npu()).cpu()
            torch.testing.assert_close(got, torch.full_like(got, 2**24 + depth), rtol=3e-4, atol=0)

    def test_a_long_window_averages_equal_values_to_themselves(self):
        for shape in ((1, 1, 1, 1 << 20), (1, 1, 1 << 19, 2)):
            got = F.avg_pool2d(torch.full(shape, 0.1).npu(), shape[2:]).item()
            self.assertTrue(math.isclose(got, 0.1, rel_tol=1e-6), got)

    def test_a_broadcast_input_of_a_loss_sums_its_copies(self):
        target = torch.full((1 << 20, 2), 0.1).npu()
        x = torch.zeros(2).npu()
        got = torch.ops.aten.mse_loss_backward(torch.ones(()).npu(), x, target, 2)
        got = got.cpu().double().sum_to_size(2)
        torch.testing.assert_close(got, torch.full_like(got, -0.2 * (1 << 20)), rtol=1e-6, atol=0)
