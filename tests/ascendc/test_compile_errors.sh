#!/usr/bin/env bash
# What a kernel may not do gives one clear error at the user's own line, from both compilers.
# shellcheck source=tests/support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"
# shellcheck source=../toolchain/compilers.sh
source "$BELAY_SOURCE/tests/toolchain/compilers.sh"

# refused TEXT STATEMENT: the statement, on line 4 of a kernel, gives one error, which says TEXT.
refused() {
    local compiler output
    printf '%s\n' '#include "lib/matmul_intf.h"' 'using namespace AscendC;' \
        'void kernel(LocalTensor<half> h, LocalTensor<int8_t> bytes, GlobalTensor<half> gm) {' \
        "$2" '}' >kernel.cpp
    for compiler in "${compilers[@]}"; do
        output=$(BELAY_CXX=$compiler "$BELAY_PREFIX/cann/bin/bisheng" -x asc -c kernel.cpp 2>&1) &&
            fail "$compiler accepted: $2"
        assert_contains "$output" "$1"
        assert_contains "$output" "kernel.cpp:4"
        [[ $(grep -c 'error: ' <<<"$output") == 1 ]] || fail "more than one error: $output"
    done
}

test_cube_unit() {
    refused "sums them in float or int32_t" 'Mmad(h, h, h, MmadParams());'
}

test_a_cast_that_the_chip_lacks() {
    printf '%s\n' '#include "kernel_operator.h"' 'using namespace AscendC;' \
        'void f(LocalTensor<half> h, LocalTensor<int4b_t> n) { Cast(h, n, RoundMode::CAST_NONE, 64); }' >kernel.asc
    "$BELAY_PREFIX/cann/bin/bisheng" -fsyntax-only kernel.asc
    expect 1 "no Cast to or from int4b_t" \
        "$BELAY_PREFIX/cann/bin/bisheng" --npu-arch=dav-2002 -fsyntax-only kernel.asc
}

test_the_default_compiler_takes_a_template_call_found_by_its_arguments() {
    [[ $other_compiler == clang* ]] || return 0
    printf '%s\n' '#include "kernel_operator.h"' \
        'void f(AscendC::LocalTensor<float> t) { ReduceSum<float>(t, t, t, 64); }' >kernel.asc
    env -u BELAY_CXX "$BELAY_PREFIX/cann/bin/bisheng" -std=c++17 -fsyntax-only kernel.asc
}

test_a_cast_from_an_unsigned_variable_to_float_is_warned_of() {
    [[ $other_compiler == clang* ]] || return 0
    cat >kernel.asc <<'END'
#include "kernel_operator.h"
constexpr uint32_t WIDTH = 3;
__aicore__ float allowed(int32_t n, half h) { return (float)n + (float)h + (float)WIDTH; }
__aicore__ float refused(uint32_t n) { return static_cast<float>(n); }
__aicore__ float also_refused(uint32_t n) { return 1 / (float)n; }
float on_the_host(uint32_t n) { return static_cast<float>(n); }
struct Abstract { virtual operator float() = 0; };
__aicore__ float not_copied(Abstract &a) { return (float)a; }
constexpr __aicore__ float folded(uint32_t n) { return (float)n; }
END
    assert_equal "$(env -u BELAY_CXX "$BELAY_PREFIX/cann/bin/bisheng" -fsyntax-only kernel.asc 2>&1 |
        grep 'refuses to cast a uint32_t.*\[-W' | cut -d: -f2 | xargs)" "4 5"
}

test_spellings_of_production_kernels() {
    local compiler
    cat >kernel.asc <<'END'
#define EVENT_ID0 0
#include "kernel_operator.h"
static_assert(std::is_same_v<__bf16, bfloat16_t> && std::is_same_v<float16_t, half>);
inline [host, aicore] constexpr int64_t log2_of(uint64_t n) { return 63 - clz(n); }
static_assert(log2_of(1024) == 10 && clz(0) == 64);
__aicore__ void wait() { AscendC::WaitFlag<AscendC::HardEvent::V_S>(EVENT_ID0); }
END
    for compiler in "${compilers[@]}"; do
        BELAY_CXX=$compiler "$BELAY_PREFIX/cann/bin/bisheng" -fsyntax-only kernel.asc
    done
}

test_headers_that_vector_kernels_include_and_do_not_use() {
    printf '#include "%s"\n' kernel_tiling/kernel_tiling.h kernel_operator_list_tensor_intf.h \
        kernel_operator_intf.h kernel_tensor.h kernel_macros.h kernel_event.h \
        lib/matrix/matmul/tiling.h lib/matmul_intf.h >kernel.asc
    echo 'using namespace matmul; auto event = AscendC::HardEvent::MTE2_MTE1;' >>kernel.asc
    "$BELAY_PREFIX/cann/bin/bisheng" -fsyntax-only kernel.asc
}

test_simt() {
    refused "uses SIMT" 'int thread = Simt::GetThreadIdx(); Simt::ThreadBarrier();'
}

test_calls_of_ascend_950() {
    refused "uses register-level vectors" 'MicroAPI::RegTensor<half> a; MicroAPI::Add(a, a, a);'
    refused "Neg does not take this element type on this chip" 'Neg(h, h, 32);'
    printf '#include "%s"\n' c_api/asc_simd.h simt_api/asc_simt.h utils/std/tuple.h \
        adv_api/reduce/sum.h basic_api/kernel_vec_intf.h >kernel.asc
    "$BELAY_PREFIX/cann/bin/bisheng" -fsyntax-only kernel.asc
    echo '__global__ void k() { asc_init(); }' >>kernel.asc
    expect 1 "uses the Ascend 950 C API" "$BELAY_PREFIX/cann/bin/bisheng" -c kernel.asc
}

test_element_type() {
    refused "Add does not take this element type on this chip" 'Add(bytes, bytes, bytes, 32);'
}

test_copy_within_device_memory() {
    refused "DataCopy cannot go from GM to GM" 'DataCopy(gm, gm, 32);'
}

test_instruction_of_another_chip() {
    refused "this chip has no Scatter" 'Scatter(h, h, LocalTensor<uint32_t>(), 0, 8);'
}

run_tests
