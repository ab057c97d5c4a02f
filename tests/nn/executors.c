/* Descriptors, executors, and operators as tasks of a stream. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_mm.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "nn/tensors.h"

static void expect_array(aclnnStatus (*get)(const aclTensor *, int64_t **, uint64_t *),
                         const aclTensor *handle, struct shape expected)
{
    int64_t *values;
    uint64_t count;
    assert_ok(get(handle, &values, &count));
    assert_int_equal(count, expected.rank);
    assert_memory_equal(values, expected.dims, count * sizeof(*values));
    delete_array(values);
    assert_code(get(NULL, &values, &count), ACLNN_ERR_PARAM_NULLPTR);
    assert_code(get(handle, NULL, &count), ACLNN_ERR_PARAM_NULLPTR);
    assert_code(get(handle, &values, NULL), ACLNN_ERR_PARAM_NULLPTR);
}

TEST(a_tensor_tells_what_it_was_given)
{
    int64_t dims[] = {2, 3, 4}, offset;
    aclTensor *handle = aclCreateTensor(dims, 3, ACL_INT16, NULL, 5, ACL_FORMAT_NCL, dims, 1, dims);
    dims[0] = 9;
    expect_array(aclGetViewShape, handle, SHAPE(2, 3, 4));
    expect_array(aclGetViewStrides, handle, SHAPE(12, 4, 1));
    expect_array(aclGetStorageShape, handle, SHAPE(2));

    aclFormat format;
    aclDataType dtype;
    void *address;
    assert_ok(aclGetViewOffset(handle, &offset));
    assert_ok(aclGetFormat(handle, &format));
    assert_ok(aclGetDataType(handle, &dtype));
    assert_ok(aclGetRawTensorAddr(handle, &address));
    assert_true(offset == 5 && format == ACL_FORMAT_NCL && dtype == ACL_INT16 && address == dims);
    assert_code(aclGetDataType(handle, NULL), ACLNN_ERR_PARAM_NULLPTR);

    assert_ok(aclInitTensor(handle, dims, 2, ACL_FLOAT, (int64_t[]){1, 9}, 0, ACL_FORMAT_ND, NULL,
                            0, NULL));
    expect_array(aclGetViewStrides, handle, SHAPE(1, 9));
    expect_array(aclGetStorageShape, handle, NO_DIMS);
    assert_code(aclInitTensor(NULL, dims, 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL),
                ACLNN_ERR_PARAM_NULLPTR);
    assert_ok(aclDestroyTensor(handle));
}

TEST(bad_descriptors_are_recognised)
{
    assert_null(aclCreateTensor(NULL, 2, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL));
    assert_contains(aclGetRecentErrMsg(), "viewDims is NULL");
    assert_null(aclCreateScalar(NULL, ACL_FLOAT));
    assert_null(aclCreateIntArray(NULL, 1));
    assert_null(aclCreateIntArray((int64_t[]){0}, UINT64_MAX));

    aclTensor *handle =
        aclCreateTensor(NULL, 0, ACL_DT_UNDEFINED, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL);
    aclFormat format;
    assert_ok(aclDestroyTensor(NULL));
    errs_on_purpose("use-after-free");
    assert_code(aclDestroyScalar((aclScalar *)handle), ACLNN_ERR_PARAM_INVALID);
    assert_ok(aclDestroyTensor(handle));
    assert_code(aclDestroyTensor(handle), ACLNN_ERR_PARAM_INVALID);
    assert_code(aclGetFormat((aclTensor *)&format, &format), ACLNN_ERR_PARAM_INVALID);
}

TEST(arrays_and_lists)
{
    aclIntArray *ints = INTS(1, 2, 3);
    aclFloatArray *floats = aclCreateFloatArray((float[]){1, 2}, 2);
    aclBoolArray *bools = aclCreateBoolArray(NULL, 0);
    const aclScalar *scalar = real(1);
    aclScalarList *scalars = aclCreateScalarList(&scalar, 1);
    uint64_t sizes[4];
    assert_ok(aclGetIntArraySize(ints, &sizes[3]));
    assert_ok(aclGetFloatArraySize(floats, &sizes[2]));
    assert_ok(aclGetScalarListSize(scalars, &sizes[1]));
    assert_ok(aclGetBoolArraySize(bools, &sizes[0]));
    assert_memory_equal(sizes, ((uint64_t[]){0, 1, 2, 3}), sizeof(sizes));
    assert_code(aclGetIntArraySize(ints, NULL), ACLNN_ERR_PARAM_NULLPTR);
    assert_code(aclGetTensorListSize(NULL, sizes), ACLNN_ERR_PARAM_NULLPTR);
    assert_ok(aclDestroyIntArray(ints));
    assert_ok(aclDestroyFloatArray(floats));
    assert_ok(aclDestroyBoolArray(bools));
    assert_ok(aclDestroyScalarList(scalars));
    errs_on_purpose("use-after-free");
    assert_code(aclDestroyScalar(scalar), ACLNN_ERR_PARAM_INVALID);
}

TEST(a_list_owns_its_members)
{
    open_device();
    struct tensor *a = tensor(ACL_FLOAT, SHAPE(1)), *b = tensor(ACL_FLOAT, SHAPE(1));
    aclTensorList *list = LIST(a, b);
    assert_ok(aclDestroyTensor(a->handle));
    errs_on_purpose("use-after-free");
    assert_code(aclDestroyTensorList(list), ACLNN_ERR_PARAM_INVALID);
    assert_contains(aclGetRecentErrMsg(), "destroy only the list");
    assert_code(aclDestroyTensor(b->handle), ACLNN_ERR_PARAM_INVALID);
}

TEST(initialisation_is_optional)
{
    write_text_file("good.json", "{}");
    write_text_file("bad.json", "{");
    assert_ok(aclnnInit(NULL));
    assert_ok(aclnnInit("good.json"));
    assert_code(aclnnInit("bad.json"), ACLNN_ERR_PARAM_INVALID);
    assert_contains(aclGetRecentErrMsg(), "bad.json");
    assert_ok(aclnnFinalize());
}

TEST(a_config_may_come_from_notepad_but_not_from_a_pipe)
{
    write_text_file("notepad.json", "\xef\xbb\xbf{\r\n}\r\n");
    assert_ok(aclnnInit("notepad.json"));
    assert_int_equal(mkfifo("pipe.json", 0600), 0);
    assert_code(aclnnInit("pipe.json"), ACLNN_ERR_PARAM_INVALID);
    assert_contains(aclGetRecentErrMsg(), "pipe.json");
}

static aclOpExecutor *plan_negation(const struct tensor *x, const struct tensor *y)
{
    aclOpExecutor *executor;
    uint64_t workspace_size = 1;
    assert_ok(aclnnNegGetWorkspaceSize(x->handle, y->handle, &workspace_size, &executor));
    assert_int_equal(workspace_size, getenv("BELAY_CHECK") ? 256 : 0);
    return executor;
}

TEST(a_launch_uses_its_executor_up)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(4)), *y = tensor(ACL_FLOAT, SHAPE(4));
    aclOpExecutor *executor = plan_negation(x, y);
    assert_ok(aclnnNeg(NULL, 0, executor, NULL));
    assert_code(aclnnNeg(NULL, 0, executor, NULL), ACLNN_ERR_INNER);
    assert_contains(aclGetRecentErrMsg(), "aclSetAclOpExecutorRepeatable");
    assert_ok(aclrtSynchronizeStream(NULL));
    EXPECT(y, -x->values[flat]);

    executor = plan_negation(x, y);
    assert_code(aclnnNeg(NULL, 8, executor, stream), ACLNN_ERR_PARAM_NULLPTR);
    assert_code(aclDestroyAclOpExecutor(executor), ACLNN_ERR_INNER);
    assert_code(aclnnNeg(NULL, 0, plan_negation(x, y), &executor), ACLNN_ERR_RUNTIME_ERROR);
    assert_code(aclnnNeg(NULL, 0, NULL, stream), ACLNN_ERR_PARAM_NULLPTR);
    assert_code(aclSetAclOpExecutorRepeatable(NULL), ACLNN_ERR_INNER_NULLPTR);
    assert_code(aclDestroyAclOpExecutor(NULL), ACLNN_ERR_INNER_NULLPTR);
    assert_code(aclnnNegGetWorkspaceSize(x->handle, y->handle, NULL, &executor),
                ACLNN_ERR_PARAM_NULLPTR);
    assert_code(PLAN(aclnnNeg, NULL, x->handle, y->handle), ACLNN_ERR_PARAM_NULLPTR);
}

TEST(descriptors_must_outlive_the_launch_but_not_the_work)
{
    setenv("BELAY_SCHEDULE", "lazy", 1);
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(4)), *y = tensor(ACL_FLOAT, SHAPE(4));
    aclOpExecutor *late = plan_negation(x, y);
    assert_ok(aclnnNeg(NULL, 0, plan_negation(x, y), stream));
    assert_ok(aclDestroyTensor(x->handle));
    assert_ok(aclDestroyTensor(y->handle));
    assert_code(aclnnNeg(NULL, 0, late, stream), ACLNN_ERR_INNER_NULLPTR);
    assert_contains(aclGetRecentErrMsg(), "self has been destroyed");
    assert_ok(aclrtSynchronizeStream(stream));
    EXPECT(y, -x->values[flat]);
}

static const struct {
    __typeof__(aclSetTensorAddr) *set, *set_input, *set_output;
    __typeof__(aclSetDynamicTensorAddr) *set_member, *set_input_member, *set_output_member;
} spellings[] = {
    {aclSetTensorAddr, aclSetInputTensorAddr, aclSetOutputTensorAddr, aclSetDynamicTensorAddr,
     aclSetDynamicInputTensorAddr, aclSetDynamicOutputTensorAddr},
    {AclSetTensorAddr, AclSetInputTensorAddr, AclSetOutputTensorAddr, AclSetDynamicTensorAddr,
     AclSetDynamicInputTensorAddr, AclSetDynamicOutputTensorAddr},
};

TEST_ROWS(a_repeatable_executor_takes_new_addresses, spellings)
{
    open_device();
    layout = GAPPED;
    struct tensor *t[5];
    for (size_t i = 0; i < COUNT(t); i++)
        t[i] = tensor(ACL_FLOAT, SHAPE(2, 3));
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnAdd, &executor, t[0]->handle, t[1]->handle, real(1), t[2]->handle));
    assert_ok(aclSetAclOpExecutorRepeatable(executor));
    assert_ok(aclnnAdd(NULL, 0, executor, stream));
    assert_ok(row->set_input(executor, 1, t[1]->handle, t[2]->device));
    assert_ok(row->set_output(executor, 0, t[2]->handle, t[3]->device));
    assert_ok(aclnnAdd(NULL, 0, executor, stream));
    assert_ok(row->set(executor, 2, t[2]->handle, t[4]->device));
    assert_ok(aclnnAdd(NULL, 0, executor, stream));
    assert_code(row->set_output(executor, 1, t[2]->handle, NULL), ACLNN_ERR_PARAM_INVALID);
    assert_code(row->set(executor, 0, NULL, NULL), ACLNN_ERR_INNER_NULLPTR);
    assert_code(row->set(NULL, 0, t[0]->handle, NULL), ACLNN_ERR_INNER_NULLPTR);
    assert_ok(aclDestroyAclOpExecutor(executor));
    assert_ok(aclrtSynchronizeStream(stream));
    for (int result = 2; result < 5; result++)
        EXPECT(t[result], (result > 2 ? 2 : 1) * t[0]->values[flat] + t[1]->values[flat]);
    void *address;
    assert_ok(aclGetRawTensorAddr(t[2]->handle, &address));
    assert_ptr_equal(address, t[4]->device);
}

TEST_ROWS(a_member_of_a_list_takes_a_new_address, spellings)
{
    open_device();
    struct tensor *a = tensor(ACL_INT32, SHAPE(2)), *b = tensor(ACL_INT32, SHAPE(2));
    const struct tensor *c = tensor(ACL_INT32, SHAPE(2)), *y = tensor(ACL_INT32, SHAPE(4));
    aclTensorList *list = LIST(a, b);
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnCat, &executor, list, 0, y->handle));
    assert_ok(aclSetAclOpExecutorRepeatable(executor));
    assert_ok(row->set_input_member(executor, 0, 1, list, c->device));
    assert_code(row->set_member(executor, 0, 2, list, NULL), ACLNN_ERR_PARAM_INVALID);
    assert_code(row->set_output_member(executor, 0, 1, list, NULL), ACLNN_ERR_PARAM_INVALID);
    assert_code(row->set_member(executor, 0, 0, NULL, NULL), ACLNN_ERR_INNER_NULLPTR);
    assert_ok(aclnnCat(NULL, 0, executor, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    EXPECT(y, (flat < 2 ? a : c)->values[flat % 2]);
}

static void expect_fault(aclOpExecutor *executor, aclError code, const char *words)
{
    assert_ok(aclnnNeg(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStream(stream), code);
    assert_contains(aclGetRecentErrMsg(), words);
}

TEST(memory_that_the_device_cannot_reach_faults_the_task)
{
    errs_on_purpose("out-of-bounds");
    errs_on_purpose("use-after-free");
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(2, 2)), *y = tensor(ACL_FLOAT, SHAPE(2, 2));
    aclOpExecutor *executor;
    assert_ok(PLAN(aclnnNeg, &executor, x->handle,
                   describe(y, ACL_FLOAT, ACL_FORMAT_ND, y->shape, (int64_t[]){1 << 20, 1}, 0)));
    expect_fault(executor, ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "out (float32 [2, 2])");
    EXPECT(y, y->values[flat]);

    float host[4] = {0};
    assert_ok(aclSetRawTensorAddr(x->handle, host));
    expect_fault(plan_negation(x, y), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "self (");
    assert_ok(aclSetRawTensorAddr(x->handle, NULL));
    assert_ok(PLAN(aclnnMm, &executor, y->handle, x->handle, y->handle, 0));
    expect_fault(executor, ACL_ERROR_RT_AICORE_EXCEPTION, "mat2 (");
    assert_ok(aclrtFree(y->device));
    expect_fault(plan_negation(y, y), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "freed");
}

TEST(an_operator_counts_as_a_kernel_for_injected_faults)
{
    setenv("BELAY_FAIL", "kernel:2=507015", 1);
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(4));
    RUN(aclnnNeg, INPUT(x), OUTPUT(x));
    expect_fault(plan_negation(x, x), ACL_ERROR_RT_AICORE_EXCEPTION, "--fail");
    EXPECT(x, -x->values[flat]);
}

TEST(a_captured_operator_outlives_its_arguments_and_replays)
{
    open_device();
    const struct tensor *total = tensor(ACL_FLOAT, SHAPE(50)), *step = tensor(ACL_FLOAT, SHAPE(50));
    aclScalar *alpha = real(2);
    aclOpExecutor *executor;
    aclmdlRI model;
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    assert_ok(PLAN(aclnnInplaceAdd, &executor, total->handle, step->handle, alpha));
    assert_ok(aclnnInplaceAdd(NULL, 0, executor, stream));
    assert_ok(aclmdlRICaptureEnd(stream, &model));
    assert_ok(aclDestroyTensor(total->handle));
    assert_ok(aclDestroyTensor(step->handle));
    assert_ok(aclDestroyScalar(alpha));
    for (int replay = 0; replay < 3; replay++)
        assert_ok(aclmdlRIExecuteAsync(model, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    EXPECT(total, total->values[flat] + 6 * step->values[flat]);
    assert_ok(aclmdlRIDestroy(model));
}

TEST(an_endless_operator_can_be_stopped)
{
    open_device();
    const struct tensor *x = tensor(ACL_FLOAT, SHAPE(1)), *y = tensor(ACL_FLOAT, SHAPE(1 << 12));
    aclOpExecutor *executor;
    assert_ok(
        PLAN(aclnnReduceSum, &executor,
             describe(x, ACL_FLOAT, ACL_FORMAT_ND, SHAPE(1 << 12, 1 << 28), (int64_t[]){0, 0}, 0),
             INTS(1), false, ACL_FLOAT, y->handle));
    assert_ok(aclnnReduceSum(NULL, 0, executor, stream));
    assert_code(aclrtSynchronizeStreamWithTimeout(stream, 20), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    assert_ok(aclrtDestroyStreamForce(stream));
}

static const struct {
    uint32_t detects;
    double addend;
    bool overflows;
} detections[] = {{1, 60000, true}, {1, 1, false}, {0, 60000, false}};

TEST_ROWS(an_operator_sets_the_overflow_status, detections)
{
    open_device();
    uint32_t status[16];
    void *on_device;
    struct tensor *x = tensor_of(ACL_FLOAT16, SHAPE(2), VALUES(1, row->addend));
    struct tensor *sum = tensor(ACL_FLOAT16, SHAPE(2));
    assert_ok(aclrtMalloc(&on_device, sizeof(status), ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclrtSetStreamOverflowSwitch(stream, row->detects));
    RUN(aclnnAdd, INPUT(x), INPUT(x), real(1), OUTPUT(sum));
    assert_ok(aclrtGetOverflowStatus(on_device, sizeof(status), stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(
        aclrtMemcpy(status, sizeof(status), on_device, sizeof(status), ACL_MEMCPY_DEVICE_TO_HOST));
    assert_int_equal(status[0] != 0, row->overflows);
    assert_ok(aclrtFree(on_device));
}
