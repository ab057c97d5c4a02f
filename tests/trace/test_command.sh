#!/usr/bin/env bash
# --trace and --summary through the belay command, with a kernel and with several processes.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay
program=$scratch/program
cat >"$program.asc" <<'SOURCE'
#include <acl/acl.h>
#include <mstx/ms_tools_ext.h>

#include <cstdlib>

#include "kernel_operator.h"

extern "C" __global__ __aicore__ void store_one(__gm__ int *to)
{
    *to = 1;
}

// Marks the timeline with its first argument, and then runs the second as a command.
int main(int argc, char **argv)
{
    void *block;
    if (aclrtSetDevice(0) || aclrtMalloc(&block, 64, ACL_MEM_MALLOC_HUGE_FIRST))
        return 1;
    mstxMarkA(argv[1], nullptr);
    store_one<<<1, nullptr, nullptr>>>(static_cast<int *>(block));
    return aclrtSynchronizeDevice() || (argc > 2 && std::system(argv[2]));
}
SOURCE
"$belay" run bisheng "$program.asc" -o "$program" || exit

# Prints the names of the events of one category, failing on any file that is not strict JSON.
names() {
    python3 -c '
import json, sys
events = [event for path in sys.argv[2:] for event in json.load(open(path))["traceEvents"]]
print(*sorted(event["name"] for event in events if event.get("cat") == sys.argv[1]))' "$@"
}

test_kernels_are_named() {
    expect 0 "  store_one " "$belay" run --trace t.json --summary "$program" only
    assert_equal "$(names kernel t.json)" store_one
}

test_each_process_of_a_run_keeps_its_trace() {
    # shellcheck disable=SC2016
    "$belay" run --trace t.json sh -c '"$0" first "\"$0\" child" && "$0" second' "$program"
    assert_equal "$(names mstx t.json)" first
    assert_equal "$(names mstx t.*.json)" "child second"
}

test_a_new_run_replaces_the_trace() {
    "$belay" run --trace t.json "$program" old
    BELAY_TRACE=t.json "$belay" run "$program" new
    assert_equal "$(names mstx t*.json)" new
}

test_the_example_draws_its_batches() {
    find "$BELAY_SOURCE/examples/timeline" -maxdepth 1 -type f -exec cp -t . {} +
    expect 0 "exp(0) / 2 = 0.5" "$belay" check --strict --trace t.json bash run.sh
    assert_equal "$(names kernel t.json)" "halve halve halve"
    assert_equal "$(names operator t.json)" "aclnnInplaceExp aclnnInplaceExp aclnnInplaceExp"
}

run_tests
