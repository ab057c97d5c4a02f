#!/usr/bin/env bash
# Copies of the reference examples, outside the checkout, against an installation that was moved.
source "$(dirname "$0")/installed.sh"

other_chips=(Ascend910_9392 Ascend950PR_9579)

copy_example() {
    find "$BELAY_SOURCE/examples/$1" -maxdepth 1 -type f -exec cp -t . {} +
    enter_toolkit
}

test_device_to_host() {
    local output=$'Source data: 123\nDestination data: 123'
    copy_example device_to_host
    expect 0 "$output" bash run.sh
    expect 0 "no findings" belay check --strict --schedule lazy build/device_to_host
    for chip in "${other_chips[@]}"; do
        expect 0 "$output" belay run --chip "$chip" bash run.sh
    done
}

test_peer_to_peer() {
    local output="Device 1 received 103 in 1048576 of 1048576 bytes"
    copy_example peer_to_peer
    expect 0 "$output" bash run.sh
    expect 0 "no findings" belay check --strict build/peer_to_peer
    for chip in "${other_chips[@]}"; do
        expect 0 "$output" belay run --chip "$chip" build/peer_to_peer
    done
    expect 1 "needs 2 devices, and found 1" belay run --devices 1 build/peer_to_peer
}

test_all_reduce() {
    copy_example all_reduce
    expect 0 "Rank 3 has 4 6 14" belay check --strict bash run.sh
}

test_model_switch() {
    local output="Selector 1: stream A wrote 12 24 36 48, stream C wrote 0 0 0 0
Selector 2: stream A wrote 0 0 0 0, stream C wrote 111 222 333 444"
    copy_example model_switch
    expect 0 "$output" bash run.sh
    expect 0 "no findings" belay check --strict --schedule lazy build/model_switch
    expect 1 "failed with 207000" belay run --chip Ascend910_9392 build/model_switch
    expect 0 "[libascendcl.so]" readelf --dynamic build/model_switch
}

test_a_cmake_project_runs_its_tests_under_the_checker() {
    cmake -S "$BELAY_SOURCE/tests/toolkit/consumer" -B build -DCMAKE_PREFIX_PATH="$prefix"
    cmake --build build
    build/read_back
    expect 0 "100% tests passed" ctest --test-dir build -R waits
    expect 8 "aclrtMemsetAsync" ctest --test-dir build -R races --output-on-failure
}

run_tests
