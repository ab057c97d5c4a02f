#!/usr/bin/env bash
# The examples of graphs and callbacks build with their own scripts, and are clean when checked.
# shellcheck source=tests/support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

# check_example NAME TEXT
check_example() {
    find "$BELAY_SOURCE/examples/$1" -maxdepth 1 -type f -exec cp -t . {} +
    expect 0 "$2" "$BELAY_PREFIX/bin/belay" run bash run.sh
    expect_clean "$2" "build/$1"
}

test_capture() {
    check_example capture "Replay 3: 7 + 3000 = 3007"
}

test_conditional_graph() {
    check_example conditional_graph "27 reaches 1 in 111 steps"
}

test_callbacks() {
    check_example callbacks "The subscribed thread received 3"
}

run_tests
