#!/usr/bin/env bash
# A seeded slice of PyTorch's own samples, and the test_*.py files of this folder, which share one
# process since PyTorch is slow to start. With tests/nn they must reach every operator.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

here=$BELAY_SOURCE/tests/torch
python=("$BELAY_PREFIX/bin/belay" run --trace "$scratch/trace.json" "$BELAY_PREFIX/python/bin/python" -B)

test_1_samples_agree_with_the_cpu() {
    "${python[@]}" "$here/opinfo.py" --samples 2
    cat "$scratch"/trace*.json | grep -oE 'aclnn\w+' | sort -u >>"$scratch/reached"
}

test_2_unit_tests() {
    "${python[@]}" -m unittest discover --start-directory "$here"
    cat "$scratch"/trace*.json | grep -oE 'aclnn\w+' | sort -u >>"$scratch/reached"
}

test_3_every_operator_is_tested() {
    local names
    names=$(grep -ohP 'aclnn\w+(?=GetWorkspaceSize)' "$BELAY_PREFIX"/cann/include/aclnnop/*.h)
    assert_contains "$names" aclnnAdd
    grep -ohE 'aclnn\w+' "$BELAY_SOURCE"/tests/nn/*.c >>"$scratch/reached"
    assert_equal "$(grep -vxFf "$scratch/reached" <<<"$names" | xargs)" ""
}

run_tests
