#!/usr/bin/env bash
# torch.distributed across three hosts.
source "$BELAY_SOURCE/tests/hccl/hosts.sh"
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

test_four_ranks_agree_with_one_process_and_are_clean() {
    local host firsts=(0 2 3) counts=(2 1 1) pids=()
    export HCCL_SOCKET_IFNAME=eth0 WORLD_SIZE=4
    for host in 0 1 2; do
        FIRST_RANK=${firsts[host]} on $host "$BELAY_PREFIX/bin/belay" check \
            "$BELAY_PREFIX/python/bin/python" -B "$BELAY_SOURCE/tests/torch/distributed.py" \
            "${counts[host]}" &
        pids+=($!)
    done
    trap 'kill "${pids[@]}" 2>/dev/null || true' EXIT
    for host in 0 1 2; do wait "${pids[host]}"; done
}

run_tests
