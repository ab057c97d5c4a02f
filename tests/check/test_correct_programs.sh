#!/usr/bin/env bash
# Programs that were not written for the checker raise no false alarm.
# shellcheck source=tests/support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay

# It is clean, and prints the same, under every schedule. tests/ascendc has the kernel examples.
check_example() {
    cp -r "$BELAY_SOURCE/examples/$1" .
    rm -rf "$1/build"
    "$belay" run bash "$1/run.sh" >/dev/null
    local schedule expected
    expected=$("$belay" run "$1/build/$1")
    for schedule in eager lazy random:1; do
        expect 0 "belay: no findings" "$belay" check --strict --schedule $schedule "$1/build/$1"
        assert_equal "$("$belay" check --schedule $schedule "$1/build/$1")" "$expected"
    done
}

test_device_to_host() { check_example device_to_host; }
test_model_switch() { check_example model_switch; }
test_peer_to_peer() { check_example peer_to_peer; }
test_timeline() { check_example timeline; }

test_two_process_sharing() {
    cp -r "$BELAY_SOURCE/examples/two_process_sharing" example
    rm -rf example/build
    expect 0 "belay: no findings" "$belay" check --strict bash example/run.sh
}

test_the_command_counts_an_error_in_a_child_that_hides_it() {
    cat >race.c <<'EOF'
#include "acl/acl.h"
int main(void)
{
    void *block, *host;
    aclrtSetDevice(0);
    aclrtMalloc(&block, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMallocHost(&host, 64);
    aclrtMemcpyAsync(block, 64, host, 64, ACL_MEMCPY_HOST_TO_DEVICE, NULL);
    *(volatile char *)host = 1;
}
EOF
    # shellcheck disable=SC2016 # the toolkit's variable is set by the command
    "$belay" run sh -c 'cc -g race.c -I"$ASCEND_HOME_PATH/include" -L"$ASCEND_HOME_PATH/lib64" \
        -lascendcl -o race'
    expect 66 "race.c:9 in main" "$belay" check sh -c './race; true'
    local output
    output=$("$belay" check "$belay" check sh -c './race; ./race; true' 2>&1 | tail -n 2) || true
    assert_equal "$output" $'belay: 2 errors in all\nbelay: 2 errors in all'
    output=$("$belay" check ./race 2>&1 | tail -n 1) || true
    assert_equal "$output" "belay: 1 error, 2 warnings"
    echo 'host-race: race.c:9' >known
    expect 0 "1 suppressed" "$belay" check --suppress known env -C / "$PWD/race"

    # A run that could not be checked must not pass for a clean one.
    expect 66 "cannot use the suppression file" "$belay" check --suppress absent sh -c './race; true'
    expect 66 "belay: 1 error in all" "$belay" check --report absent/report sh -c './race; true'
}

run_tests
