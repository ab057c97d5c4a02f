#!/usr/bin/env bash
# PyTorch's stream and memory mistakes are found at their lines, and their corrections are clean.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay
python=("$BELAY_PREFIX/python/bin/python" -B)
program=$BELAY_SOURCE/tests/torch/mistakes.py

find_mistakes() {
    expect 66 "all cases ran" env "$@" "$belay" check --report report "${python[@]}" "$program"
    "${python[@]}" "$BELAY_SOURCE/tests/support/match_findings.py" "$program" report
}

test_each_mistake_is_found() {
    find_mistakes
}

test_the_same_with_other_settings_and_a_late_device() {
    find_mistakes PYTORCH_NPU_ALLOC_CONF=expandable_segments:True TASK_QUEUE_ENABLE=2 \
        BELAY_SCHEDULE=lazy
}

test_the_corrections_are_clean_and_their_operators_are_named() {
    "$belay" check --strict --summary --trace trace.json "${python[@]}" "$program" --fixed >out 2>&1
    assert_equal "$(tail -n 1 out)" "belay: no findings"
    sed -n '/^task /,$p' out | grep -q aclnnIndexSelect
    grep -q '"aclnnIndexSelect"' trace.json
}

run_tests
