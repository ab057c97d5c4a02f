#!/usr/bin/env bash
# Belay as a guest: under a program's own sanitizers and debuggers, and in a poor environment.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay
expected=$'sums 210 210\ndestroyed'

build() {
    "$belay" run bisheng -g -O1 -pthread "${@:2}" "$BELAY_SOURCE/tests/guest/programs/ordering.asc" -o "$1"
}

build "$scratch/plain" || exit

test_static_destructors_may_call_in() {
    assert_equal "$("$belay" run "$scratch/plain" 2>&1)" "$expected"
}

test_under_address_sanitizer() {
    build program -fsanitize=address,undefined
    assert_equal "$("$belay" run ./program 2>&1)" "$expected"
}

test_under_thread_sanitizer() {
    build program -fsanitize=thread
    for _ in 1 2 3; do
        assert_equal "$("$belay" run ./program 2>&1)" "$expected"
    done
}

test_under_valgrind() {
    assert_equal "$("$belay" run valgrind -q --error-exitcode=1 "$scratch/plain" 2>&1)" "$expected"
}

test_under_gdb() {
    expect 0 "exited normally" "$belay" run gdb -q -nx -batch -ex run "$scratch/plain"
}

test_under_the_checker_and_every_schedule() {
    expect_clean "sums 210 210" "$scratch/plain"
}

test_as_an_ordinary_user_with_a_read_only_home() {
    local as_user=()
    cp -L "$BELAY_PREFIX"/cann/lib64/*.so "$scratch/plain" .
    mkdir -m 555 home
    chmod 755 "$scratch" .
    ((EUID != 0)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    assert_equal "$("${as_user[@]}" env -i HOME="$PWD/home" LD_LIBRARY_PATH="$PWD" ./plain 2>&1)" "$expected"
}

test_loading_and_unloading_over_and_over() {
    cc "$BELAY_SOURCE/tests/guest/programs/reload.c" -ldl -pthread -o reload
    expect 0 "500 rounds" "$belay" run ./reload
}

run_tests
