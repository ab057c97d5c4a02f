"""Times torch.distributed with hccl on `npu`, and with Gloo on `cpu`, in the same processes.

usage: collectives.py [RANKS...]
With RANK and WORLD_SIZE set, as by torchrun, it is one rank of a job, which may span hosts.
A size is that of the whole buffer. Each operation is waited for before the next.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import torch
import torch.distributed as dist
import torch_npu

SIZES = {"4 KiB": (4 << 10, 200), "1 MiB": (1 << 20, 20), "64 MiB": (64 << 20, 3)}
Collective = Callable[[torch.Tensor, torch.Tensor], object]
COLLECTIVES: dict[str, Collective] = {
    "all-reduce": lambda whole, _: dist.all_reduce(whole),
    "all-gather": lambda whole, part: dist.all_gather_into_tensor(whole, part),
    "reduce-scatter": lambda whole, part: dist.reduce_scatter_tensor(part, whole),
}


def microseconds(collective: Collective, device: str, size: int, runs: int) -> float:
    whole = torch.zeros(size // 4, device=device)
    part = torch.zeros(size // 4 // dist.get_world_size(), device=device)
    wait = torch_npu.npu.current_stream().synchronize if device == "npu" else lambda: None
    times = []
    for _ in range(runs + 1):
        began = time.perf_counter()
        collective(whole, part)
        wait()
        times.append(time.perf_counter() - began)
    return 1e6 * statistics.median(times[1:])


def be_rank(rank: int, ranks: int, meeting: str) -> None:
    torch_npu.npu.set_device(rank)
    dist.init_process_group("cpu:gloo,npu:hccl", meeting, rank=rank, world_size=ranks)
    for name, collective in COLLECTIVES.items():
        for label, (size, runs) in SIZES.items():
            gloo, hccl = (microseconds(collective, device, size, runs) for device in ("cpu", "npu"))
            if rank == 0:
                figures = f"{gloo:,.0f} | {hccl:,.0f} | {gloo / hccl:.1f}"
                print(f"| {ranks} | {name} | {label} | {figures} |", flush=True)
    dist.destroy_process_group()


def main() -> None:
    torch.set_num_threads(1)
    if os.getenv("RANK", "0") == "0":
        print(
            "| Ranks | Operation | Size | Gloo, us | hccl, us | Lead |\n|---|---|---|---|---|---|",
            flush=True,
        )
    if "RANK" in os.environ:
        be_rank(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]), "env://")
        return
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    for ranks in map(int, sys.argv[1:] or ["2", "8"]):
        with tempfile.TemporaryDirectory() as folder:
            arguments = (ranks, f"file://{folder}/store")
            torch.multiprocessing.start_processes(be_rank, arguments, ranks, start_method="fork")


main()
