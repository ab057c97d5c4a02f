"""Data-parallel training: belay run torchrun --standalone --nproc-per-node 4 ddp.py"""

import os

import torch
import torch.distributed as dist
import torch_npu  # noqa: F401 - adds the device "npu" and the backend "hccl"
from torch import nn

torch.npu.set_device(int(os.environ["LOCAL_RANK"]))
dist.init_process_group("hccl")
rank, size = dist.get_rank(), dist.get_world_size()

torch.manual_seed(0)
inputs = torch.randn(256, 8)
targets = inputs[:, :1] * inputs[:, 1:2]
inputs, targets = inputs[rank::size].to("npu"), targets[rank::size].to("npu")

network = nn.Sequential(nn.Linear(8, 64), nn.ReLU(), nn.Linear(64, 1)).to("npu")
model = nn.parallel.DistributedDataParallel(network)
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)

for step in range(61):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(inputs), targets)
    loss.backward()
    optimizer.step()
    if step % 20 == 0:
        total = loss.detach().clone()
        dist.all_reduce(total)
        if rank == 0:
            print(f"step {step:2}: mean loss of {size} ranks {total.item() / size:.3f}")

dist.destroy_process_group()
