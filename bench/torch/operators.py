"""Times PyTorch's operators on large float32 inputs, on `npu` and on `cpu`, in one process.

usage: operators.py [WORD...]   runs the rows whose expressions hold any WORD
"""

import statistics
import sys
from collections.abc import Iterator
from functools import partial

import torch
from timing import milliseconds, to_device

UNARY = """
    abs acos asin asinh atan atanh ceil cos cosh erf erfc erfinv exp exp2 expm1 floor frac
    isfinite log log10 log1p log2 logit neg reciprocal relu round rsqrt sigmoid sign signbit sin
    sinc sinh sqrt tan tanh trunc nan_to_num clone half long sum mean prod std var amax argmax all
    any median norm nansum tril nonzero
"""
BINARY = """
    add sub mul div pow atan2 fmod remainder floor_divide maximum eq lt logaddexp xlogy isclose
    logical_and
"""
ALONG = "sum mean amax max argmin var logsumexp cumsum cumprod cummax softmax log_softmax sort flip"
ACTIVATIONS = "gelu silu elu mish softplus hardswish leaky_relu logsigmoid hardtanh glu dropout"
WITH_GRADIENTS = """
    F.gelu(w); F.silu(w); w.tanh(); w.softmax(1); F.layer_norm(w, [2048], v, v)
    F.cross_entropy(w, i); F.mse_loss(w, y); F.binary_cross_entropy_with_logits(w, y)
    F.embedding(i, w); F.conv2d(g, k, padding=1); F.conv2d(g, k[:, :1], groups=64)
    F.conv_transpose2d(g, k, stride=2); F.batch_norm(g, None, None, training=True)
    F.batch_norm(w, None, None, training=True)
    F.group_norm(g, 8); F.max_pool2d(g, 3, 2); F.avg_pool2d(g, 2); F.adaptive_avg_pool2d(g, 7)
    F.interpolate(g, scale_factor=2); F.interpolate(g, scale_factor=2, mode="bilinear")
    F.pad(g, [2] * 4, "reflect"); F.scaled_dot_product_attention(q, q, q, is_causal=True)
"""
OTHERS = """
    x + v; x * v[:, None]; x.lerp(y, 0.3); x.addcmul(y, y); x.clamp(0.2, 0.7); x.where(m, y)
    x.masked_fill(m, 0); x[m]; x[i]; x[:, i]; x.gather(1, j); x.scatter_add(1, j, y)
    x.index_add(0, i, y); x.t().contiguous(); torch.cat([x, y], 1); torch.stack([x, y])
    x.roll(5, 1); x.repeat(2, 1); x.topk(8); x.kthvalue(9); j.unique(); j.flatten().bincount()
    torch.searchsorted(v.sort()[0], x); torch.rand_like(x); torch.randn_like(x)
    torch.bernoulli(x); x.multinomial(1); x @ y; x @ v; x.t() @ y; q @ q.mT
    torch.cdist(x[:512], y[:512], 1); x[:512, :512].inverse(); F.unfold(g, 3)
    F.grid_sample(g, g[:, :56, :, :2].detach()); g.sum((0, 2, 3)); g.softmax(1); m & m; ~m
    m.sum(); m.any(1); m.float(); b + b; b.maximum(b); b == b; b >> 1; b.sum(0)
    F.scaled_dot_product_attention(q[:, :, :1], q, q)
"""


def expressions() -> list[str]:
    def listed(text: str) -> list[str]:
        return [each.strip() for each in text.strip().replace("\n", ";").split(";")]

    return [
        *(f"x.{name}()" for name in UNARY.split()),
        *(f"x.{name}(y)" for name in BINARY.split()),
        *(f"x.{name}({axis})" for name in ALONG.split() for axis in (0, 1)),
        *(f"F.{name}(x)" for name in ACTIVATIONS.split()),
        *(f"backward({each})" for each in listed(WITH_GRADIENTS)),
        *listed(OTHERS),
    ]


def backward(result: torch.Tensor) -> None:
    torch.autograd.backward(result, torch.ones_like(result))


def operands(device: str) -> dict[str, object]:
    torch.manual_seed(0)
    square = (2048, 2048)
    tensors = {name: torch.rand(square) for name in "xyw"}
    tensors |= {"v": torch.rand(2048), "m": torch.rand(square) < 0.5}
    tensors |= {"i": torch.randperm(2048), "j": torch.randint(2048, square)}
    tensors |= {"g": torch.rand(8, 64, 56, 56), "k": torch.rand(64, 64, 3, 3)}
    tensors |= {"q": torch.rand(2, 12, 512, 64), "b": torch.randint(256, square).byte()}
    placed = {
        name: to_device(tensor, device, torch.float32).requires_grad_(name in "wgkq")
        for name, tensor in tensors.items()
    }
    return {**placed, "torch": torch, "F": torch.nn.functional, "backward": backward}


def times(texts: list[str], device: str) -> Iterator[float]:
    scope = operands(device)
    for text in texts:
        yield milliseconds(partial(eval, compile(text, text, "eval"), scope), device, 50)


def main() -> None:
    words = sys.argv[1:] or [""]
    texts = [text for text in expressions() if any(word in text for word in words)]
    ratios = []
    print("| Expression | cpu, ms | npu, ms | npu / cpu |\n|---|---|---|---|")
    for text, cpu, npu in zip(texts, list(times(texts, "cpu")), times(texts, "npu"), strict=True):
        ratios.append(npu / cpu)
        print(f"| `{text}` | {cpu:.2f} | {npu:.2f} | {npu / cpu:.2f} |", flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"\n{len(ratios)} rows: geometric mean {mean:.2f}, highest {max(ratios):.2f}")


main()
