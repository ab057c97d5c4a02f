#!/usr/bin/env bash
# Whole programs that use the cube unit: the two sides of a file, the rules, and gdb.
# shellcheck source=tests/support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"
# shellcheck source=../toolchain/compilers.sh
source "$BELAY_SOURCE/tests/toolchain/compilers.sh"

belay=$BELAY_PREFIX/bin/belay
sources=$BELAY_SOURCE/tests/ascendc/sources

test_a_file_is_compiled_for_each_kind_of_core_and_kernels_get_a_type() {
    local compiler
    for compiler in "${compilers[@]}"; do
        BELAY_CXX=$compiler "$belay" run bisheng -Wall -Werror -g "$sources/sides.asc" -o sides
        assert_equal "$(./sides)" "constructed; 2 0 0; 0 0 200; 2 2 200; 2 0 200;"
    done
}

test_rules() {
    local mistake=0 code text output
    "$belay" run bisheng -g "$sources/cube_rules.asc" -o rules
    expect_clean "code 0" ./rules 0
    while read -r code text; do
        expect 0 "code $code" ./rules $((++mistake))
        output=$("$belay" check --strict ./rules $mistake 2>&1) && fail "no finding: $text"
        assert_contains "$(tr -s ' \n' ' ' <<<"$output")" "$text"
    done <<'END'
507015 destination at offset 32 of L0A, which is not a multiple of 512
507015 512 bytes at offset 65536 of L0B, which has 65536
507015 left factor in L0B, but takes it in L0A
507015 quantPre that does not turn
507014 no Mmad with unitFlag 3 has filled
507014 CrossCoreWaitFlag
0 HardEvent::MTE2_MTE1
0 HardEvent::MTE1_M
0 HardEvent::M_FIX
0 PipeBarrier<PIPE_M>
0 sums term 10 of 16, but nothing wrote it in b
0 adds to sums that nothing wrote
0 ignores its bias
0 a part of L0C that no Mmad wrote
0 CrossCoreSetFlag, on the unit that wrote
0 CrossCoreSetFlag, on the unit that wrote
END
}

# run_kernel BODY [DECLARATIONS [LAUNCHES]]: checks two instances of a template with that body.
run_kernel() {
    cat >kernel.asc <<END
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;
${2-}
template <class T> __global__ __aicore__ void k(__gm__ float *data) {
    $1
}
int main() {
    void *data;
    aclrtSetDevice(0);
    aclrtMalloc(&data, 8192, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(data, 8192, 0, 8192);
    k<half><<<1, nullptr, nullptr>>>(data);
    k<float><<<1, nullptr, nullptr>>>(data);
    ${3-}
    aclrtSynchronizeDevice();
    aclrtFree(data);
}
END
    "$belay" run bisheng kernel.asc -o kernel
    "$belay" check ./kernel 2>&1 | tr -s ' \n' ' ' || true
}

test_one_line_is_one_finding_in_every_instance_of_a_template() {
    assert_contains "$(run_kernel 'TPipe pipe; TBuf<> b; pipe.InitBuffer(b, 32);
        Duplicate(b.Get<T>(), T(1), 64);
        Duplicate(b.Get<T>(), T(2), 64);')" "belay: 2 errors"
}

test_each_kernel_that_misuses_a_shared_function_has_a_finding() {
    assert_contains "$(run_kernel 'overrun(); }
        __global__ __aicore__ void other() { overrun();' \
        '__aicore__ void overrun() { TPipe p; TBuf<> b; p.InitBuffer(b, 32); Duplicate(b.Get<float>(), 1.0F, 64); }' \
        'other<<<1, nullptr, nullptr>>>();')" "belay: 2 errors"
}

test_a_missing_flag_is_found_in_any_part_of_a_large_tile() {
    local start='TPipe pipe; TBuf<> b; pipe.InitBuffer(b, 16384); auto t = b.Get<float>();
        GlobalTensor<float> g; g.SetGlobalBuffer(data);'
    local part='Duplicate(t[1304], 1.0F, 8);' whole='DataCopy(t, g, 2048);'
    assert_contains "$(run_kernel "$start $whole $part")" "HardEvent::MTE2_V"
    assert_contains "$(run_kernel "$start $part $whole")" "HardEvent::V_MTE2"
    assert_contains "$(run_kernel "$start $whole Duplicate(t[2048], 1.0F, 2048);")" "no findings"
}

test_the_calls_of_older_chips_are_faults() {
    assert_contains "$(run_kernel 'Fixpipe(GlobalTensor<T>(), LocalTensor<T>(), FixpipeParams<T>());')" \
        "takes FixpipeParams, which Belay does not run"
    assert_contains "$(run_kernel 'DataCopy(LocalTensor<T>(), LocalTensor<T>(), DataCopyParams(),
        DataCopyEnhancedParams());')" "takes DataCopyEnhancedParams, which Belay does not run"
}

test_gdb_prints_fractals_as_a_matrix() {
    local source=$sources/fractals.asc output
    "$belay" run bisheng -O0 -g "$source" -o fractals
    output=$(ASAN_OPTIONS=detect_leaks=0 "$belay" run gdb -batch -nx \
        -ex "source $BELAY_PREFIX/cann/tools/gdb/ascendc.py" \
        -ex "break fractals.asc:$(grep -n 'break here' "$source" | cut -d: -f1)" -ex run \
        -ex 'fractals l1 2 18' -ex 'fractals a 2 18' -ex 'fractals b 18 2' -ex 'fractals c 2 2' \
        ./fractals 2>&1)
    output=$(tr -s ' \n' ' ' <<<"$output")
    assert_contains "$output" "NZ, 2 by 18 $(seq -s ' ' 0 35) ZZ, 2 by 18 $(seq -s ' ' 0 35) ZN"
    assert_contains "$output" "ZN, 18 by 2 0 18 1 19 2 20"
    assert_contains "$output" "17 35 L0C, 2 by 2 1785 4539 4539 13125"
}

run_tests
