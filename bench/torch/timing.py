"""Timing work on `cpu` and `npu` alike."""

import statistics
import time
from collections.abc import Callable

import torch
import torch_npu

Work = Callable[[], object]


def seconds(work: Work, budget: float) -> float:
    """The median of up to 9 runs within the budget. A first run that is quick is only a warm-up."""
    times: list[float] = []
    while len(times) < 10 and (sum(times) < budget or (len(times) < 2 and times[0] < 10 * budget)):
        began = time.perf_counter()
        work()
        torch_npu.npu.synchronize()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:] or times)


def to_device(tensor: torch.Tensor, device: str, dtype: torch.dtype) -> torch.Tensor:
    return tensor.to(device, dtype if tensor.is_floating_point() else None, copy=True)
