#!/usr/bin/env bash
# The operators on other processors and in other programs.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

test_the_portable_code_passes_the_same_tests() {
    GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 "$BELAY_PREFIX/tests/test_nn"
}

test_operators_work_without_onednn_and_sleef() {
    touch empty.c
    cc -shared empty.c -o libsleef.so.3
    ln -s libsleef.so.3 libdnnl.so.2
    ln -s libsleef.so.3 libdnnl.so.3
    LD_LIBRARY_PATH=$PWD "$BELAY_PREFIX/tests/test_nn" aclnn
}

test_cxx_releases_shapes_with_delete() {
    cat >shape.cpp <<'SOURCE'
#include "aclnnop/aclnn_add.h"
// A program may declare this operator itself, and differently.
extern "C" aclnnStatus aclnnRotaryPositionEmbeddingGetWorkspaceSize(int);
int main()
{
    int64_t dims[] = {2, 3}, *strides;
    uint64_t count;
    aclTensor *t = aclCreateTensor(dims, 2, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, dims, 2, nullptr);
    if (aclGetViewStrides(t, &strides, &count) != OK || count != 2 || strides[0] != 3)
        return 1;
    delete[] strides;
    return aclDestroyTensor(t);
}
SOURCE
    c++ -Wall -Werror -fsanitize=address shape.cpp -I"$BELAY_PREFIX/cann/include" \
        -L"$BELAY_PREFIX/cann/lib64" -lnnopbase -o shape
    "$BELAY_PREFIX/bin/belay" run ./shape
}

test_every_operator_is_tested() {
    local name names
    names=$(grep -ohE 'aclnn\w+GetWorkspaceSize' "$BELAY_PREFIX"/cann/include/aclnnop/*.h)
    assert_contains "$names" aclnnAdd
    for name in ${names//GetWorkspaceSize/}; do
        grep -qw "$name" "$BELAY_SOURCE"/tests/nn/*.c || fail "no test for $name"
    done
}

run_tests
