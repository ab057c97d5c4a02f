#!/usr/bin/env bash
# torch.distributed, on the hccl backend.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay
python=("$BELAY_PREFIX/python/bin/python" -B)
program=$BELAY_SOURCE/tests/torch/distributed.py

test_four_ranks_agree_with_one_process_and_are_clean() {
    expect 0 "all ranks agree" "$belay" check "${python[@]}" "$program" 4
}

test_a_disagreement_shows_each_ranks_python_line() {
    local line
    line=$(grep -n '# the mistake' "$program" | cut -d: -f1)
    expect 66 "rank 1: HcclAllGather of 4 FP32, at distributed.py:$line" \
        "$belay" check "${python[@]}" "$program" 2 --mistake
}

test_the_example_trains_under_torchrun() {
    "$belay" run "${python[@]}" -m torch.distributed.run --standalone --local-addr 127.0.0.1 \
        --nproc-per-node 2 "$BELAY_SOURCE/examples/pytorch/ddp.py" >out
    grep -q '^step 60: mean loss of 2 ranks 0.0' out
}

run_tests
