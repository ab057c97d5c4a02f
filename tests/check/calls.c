/* Workspaces, descriptors, and calls that come at the wrong time. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "aclnnop/aclnn_neg.h"
#include "check/scenario.h"

static aclTensor *floats(void *data)
{
    int64_t count = SIZE / sizeof(float);
    return aclCreateTensor(&count, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, &count, 1, data);
}

static void negate(void *data, void *workspace, aclrtStream stream)
{
    aclTensor *tensor = floats(data);
    aclOpExecutor *executor;
    uint64_t size;
    assert_ok(aclnnNegGetWorkspaceSize(tensor, tensor, &size, &executor));
    assert_in_range(size, 1, SIZE);
    assert_ok(aclnnNeg(workspace, size, executor, stream));
    assert_ok(aclDestroyTensor(tensor));
}

static void share_workspace(bool mistaken)
{
    open_device();
    char *one = new_device_block(SIZE), *other = mistaken ? one : new_device_block(SIZE);
    CITED(negate(new_device_block(SIZE), one, new_stream()));
    CITED(negate(new_device_block(SIZE), other, new_stream()));
    assert_ok(aclrtSynchronizeDevice());
}

static void free_workspace(bool mistaken)
{
    open_device();
    void *workspace;
    CITED(assert_ok(aclrtMalloc(&workspace, SIZE, ACL_MEM_MALLOC_HUGE_FIRST)));
    CITED(negate(new_device_block(SIZE), workspace, NULL));
    if (!mistaken)
        finish(NULL);
    CITED(assert_ok(aclrtFree(workspace)));
}

static void give_host_workspace(bool mistaken)
{
    open_device();
    char host[SIZE], *data = new_device_block(SIZE);
    CITED(negate(data, mistaken ? host : new_device_block(SIZE), NULL));
}

/* A pool may hand an operand's bytes out again as the workspace, and the result must be right. */
static void give_no_workspace(bool mistaken)
{
    open_device();
    float values[SIZE / sizeof(float)] = {3};
    char *data = new_device_block(SIZE);
    assert_ok(aclrtMemcpy(data, SIZE, values, SIZE, ACL_MEMCPY_HOST_TO_DEVICE));
    CITED(negate(data, mistaken ? NULL : data, NULL));
    finish(NULL);
    assert_ok(aclrtMemcpy(values, SIZE, data, SIZE, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_true(values[0] == -3);
}

static void leak_descriptors(bool mistaken)
{
    for (volatile int i = 0; i < 10; i++) {
        aclTensor *tensor;
        CITED(tensor = floats(NULL));
        if (!mistaken)
            assert_ok(aclDestroyTensor(tensor));
    }
}

static void destroy_member_of_list(bool mistaken)
{
    const aclTensor *member = floats(NULL);
    assert_ok(aclDestroyTensorList(aclCreateTensorList(&member, 1)));
    if (mistaken)
        CITED(assert_code(aclDestroyTensor(member), 161002));
}

static void call_after_finalize(bool mistaken)
{
    assert_ok(aclInit(NULL));
    open_device();
    aclrtEvent event = new_event();
    aclTensor *tensor = floats(NULL);
    CITED(assert_ok(aclFinalize()));
    assert_ok(aclDestroyTensor(tensor));
    if (!mistaken)
        assert_ok(aclInit(NULL));
    CITED(assert_ok(aclrtDestroyEvent(event)));
}

static void *ask_for_device(void *goes_on)
{
    int32_t device;
    CITED(assert_code(aclrtGetDevice(&device), ACL_ERROR_RT_CONTEXT_NULL));
    assert_non_null(aclGetRecentErrMsg());
    if (*(bool *)goes_on)
        open_device();
    return NULL;
}

static void give_up_without_context(bool mistaken)
{
    open_device();
    pthread_t thread;
    assert_ok(pthread_create(&thread, NULL, ask_for_device, &(bool){!mistaken}));
    assert_ok(pthread_join(thread, NULL));
}

/* The second record is made after the reset has run, but nothing says that it must be. */
static void record_before_reset(bool mistaken)
{
    open_device();
    aclrtStream waiter = new_stream(), recorder = new_stream();
    aclrtEvent latch = new_latch();
    assert_ok(aclrtRecordEvent(latch, recorder));
    assert_ok(aclrtStreamWaitEvent(waiter, latch));
    assert_ok(aclrtResetEvent(latch, waiter));
    if (!mistaken)
        finish(waiter);
    assert_ok(aclrtRecordEvent(latch, recorder));
    assert_ok(aclrtSynchronizeDevice());
}

static const struct scenario mistakes[] = {
    {share_workspace, "race", .says = {"aclnnNeg on stream 2 writes"}},
    {free_workspace, "use-after-free", .says = {"aclnnNeg"}},
    {give_host_workspace, "out-of-bounds", .says = {"workspace of aclnnNeg is not device memory"}},
    {give_no_workspace, "misuse", .says = {"given 0 bytes of workspace"}},
    {leak_descriptors, "leak", .says = {"10 tensors from aclCreateTensor"}},
    {destroy_member_of_list, "use-after-free", .says = {"has been destroyed"}},
    {call_after_finalize, "misuse", .says = {"aclrtDestroyEvent is called after aclFinalize"}},
    {give_up_without_context, "api-error", .says = {"107002", "made device 0 current"}},
    {record_before_reset, "misuse", .says = {"may count as one"}},
};

TEST_ROWS(call, mistakes)
{
    check_scenario(row, 3);
}

static void initialise_twice(bool gives_up)
{
    assert_ok(aclInit(NULL));
    assert_code(aclInit(NULL), ACL_ERROR_REPEAT_INITIALIZE);
    assert_ok(aclFinalize());
    if (gives_up)
        exit(3);
}

TEST(a_repeated_init_is_a_finding_only_if_the_program_gives_up)
{
    assert_clean(run_checked(initialise_twice, false));
    struct run run = run_checked(initialise_twice, true);
    assert_int_equal(run.status, 3);
    assert_contains(run.output, "api-error: aclInit returned 100002");
    assert_contains(run.output, "first called");
}

TEST(a_repeated_init_heads_no_later_message)
{
    assert_ok(aclInit(NULL));
    assert_code(aclInit(NULL), ACL_ERROR_REPEAT_INITIALIZE);
    assert_code(aclrtSetDevice(-5), ACL_ERROR_RT_INVALID_DEVICEID);
    const char *message = aclGetRecentErrMsg();
    assert_contains(message, "aclrtSetDevice");
    assert_null(strstr(message, "aclInit"));
}
