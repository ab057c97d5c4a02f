"""A mistake that usually gives the right answer. `belay check` finds it; --fixed mends it."""

import sys

import torch
import torch_npu  # noqa: F401 - adds the device "npu"

side = torch.npu.Stream()
with torch.npu.stream(side):
    weights = torch.ones(1024, device="npu")

if "--fixed" in sys.argv:
    torch.npu.current_stream().wait_stream(side)
total = weights.sum()
print(total.item())
