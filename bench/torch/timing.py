"""Timing work on `cpu` and `npu` alike.

Time all the work on `cpu` first. Once the device is open, a thread of torch_npu wakes every few
microseconds, which would slow `cpu` too.
"""

import math
import statistics
import time
from collections.abc import Callable

import torch
import torch_npu

Work = Callable[[], object]
SHORTEST_ROUND = 5  # ms


def milliseconds(work: Work, device: str, budget: float) -> float:
    """The median of up to 9 rounds within the budget, after a warm-up unless that is very slow.

    A round of quick work queues it several times and waits once, as a program would.
    """

    def one_round(calls: int) -> float:
        began = time.perf_counter()
        for _ in range(calls):
            work()
        if device == "npu":
            torch_npu.npu.synchronize()
        return 1000 * (time.perf_counter() - began) / calls

    times = [one_round(1)]
    if times[0] > 10 * budget:
        return times[0]
    spent = 0.0
    while len(times) < 10 and spent < budget:
        calls = math.ceil(SHORTEST_ROUND / times[-1])
        times.append(one_round(calls))
        spent += calls * times[-1]
    return statistics.median(times[1:])


def to_device(tensor: torch.Tensor, device: str, dtype: torch.dtype) -> torch.Tensor:
    return tensor.to(device, dtype if tensor.is_floating_point() else None, copy=True)
