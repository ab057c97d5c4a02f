#!/usr/bin/env bash
# The operators on other processors and in other programs.
# shellcheck source=../support/script.sh
source "$BELAY_SOURCE/tests/support/script.sh"

test_the_portable_code_passes_the_same_tests() {
    GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 "$BELAY_PREFIX/tests/test_nn"
}

test_operators_work_without_sleef() {
    touch empty.c
    cc -shared empty.c -o libsleef.so.3
    LD_LIBRARY_PATH=$PWD "$BELAY_PREFIX/tests/test_nn" aclnn
}

# Builds ./in_flight, which queues products and an inverse, and ends without waiting for them. Given
# an argument, it waits in an exit handler.
build_in_flight() {
    cat >in_flight.c <<'SOURCE'
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "acl/acl.h"
#include "aclnnop/aclnn_inverse.h"
#include "aclnnop/aclnn_mm.h"
static aclTensor *zeros(int64_t side)
{
    void *memory;
    aclrtMalloc(&memory, 4 * side * side, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemset(memory, 4 * side * side, 0, 4 * side * side);
    return aclCreateTensor((int64_t[]){side, side}, 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, memory);
}
static void wait_at_exit(void)
{
    puts(aclrtSynchronizeStream(NULL) ? aclGetRecentErrMsg() : "finished");
}
int main(int argc, char **argv)
{
    if (aclInit(NULL) || aclrtSetDevice(0) || (argc > 1 && atexit(wait_at_exit)))
        return 1;
    aclTensor *x = zeros(128), *y = zeros(128);
    uint64_t size;
    aclOpExecutor *executor;
    for (int i = 0; i < 21; i++) {
        if (i == 10 ? aclnnInverseGetWorkspaceSize(x, y, &size, &executor) || aclnnInverse(NULL, 0, executor, NULL)
                    : aclnnMmGetWorkspaceSize(x, x, y, 0, &size, &executor) || aclnnMm(NULL, 0, executor, NULL))
            return 1;
    }
    while (argc == 1 && access("called", F_OK))
        usleep(1000);
}
SOURCE
    cc in_flight.c -I"$BELAY_PREFIX/cann/include" -L"$BELAY_PREFIX/cann/lib64" -lascendcl \
        -lnnopbase -lopapi -o in_flight
}

test_lapack_is_not_torn_down_under_a_call() {
    build_in_flight
    cat >lapack.c <<'SOURCE'
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
static _Atomic int in_call;
void sgetrf_(void) { in_call = 1; close(creat("called", 0600)); usleep(200000); in_call = 0; }
void sgetri_(int *n, void *a, int *lda, int *pivots, void *work, int *size, int *info) { *info = 0; }
__attribute__((destructor)) static void tear_down(void) { if (in_call) abort(); }
SOURCE
    cc -shared -fPIC lapack.c -o liblapack.so.3
    LD_LIBRARY_PATH=$PWD "$BELAY_PREFIX/bin/belay" run ./in_flight
    assert_contains "$(LD_LIBRARY_PATH=$PWD "$BELAY_PREFIX/bin/belay" run ./in_flight wait)" finished
}

test_a_missing_lapack_is_named() {
    build_in_flight
    touch liblapack.so.3
    assert_contains "$(LD_LIBRARY_PATH=$PWD "$BELAY_PREFIX/bin/belay" run ./in_flight wait || true)" \
        "needs LAPACK (liblapack.so.3), which cannot be loaded"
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

run_tests
