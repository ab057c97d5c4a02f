"""Fused layers, dropout and recurrent networks, against PyTorch's CPU or a formula."""

import copy
import itertools
import unittest

import torch
import torch.nn.functional as F
import torch_npu
from torch.utils._pytree import tree_leaves


def differentiate(function, inputs, device, dtype):
    """The results, and the gradients of a fixed weighting of them."""
    leaves = [
        x.to(device, dtype).requires_grad_() if x.is_floating_point() else x.to(device)
        for x in inputs
    ]
    results = tree_leaves(function(*leaves))
    weights = [(torch.arange(y.numel()) % 7 / 4 - 0.5).view(y.shape).to(y) for y in results]
    wanted = [x for x in leaves if x.requires_grad]
    return [y.detach().cpu() for y in (*results, *torch.autograd.grad(results, wanted, weights))]


class Case(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)

    def agree(self, ours, formula, *inputs, dtype=torch.float32):
        inputs = [x.to(dtype).clone() if x.is_floating_point() else x for x in inputs]
        share = {torch.float32: 2e-5, torch.float16: 4e-3, torch.bfloat16: 3e-2}[dtype]
        got = differentiate(ours, inputs, "npu", dtype)
        expected = differentiate(formula, inputs, "cpu", torch.float64)
        for index, (y, right) in enumerate(zip(got, expected, strict=True)):
            atol = share * max(1, float(right.abs().max()))
            torch.testing.assert_close(
                y.double(), right, rtol=0, atol=atol, msg=lambda text, i=index: f"{i}: {text}"
            )


def rms_norm(x, gain):
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * gain


def turn(x, mode):
    if mode == "half":
        return torch.cat([-x[..., x.size(-1) // 2 :], x[..., : x.size(-1) // 2]], -1)
    return torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)


class FusedLayers(Case):
    def test_rms_norms(self):
        x, gain = torch.randn(3, 50, 40), torch.randn(40)
        for dtype in (torch.float32, torch.bfloat16):
            self.agree(lambda *a: torch_npu.npu_rms_norm(*a)[0], rms_norm, x, gain, dtype=dtype)
        got = torch_npu.npu_gemma_rms_norm(x.npu(), gain.npu())[0].cpu()
        torch.testing.assert_close(got, rms_norm(x, 1 + gain))

    def test_add_layer_norm(self):
        self.agree(
            lambda *a: torch_npu.npu_add_layer_norm(*a, 1e-5, True)[::3],
            lambda x, y, gain, bias: (F.layer_norm(x + y, [40], gain, bias), x + y),
            *torch.randn(2, 3, 20, 40),
            *torch.randn(2, 40),
        )

    def test_rotation(self):
        x, tables = torch.randn(2, 5, 3, 16), torch.randn(2, 1, 5, 1, 16)
        for mode in ("half", "interleave"):

            def formula(x, cos, sin, mode=mode):
                return x * cos + turn(x, mode) * sin

            self.agree(lambda *a, m=mode: torch_npu.npu_rotary_mul(*a, m), formula, x, *tables)
            query, key = x.npu(), x[:, :, :1].npu()
            torch_npu.npu_apply_rotary_pos_emb(query, key, *tables.npu(), "BSND", mode)
            torch.testing.assert_close(query.cpu(), formula(x, *tables))
            torch.testing.assert_close(key.cpu(), formula(x, *tables)[:, :, :1])
            matrix = turn(torch.eye(16), mode).npu()
            got = torch_npu.npu_rotary_mul(x.npu(), *tables.npu(), "half", matrix)
            torch.testing.assert_close(got.cpu(), formula(x, *tables))

    def test_gated_units(self):
        x = torch.randn(6, 80)
        self.agree(torch_npu.npu_swiglu, lambda x: F.silu(x[:, :40]) * x[:, 40:], x)
        for form, name in enumerate(("none", "tanh")):
            self.agree(
                lambda x, form=form: torch_npu.npu_geglu(x, 0, form)[0],
                lambda x, name=name: x[:3] * F.gelu(x[3:], approximate=name),
                x,
            )

    def test_cross_entropy(self):
        x, target = torch.randn(9, 70), torch.tensor([3, 69, 0, 5, 5, 1, 8, 40, 2])
        for reduction, smoothing in itertools.product(("none", "mean", "sum"), (0, 0.25)):
            weight = torch.rand(70)
            named = {"reduction": reduction, "ignore_index": 5, "label_smoothing": smoothing}
            self.agree(
                lambda x, y, w=weight, k=named: torch_npu.npu_cross_entropy_loss(
                    x, y, w.npu(), **k
                )[0],
                lambda x, y, w=weight, k=named: F.cross_entropy(x, y, w.double(), **k).flatten(),
                x,
                target,
            )

    def test_ctc_loss_in_float32_is_close_to_float64(self):
        labels = torch.randint(1, 6, (3, 4))

        def loss(x, labels):
            return F.ctc_loss(x.log_softmax(2), labels, [12, 9, 12], [4, 0, 2], reduction="none")

        self.agree(loss, loss, torch.randn(12, 3, 6), labels)

    def test_binary_cross_entropy_with_logits(self):
        target, weight, positive = torch.rand(3, 4, 9)

        def loss(x):
            return F.binary_cross_entropy_with_logits(
                x, target.to(x), weight.to(x), pos_weight=positive[0].to(x)
            )

        self.agree(loss, loss, 30 * torch.randn(4, 9))

    def test_splitting_heads(self):
        qkv, bias = torch.randn(2, 5, 48), torch.randn(48)
        got = torch._transform_bias_rescale_qkv(qkv.npu(), bias.npu(), 4)
        expected = torch._transform_bias_rescale_qkv(qkv, bias, 4)
        torch.testing.assert_close([y.cpu() for y in got], list(expected))

    def test_the_steps_of_a_shared_batch_norm(self):
        x, dy, gain = torch.randn(6, 3, 5), torch.randn(6, 3, 5), torch.randn(3)
        parts, on_device = x.npu().split([2, 4]), gain.npu()
        statistics = map(
            torch.stack, zip(*(torch.batch_norm_stats(p, 1e-5) for p in parts), strict=True)
        )
        running, counts = torch.ones(2, 3).npu(), torch.tensor([10.0, 20.0]).npu()
        mean, rstd = torch.batch_norm_gather_stats_with_counts(
            parts[0], *statistics, *running, 0.1, 1e-5, counts
        )
        y = torch.batch_norm_elemt(x.npu(), on_device, None, mean, rstd, 1e-5)
        given = dy.npu(), x.npu(), mean, rstd, on_device
        sums = torch.batch_norm_backward_reduce(*given, True, True, False)
        dx = torch.batch_norm_backward_elemt(*given, *sums[:2], counts.int())

        right_running = torch.ones(2, 3)
        right = F.batch_norm(
            x.requires_grad_(), *right_running, gain.requires_grad_(), training=True
        )
        torch.testing.assert_close(
            [t.cpu() for t in (y, running, dx, sums[2])],
            [right, right_running, *torch.autograd.grad(right, (x, gain), dy)],
        )


class Dropout(Case):
    def test_the_gradient_follows_the_same_mask(self):
        for drop in (lambda x: F.dropout(x, 0.2), lambda x: torch.native_dropout(x, 0.2, True)[0]):
            x = torch.ones(301, 199, device="npu", requires_grad=True)
            y = drop(x)
            y.backward(torch.ones_like(y))
            kept = y.detach().cpu()
            self.assertEqual(kept.unique().tolist(), [0, 1.25])
            self.assertAlmostEqual(float(kept.mean()), 1, delta=0.01)
            torch.testing.assert_close(x.grad.cpu(), kept)
            self.assertFalse(torch.equal(drop(x).cpu(), kept))


class Recurrent(Case):
    def agree_on(self, module, *inputs):
        names, values = zip(*module.named_parameters(), strict=True)

        def run(*leaves):
            state = leaves[1 : len(inputs)]
            return torch.func.functional_call(
                copy.deepcopy(module).to(leaves[0]),
                dict(zip(names, leaves[len(inputs) :], strict=True)),
                (leaves[0], state if len(state) > 1 else state[0]),
            )

        self.agree(run, run, *inputs, *(value.detach() for value in values))

    def test_lstm(self):
        state = torch.randn(2, 1, 3, 6)
        self.agree_on(torch.nn.LSTM(5, 6), torch.randn(4, 3, 5), *state)
        self.agree_on(torch.nn.LSTM(5, 6, batch_first=True), torch.randn(3, 4, 5), *state)

    def test_lstm_of_several_layers(self):
        weights = [w.detach() for w in torch.nn.LSTM(5, 6, 2, bidirectional=True).parameters()]
        options = True, 2, 0.0, True, True
        self.agree(
            lambda x, h, c, *w: torch.ops.npu._lstm_npu(x, [h, c], w, *options)[:3],
            lambda x, h, c, *w: torch.lstm(x, [h, c], w, *options, False),
            torch.randn(4, 3, 5),
            *torch.randn(2, 4, 3, 6),
            *weights,
        )

    def test_lstm_of_packed_sequences(self):
        module, x, lengths = torch.nn.LSTM(5, 6), torch.randn(4, 3, 5), [4, 2, 1]
        results = []
        for device in ("cpu", "npu"):
            y, state = module.to(device)(
                torch.nn.utils.rnn.pack_padded_sequence(x.to(device), lengths)
            )
            results.append(
                [t.cpu() for t in (torch.nn.utils.rnn.pad_packed_sequence(y)[0], *state)]
            )
        torch.testing.assert_close(*results)

    def test_gru(self):
        self.agree_on(torch.nn.GRU(5, 6, bias=False), torch.randn(4, 3, 5), torch.randn(1, 3, 6))
        module = torch.nn.GRU(5, 6, 2, batch_first=True, bidirectional=True)
        self.agree_on(module, torch.randn(3, 4, 5), torch.randn(4, 3, 6))

    def test_lstm_cell(self):
        def formula(a, b, cell, *biases):
            i, f, g, o = (a + b + sum(biases)).chunk(4, 1)
            cell = f.sigmoid() * cell + i.sigmoid() * g.tanh()
            return o.sigmoid() * cell.tanh(), cell

        self.agree(
            lambda *a: torch.ops.aten._thnn_fused_lstm_cell(*a)[:2],
            formula,
            *torch.randn(2, 3, 20),
            torch.randn(3, 5),
            *torch.randn(2, 20),
        )
