#!/usr/bin/env bash
# torch.distributed with hccl beside Gloo, with a rank on each of two hosts.
source "$BELAY_SOURCE/tests/hccl/hosts.sh"

export HCCL_SOCKET_IFNAME=eth0 GLOO_SOCKET_IFNAME=eth0 WORLD_SIZE=2
export MASTER_ADDR=192.0.2.1 MASTER_PORT=29500
for rank in 0 1; do
    RANK=$rank on $rank "$BELAY_PREFIX/python/bin/python" -B \
        "$BELAY_SOURCE/bench/torch/collectives.py" &
done
wait
