#!/usr/bin/env bash
# Only a test that reaches its end passes, in C and in a script.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

samples=$BELAY_PREFIX/tests/harness/harness_samples

test_c_test_passes_only_by_returning() {
    expect 0 "1 passed, 0 failed" "$samples" returns
    expect 0 $'1 skipped\n0 passed, 0 failed' "$samples" skips
    expect 1 "0 passed, 2 failed" "$samples" asserts_wrongly aborts
    expect 1 "0 passed, 2 failed" "$samples" exits
    expect 1 "exited before its end" "$samples" --checked=lazy exits
}

script_with() {
    bash -c "source '$BELAY_SOURCE/tests/support/script.sh'; $1; run_tests"
}

test_script_passes_only_by_returning() {
    expect 0 "1 passed, 0 failed" script_with 'test_it() { true; }'
    expect 1 "0 passed, 1 failed" script_with 'test_it() { false; true; }'
    expect 1 "0 passed, 1 failed" script_with 'test_it() { exit 0; }'
    expect 1 "ended before its tests" script_with 'test_it() { true; }; exit 0'
}

run_tests
