/* Argument lists. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

static aclrtArgsHandle list;
static aclrtParamHandle pointer, placeholder, value;
static int64_t *input;

/* The arguments of `add`, with its input in a placeholder. */
static void fill_list(void)
{
    assert_ok(aclrtKernelArgsAppend(list, &out, sizeof out, &pointer));
    assert_ok(aclrtKernelArgsAppendPlaceHolder(list, &placeholder));
    assert_ok(aclrtKernelArgsAppend(list, &(int32_t){3}, 4, &value));
    assert_ok(
        aclrtKernelArgsGetPlaceHolderBuffer(list, placeholder, sizeof *input, (void **)&input));
    *input = 50;
}

static aclError launch_list(void)
{
    return aclrtLaunchKernelWithConfig(add, 1, stream, NULL, list, NULL);
}

TEST(a_list_is_copied_at_each_launch)
{
    setenv("BELAY_SCHEDULE", "lazy", 1);
    set_up();
    assert_ok(aclrtKernelArgsInit(add, &list));
    fill_list();
    assert_ok(aclrtKernelArgsFinalize(list));
    assert_ok(launch_list());

    int64_t *second = out + 1;
    *input = 60;
    assert_ok(aclrtKernelArgsParaUpdate(list, pointer, &second, sizeof second));
    assert_refused(launch_list(), ACL_ERROR_RT_PARAM_INVALID, "aclrtKernelArgsFinalize");
    assert_ok(aclrtKernelArgsFinalize(list));
    assert_ok(aclrtKernelArgsFinalize(list));
    assert_ok(launch_list());
    assert_int_equal(result(0), BIAS + 53);
    assert_int_equal(result(1), BIAS + 63);
}

TEST(lists_in_the_callers_memory_coexist)
{
    set_up();
    size_t handle_size, size;
    assert_ok(aclrtKernelArgsGetHandleMemSize(add, &handle_size));
    assert_ok(aclrtKernelArgsGetMemSize(add, 28, &size));
    assert_int_equal(size, 28 + 64 + 8 * 3);

    void *handles[2], *buffers[2];
    for (int i = 0; i < 2; i++) {
        list = handles[i] = malloc(handle_size);
        buffers[i] = malloc(size);
        assert_ok(aclrtKernelArgsInitByUserMem(add, list, buffers[i], size));
        fill_list();
        assert_ptr_equal(input, (char *)buffers[i] + 24);
        *input = i;
        assert_ok(aclrtKernelArgsFinalize(list));
    }
    for (int i = 0; i < 2; i++) {
        list = handles[i];
        assert_ok(launch_list());
        free(handles[i]);
        free(buffers[i]);
        assert_int_equal(result(0), BIAS + 3 + i);
    }
}

static void *init_list(void *handle)
{
    return (void *)(intptr_t)aclrtKernelArgsInit(add, handle);
}

TEST(each_thread_has_one_list)
{
    set_up();
    aclrtArgsHandle again, others;
    assert_ok(aclrtKernelArgsInit(add, &list));
    fill_list();
    assert_ok(aclrtKernelArgsInit(add, &again));
    assert_ptr_equal(list, again);
    assert_ok(aclrtKernelArgsFinalize(list));
    assert_refused(launch_list(), ACL_ERROR_RT_PARAM_INVALID, "empty");

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, init_list, &others), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_ptr_not_equal(list, others);
    assert_refused(aclrtKernelArgsFinalize(others), ACL_ERROR_RT_INVALID_HANDLE,
                   "thread has ended");
}

TEST(a_list_has_limits)
{
    static char large[64 << 10];
    set_up();
    assert_ok(aclrtKernelArgsInit(add, &list));
    for (int i = 0; i < 128; i++)
        assert_ok(aclrtKernelArgsAppend(list, large, 1, &value));
    assert_refused(aclrtKernelArgsAppendPlaceHolder(list, &value), 107000, "128");

    assert_ok(aclrtKernelArgsInit(add, &list));
    assert_ok(aclrtKernelArgsAppend(list, large, sizeof large, &value));
    assert_refused(aclrtKernelArgsAppend(list, large, 1, &value), 107000, "do not fit");

    static int64_t handle[64];
    assert_ok(aclrtKernelArgsInitByUserMem(add, handle, large, sizeof large));
    for (int i = 0; i < 3; i++)
        assert_ok(aclrtKernelArgsAppend(handle, &i, 1, &value));
    assert_int_equal(large[16], 2);
    assert_refused(aclrtKernelArgsAppend(handle, large, 1, &value), 107000, "holds 3");
    memset(handle, 0, sizeof handle);
    assert_refused(aclrtKernelArgsFinalize(handle), 107017, "overwritten");
}

#define BEFORE_FINALIZING(X)                                                                       \
    X(100000, "NULL", aclrtKernelArgsInit(NULL, &address))                                         \
    X(100000, "NULL", aclrtKernelArgsInit(add, NULL))                                              \
    X(100000, "NULL", aclrtKernelArgsGetHandleMemSize(add, NULL))                                  \
    X(107017, "another kind", aclrtKernelArgsGetMemSize(binary, 8, &size))                         \
    X(107000, "too large", aclrtKernelArgsGetMemSize(add, SIZE_MAX, &size))                        \
    X(100000, "is 0", aclrtKernelArgsInitByUserMem(add, &size, &size, 0))                          \
    X(100000, "NULL", aclrtKernelArgsInitByUserMem(add, &size, NULL, 8))                           \
    X(100000, "NULL", aclrtKernelArgsAppend(NULL, &size, 8, &address))                             \
    X(100000, "NULL", aclrtKernelArgsAppend(list, NULL, 8, &address))                              \
    X(100000, "is 0", aclrtKernelArgsAppend(list, &size, 0, &address))                             \
    X(107017, "not an argument list", aclrtKernelArgsAppend(add, &size, 8, &address))              \
    X(207000, "before the first", aclrtKernelArgsAppend(list, &size, 8, &address))                 \
    X(207000, "before the first", aclrtKernelArgsAppendPlaceHolder(list, &address))                \
    X(100000, "is 0", aclrtKernelArgsGetPlaceHolderBuffer(list, placeholder, 0, &address))         \
    X(107000, "not a placeholder", aclrtKernelArgsGetPlaceHolderBuffer(list, value, 8, &address))  \
    X(107000, "do not fit",                                                                        \
      aclrtKernelArgsGetPlaceHolderBuffer(list, placeholder, SIZE_MAX, &address))                  \
    X(100000, "is 0", aclrtKernelArgsParaUpdate(list, value, &size, 0))                            \
    X(107000, "placeholder", aclrtKernelArgsParaUpdate(list, placeholder, &size, 8))               \
    X(107000, "appended with 4", aclrtKernelArgsParaUpdate(list, value, &size, 8))                 \
    X(107017, "not a parameter", aclrtKernelArgsParaUpdate(list, &size, &size, 8))                 \
    X(107000, "aclrtKernelArgsFinalize", launch_list())

#define AFTER_FINALIZING(X)                                                                        \
    X(207000, "finalized", aclrtKernelArgsAppend(list, &size, 8, &address))                        \
    X(207000, "finalized", aclrtKernelArgsGetPlaceHolderBuffer(list, placeholder, 8, &address))    \
    X(100000, "numBlocks", aclrtLaunchKernelWithConfig(add, 0, stream, NULL, list, NULL))          \
    X(100000, "reserve", aclrtLaunchKernelWithConfig(add, 1, stream, NULL, list, &size))           \
    X(100000, "NULL", aclrtLaunchKernelWithConfig(add, 1, stream, NULL, NULL, NULL))

TEST(misuse_of_a_list_is_refused_and_leaves_it_whole)
{
    set_up();
    size_t size = 0;
    void *address;
    assert_ok(aclrtKernelArgsInit(add, &list));
    fill_list();
    BEFORE_FINALIZING(CHECK_REFUSAL)
    assert_ok(aclrtKernelArgsFinalize(list));
    AFTER_FINALIZING(CHECK_REFUSAL)
    assert_ok(launch_list());
    assert_int_equal(result(0), BIAS + 53);
}
