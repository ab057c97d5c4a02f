"""torch.distributed on the hccl backend, and training that is held to one process's.

usage: distributed.py RANKS [--mistake]
The ranks are forked, since PyTorch is slow to start. On one of several hosts, FIRST_RANK and
WORLD_SIZE say which ranks these are, and the working directory is shared.
"""

import copy
import os
import sys

import torch
import torch.distributed as dist
import torch.distributed.fsdp
import torch.distributed.tensor.parallel as parallel
import torch_npu  # noqa: F401
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.testing import assert_close


def own(rank, count=6):
    return torch.arange(count, dtype=torch.float32) + 10 * rank


def check_collectives(rank, size):
    everyone = [own(each) for each in range(size)]
    for dtype in (torch.float32, torch.float16, torch.bfloat16, torch.int64):
        total = own(rank).to("npu", dtype)
        dist.all_reduce(total)
        assert_close(total.cpu(), sum(everyone).to(dtype))
    most = own(rank).npu()
    dist.reduce(most, 1, dist.ReduceOp.MAX)
    assert_close(most.cpu(), own(size - 1 if rank == 1 else rank))
    dist.broadcast(most, 1)
    assert_close(most.cpu(), own(size - 1))

    gathered = [torch.empty(6, device="npu") for _ in range(size)]
    dist.all_gather(gathered, own(rank).npu(), async_op=True).wait()
    assert_close([part.cpu() for part in gathered], everyone)
    part = torch.empty(6, device="npu")
    dist.scatter(part, gathered if rank == 0 else None)
    assert_close(part.cpu(), own(rank))
    dist.reduce_scatter_tensor(part, own(rank, 6 * size).npu())
    assert_close(part.cpu(), sum(own(each, 6 * size) for each in range(size)).chunk(size)[rank])
    swapped = torch.empty(size, device="npu")
    dist.all_to_all_single(swapped, own(rank, size).npu())
    assert_close(swapped.cpu(), torch.arange(size) * 10.0 + rank)

    names = [None] * size
    dist.all_gather_object(names, "rank" * rank)
    assert names == ["rank" * each for each in range(size)]
    dist.barrier()


def check_pairs_and_subgroups(rank, size):
    got = torch.empty(6, device="npu")
    if rank % 2:
        dist.recv(got, rank - 1)
        assert_close(got.cpu(), own(rank - 1))
    else:
        dist.send(own(rank).npu(), rank + 1)
    ring = [
        dist.P2POp(dist.isend, own(rank).npu(), (rank + 1) % size),
        dist.P2POp(dist.irecv, got, (rank - 1) % size),
    ]
    for work in dist.batch_isend_irecv(ring):
        work.wait()
    assert_close(got.cpu(), own((rank - 1) % size))

    halves = [dist.new_group(range(first, size, 2)) for first in (0, 1)]
    total = own(rank).npu()
    dist.all_reduce(total, group=halves[rank % 2])
    assert_close(total.cpu(), sum(own(each) for each in range(rank % 2, size, 2)))


def trained(model, inputs, targets, probe):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for _ in range(4):
        optimizer.zero_grad()
        nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()
    return model(probe).detach().cpu()


def check_training(rank, size):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(8, 24), nn.ReLU(), nn.Linear(24, 4))
    inputs, targets = torch.randn(8 * size, 8), torch.randn(8 * size, 4)
    expected = trained(copy.deepcopy(network), inputs, targets, inputs)
    mesh = init_device_mesh("npu", (size,))
    split = {"0": parallel.ColwiseParallel(), "2": parallel.RowwiseParallel()}
    share, whole = slice(rank, None, size), slice(None)
    for wrap, rows in (
        (nn.parallel.DistributedDataParallel, share),
        (dist.fsdp.FullyShardedDataParallel, share),
        (lambda model: dist.fsdp.fully_shard(model, mesh=mesh), share),
        (lambda model: parallel.parallelize_module(model, mesh, split), whole),
    ):
        model = wrap(copy.deepcopy(network).npu())
        got = trained(model, inputs[rows].npu(), targets[rows].npu(), inputs.npu())
        assert_close(got, expected, rtol=1e-4, atol=1e-5)


def gather_uneven_batches(rank, size):
    batch = torch.ones(3 + rank, device="npu")
    dist.all_gather_into_tensor(batch.new_empty(size * len(batch)), batch)  # the mistake
    torch.npu.synchronize()


def be_rank(device, first, size):
    rank = first + device
    torch.npu.set_device(device)
    dist.init_process_group("hccl", f"file://{os.getcwd()}/store", rank=rank, world_size=size)
    if "--mistake" in sys.argv:
        gather_uneven_batches(rank, size)
    for check in (check_collectives, check_pairs_and_subgroups, check_training):
        check(rank, size)
    dist.destroy_process_group()


if __name__ == "__main__":
    ranks = int(sys.argv[1])
    torch.set_num_threads(1)
    world = (int(os.getenv("FIRST_RANK", "0")), int(os.getenv("WORLD_SIZE", sys.argv[1])))
    torch.multiprocessing.start_processes(be_rank, world, ranks, start_method="fork")
    print("all ranks agree with one process")
