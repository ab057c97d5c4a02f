#!/usr/bin/env bash
# The tutorial's program does what the tutorial says.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay

# Builds it, after a sed command has been applied.
build() {
    awk '/^```/ { inside = /cpp/; next } inside' "$BELAY_SOURCE/docs/tutorial.md" | sed "$1" >double.asc
    "$belay" run bisheng -g -O1 double.asc -o double
}

test_as_written() {
    build ""
    expect 0 "2 * 1000 = 2000" "$belay" check --strict ./double
}

test_without_the_wait() {
    build /aclrtSynchronizeStream/d
    expect 66 "host-race" "$belay" check ./double
}

test_with_too_many_blocks() {
    build "s/<<<BLOCKS,/<<<2 * BLOCKS,/"
    expect 0 "507035" "$belay" run ./double
    expect 0 "double.asc:20" "$belay" run ./double
}

run_tests
