"""Element-wise work that OpInfo's samples do not reach, held to PyTorch's CPU."""

import functools
import itertools
import math
import unittest

import torch
from torch.utils._pytree import tree_map

F = torch.nn.functional
SHAPES = ((3, 37), (), (0, 2), (600,))
EDGES = (0.0, -0.0, 0.5, -0.5, 1, -1, 2.5, 3, -3, 30, -30, 100, -100, math.inf, -math.inf, math.nan)


def positives(dtype=torch.float32):
    return [(torch.rand(shape) / 2 + 0.25).to(dtype) for shape in SHAPES]


def copied(tree, device):
    return tree_map(lambda x: x.to(device, copy=True) if torch.is_tensor(x) else x, tree)


class Case(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)

    def agree(self, function, *arguments, **tolerance):
        """Compares the results, and what is left in the arguments."""
        sides = []
        for device in ("npu", "cpu"):
            given = copied(arguments, device)
            sides.append(copied((function(*given), given), "cpu"))
        torch.testing.assert_close(*sides, equal_nan=True, **tolerance)


class Formulas(Case):
    def test_the_sign_of_a_complex_number(self):
        got = torch.tensor([3 - 4j, 0j, -2 + 0j]).npu().sgn().cpu()
        torch.testing.assert_close(got, torch.tensor([0.6 - 0.8j, 0j, -1 + 0j]))

    def test_edges_of_one_argument(self):
        names = """abs neg sqrt rsqrt reciprocal exp exp2 expm1 log log1p log2 log10 logit sin cos
            tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc erfinv sinc sigmoid floor
            ceil trunc round frac nan_to_num"""
        for name in names.split():
            with self.subTest(name):
                self.agree(getattr(torch, name), torch.tensor(EDGES))
                self.agree(getattr(torch.Tensor, f"{name}_"), torch.tensor(EDGES))

    def test_edges_of_two_arguments(self):
        names = """pow atan2 fmod remainder floor_divide maximum minimum xlogy logaddexp logaddexp2
            isclose eq ne lt le gt ge logical_and logical_or logical_xor"""
        x = torch.tensor(EDGES)
        for name in names.split():
            with self.subTest(name):
                self.agree(getattr(torch, name), x[:, None], x)

    def test_activations_and_gradients_at_corners(self):
        def with_gradient(activation, x):
            x = x.clone().requires_grad_()
            y = activation(x * 1)
            return y.detach(), torch.autograd.grad(y.sum(), x)

        names = """relu relu_ leaky_relu leaky_relu_ elu elu_ celu celu_ selu hardtanh hardsigmoid
            hardswish hardshrink softshrink softplus silu mish logsigmoid"""
        for name in names.split():
            with self.subTest(name):
                both = functools.partial(with_gradient, getattr(F, name))
                self.agree(both, torch.tensor(EDGES[:-3]))

    def test_float64_and_complex(self):
        names = """abs neg sqrt rsqrt reciprocal exp log log1p log2 log10 sin cos tan asin
            acos atan sinh cosh asinh acosh atanh sigmoid square angle"""
        for name, dtype in itertools.product(names.split(), (torch.float64, torch.complex64)):
            with self.subTest(name, dtype=dtype):
                self.agree(getattr(torch, name), torch.randn(40, dtype=dtype))

    def test_in_place_forms_of_two_arguments(self):
        names = """add sub mul pow fmod remainder floor_divide eq ne lt le gt ge clamp_min clamp_max
            bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift"""
        x, y = torch.randint(-9, 9, (3, 37), dtype=torch.int32), torch.randint(1, 4, (37,))
        for name, other in itertools.product(names.split(), (y.int(), 2)):
            with self.subTest(name, scalar=isinstance(other, int)):
                self.agree(getattr(torch.Tensor, f"{name}_"), x, other)

    def test_random_slopes_are_uniform_and_are_the_gradient(self):
        x = torch.full((20000,), -1.0, device="npu", requires_grad=True)
        y = F.rrelu(x, 0.1, 0.3, training=True)
        y.sum().backward()
        torch.testing.assert_close(x.grad.cpu(), -y.detach().cpu())
        quartiles = x.grad.cpu().quantile(torch.linspace(0, 1, 5))
        torch.testing.assert_close(quartiles, torch.linspace(0.1, 0.3, 5), atol=0.005, rtol=0)


class Lists(Case):
    def both_forms(self, name, *arguments):
        for suffix in ("", "_"):
            with self.subTest(name + suffix, last=type(arguments[-1]).__name__):
                self.agree(getattr(torch, f"_foreach_{name}{suffix}"), *arguments)

    def test_one_list(self):
        names = """abs neg sign reciprocal sqrt sigmoid exp expm1 log log1p log2 log10 sin cos tan
            asin acos atan sinh cosh tanh erf erfc floor ceil round trunc frac"""
        for name, dtype in itertools.product(names.split(), (torch.float32, torch.bfloat16)):
            self.both_forms(name, positives(dtype))
        self.agree(torch._foreach_zero_, positives())
        self.agree(torch._foreach_copy_, positives(torch.float16), positives())
        for order in (1, 2):
            self.agree(torch._foreach_norm, positives(), order)

    def test_two_operands(self):
        for name in ("add", "sub", "mul", "div", "pow", "maximum", "minimum"):
            for other in (positives(), 0.5, [0.5, 2.0, 3.0, 0.375]):
                self.both_forms(name, positives(), other)
        self.agree(torch._foreach_pow, 3.0, positives())

    def test_three_lists(self):
        for name in ("addcmul", "addcdiv"):
            self.both_forms(name, positives(), positives(), positives(), 0.5)
        for weight in (positives(), 0.25):
            self.both_forms("lerp", positives(), positives(), weight)


class Optimizers(Case):
    def test_fused_and_foreach_steps(self):
        def train(kind, settings, weights, gradients):
            optimizer = kind(weights, lr=0.1, weight_decay=0.1, **settings)
            for step in range(1, 4):
                for weight, gradient in zip(weights, gradients, strict=True):
                    weight.grad = gradient / step**3
                optimizer.step()

        for kind, settings in (
            (torch.optim.AdamW, {}),
            (torch.optim.AdamW, {"amsgrad": True, "maximize": True, "betas": (0.5, 0.5)}),
            (torch.optim.SGD, {"momentum": 0.9, "dampening": 0.25, "maximize": True}),
            (torch.optim.SGD, {"momentum": 0.9, "nesterov": True}),
        ):
            for way in ("fused", "foreach"):
                with self.subTest(kind.__name__, way=way, **settings):
                    steps = functools.partial(train, kind, settings | {way: True})
                    self.agree(steps, positives(), positives())

    def test_loss_scaling(self):
        for bad in (1, math.inf, math.nan):
            gradients = [*positives(torch.float16), torch.tensor([2, bad], dtype=torch.float16)]
            unscale = torch._amp_foreach_non_finite_check_and_unscale_
            self.agree(unscale, gradients, torch.zeros(1), torch.tensor([0.25]))
        for scale, steps, found in itertools.product((4.0, 3e38), (0, 2), (0.0, 1.0)):
            state = torch.tensor(scale), torch.tensor(steps).int(), torch.tensor(found)
            self.agree(torch._amp_update_scale_, *state, 2.0, 0.5, 3)
