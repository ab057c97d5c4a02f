#!/usr/bin/env bash
# Whole programs: the kernel examples, which cover each way to build, and one under gdb.
# shellcheck source=tests/support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

belay=$BELAY_PREFIX/bin/belay

# check_example NAME TEXT: it builds and prints TEXT, and the checker finds nothing in it.
check_example() {
    cp -r "$BELAY_SOURCE/examples/$1" .
    rm -rf "$1/build"
    expect 0 "$2" "$belay" run bash "$1/run.sh"
    expect_clean "$2" "$1/build/$1"
}

test_vector_add() {
    check_example vector_add "1000003 of 1000003 sums are right"
}

test_softmax() {
    check_example softmax "40000 of 40000 probabilities are right"
}

test_block_sum() {
    check_example block_sum "40 blocks summed to 983034; expected 983034"
}

test_matmul_by_hand() {
    check_example matmul_by_hand "77100 of 77100 sums are right"
}

test_matmul_gelu() {
    check_example matmul_gelu "65600 of 65600 activations are right"
}

test_flash_attention() {
    check_example flash_attention "12288 of 12288 outputs are right"
}

test_ascendc_dump_silences_kernels_and_a_310p_has_its_own_fault_code() {
    cat >speak.asc <<'END'
#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __aicore__ void speak() { printf("kernel "); assert(block_idx == 1); }
int main() { aclrtSetDevice(0); speak<<<1>>>(); printf("host %d", aclrtSynchronizeDevice()); }
END
    "$belay" run bisheng -DASCENDC_DUMP=0 speak.asc -o speak
    assert_equal "$(./speak)" "host 0"
    "$belay" run bisheng -DASCENDC_DUMP --npu-arch=dav-2002 speak.asc -o speak
    expect 0 "kernel " "$belay" run --chip Ascend310P3 ./speak
    expect 0 "host 507015" "$belay" run --chip Ascend310P3 ./speak
}

test_gdb_stops_in_a_kernel_and_prints_its_tensors() {
    local source=$BELAY_SOURCE/examples/softmax/softmax.asc line output
    line=$(grep -n 'ReduceMax(' "$source" | cut -d: -f1)
    "$belay" run bisheng -O0 -g "$source" -o softmax
    output=$(ASAN_OPTIONS=detect_leaks=0 "$belay" run gdb -batch -nx \
        -ex "source $BELAY_PREFIX/cann/tools/gdb/ascendc.py" \
        -ex "break softmax.asc:$line if \$block() == 3" -ex run \
        -ex 'set print elements 4' -ex 'print in' -ex 'print wide' -ex 'print wide.data[1]@2' \
        -ex 'print row' -ex backtrace -ex delete -ex continue ./softmax 2>&1)
    assert_contains "$output" "LocalTensor<half> of 400 = {4, 4.25, 4.5, 4.75...}"
    assert_contains "$output" "LocalTensor<float> of 400 = {4, 4.25, 4.5, 4.75...}"
    assert_contains "$output" "= {4.25, 4.5}"
    assert_contains "$output" "\$4 = 3"
    assert_contains "$output" "softmax<400u>"
    assert_contains "$output" "exited normally"
}

test_gdb_steps_over_the_library_and_prints_queues() {
    cat >steps.asc <<'END'
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
__aicore__ void own(TQue<TPosition::VECIN, 2> &queue) { queue.HasIdleBuffer(); }
__global__ __aicore__ void kernel() {
    TPipe pipe;
    TQue<TPosition::VECIN, 2> queue;
    pipe.InitBuffer(queue, 2, 64);
    LocalTensor<half> x = queue.AllocTensor<half>();
    Duplicate(x[16], half(1), 16);
    queue.EnQue(x);
    own(queue);
}
int main() { aclrtSetDevice(0); kernel<<<4>>>(); return aclrtSynchronizeDevice(); }
END
    "$belay" run bisheng -O0 -g steps.asc -o steps
    local output
    output=$(ASAN_OPTIONS=detect_leaks=0 BELAY_THREADS=1 "$belay" run gdb -batch -nx \
        -ex "source $BELAY_PREFIX/cann/tools/gdb/ascendc.py" \
        -ex 'break steps.asc:9 if GetBlockIdx() == 2' -ex run -ex 'print GetBlockIdx()' \
        -ex 'step 3' -ex 'print queue' -ex step -ex 'backtrace 1' ./steps 2>&1)
    assert_contains "$output" "\$1 = 2"
    assert_contains "$output" "queue of 2 buffers; enqueued: #0"
    assert_contains "$output" "#0  own"
}

run_tests
