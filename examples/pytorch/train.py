"""Trains a small network on an NPU, with mixed precision, to tell two spirals apart."""

import torch
import torch_npu  # noqa: F401 - adds the device "npu"
from torch import nn

torch.manual_seed(0)
labels = torch.arange(512) % 2
radius = torch.rand(512)
angle = 6 * radius + torch.pi * labels
points = torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1)
points, labels = points.to("npu"), labels.to("npu")

model = nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 2))
model.to("npu")
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
scaler = torch.amp.GradScaler("npu")

for step in range(201):
    optimizer.zero_grad()
    with torch.autocast("npu"):
        loss = nn.functional.cross_entropy(model(points), labels)
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    if step % 50 == 0:
        print(f"step {step:3}: loss {loss.item():.3f}")

accuracy = (model(points).argmax(dim=1) == labels).float().mean().item()
print(f"{accuracy:.0%} right, on {torch.npu.get_device_name()}")
