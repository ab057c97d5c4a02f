/* Notifies, counting notifies, and waits on a word of memory. */
#include <unistd.h>

#include "core/fixture.h"

static aclrtCntNotify new_counter(void)
{
    aclrtCntNotify counter;
    assert_ok(aclrtCntNotifyCreate(&counter, 0));
    return counter;
}

static void *pinned(void)
{
    assert_ok(aclrtMallocHost(&out.handle, 64));
    return out.handle;
}

ROW(100000, aclrtCreateNotify(NULL, 0))
ROW(107000, aclrtCreateNotify(&out.handle, 2))
ROW(107002, unbind(), aclrtCreateNotify(&out.handle, 0))
ROW(100000, aclrtRecordNotify(NULL, stream))
ROW(107017, aclrtRecordNotify(plain_event(), stream))
ROW(107017, aclrtDestroyNotify(out.handle = new_notify()),
    aclrtWaitAndResetNotify(out.handle, stream, 0))
ROW(107002, out.handle = new_notify(), unbind(), aclrtDestroyNotify(out.handle))
ROW(100000, aclrtGetNotifyId(new_notify(), NULL))
ROW(100000, aclrtNotifyBatchReset(NULL, 1))
ROW(107000, aclrtNotifyBatchReset(&out.handle, 0))
ROW(107000, aclrtNotifyBatchReset((aclrtNotify[]){new_notify(), NULL}, 2))
ROW(107002, out.handle = new_notify(), unbind(), aclrtNotifyBatchReset(&out.handle, 1))
ROW_ON(CHIP_310P, 207000, aclrtNotifyBatchReset((aclrtNotify[]){new_notify()}, 1))

ROW(207000, aclrtCntNotifyCreate(&out.handle, 0))
ROW(107000, aclrtCntNotifyCreate(NULL, 0))
ROW(107000, aclrtCntNotifyCreate(&out.handle, 1))
ROW(107002, unbind(), aclrtCntNotifyCreate(&out.handle, 0))
ROW_ON(CHIP_950, 107000, aclrtCntNotifyDestroy(NULL))
ROW_ON(CHIP_950, 107017, aclrtCntNotifyDestroy(out.handle = new_counter()),
       aclrtCntNotifyReset(out.handle, stream))
ROW_ON(CHIP_950, 107000, aclrtCntNotifyGetId(new_counter(), NULL))
ROW_ON(CHIP_950, 100000, aclrtCntNotifyRecord(new_counter(), stream, NULL))
ROW_ON(CHIP_950, 107000,
       aclrtCntNotifyRecord(new_counter(), stream, &(aclrtCntNotifyRecordInfo){3, 0}))
ROW_ON(CHIP_950, 107000,
       aclrtCntNotifyRecord(new_counter(), stream, &(aclrtCntNotifyRecordInfo){5, 0}))
ROW_ON(CHIP_950, 100000, aclrtCntNotifyWaitWithTimeout(new_counter(), stream, NULL))
ROW_ON(CHIP_950, 107000,
       aclrtCntNotifyWaitWithTimeout(new_counter(), stream, &(aclrtCntNotifyWaitInfo){.mode = 5}))

ROW(100000, aclrtValueWrite(NULL, 0, 0, stream))
ROW(107000, aclrtValueWrite(words, 0, 1, stream))
ROW(107000, aclrtValueWrite(&out, 0, 0, stream))
ROW(107000, aclrtValueWrite(pinned(), 0, 0, stream))
ROW(107003, aclrtValueWrite(words, 0, 0, foreign_stream()))
ROW_ON(CHIP_310P, 207000, aclrtValueWrite(words, 0, 0, stream))
ROW(100000, aclrtValueWait(NULL, 0, 0, stream))
ROW(107000, aclrtValueWait(words, 0, 4, stream))
ROW(107000, aclrtValueWait(pinned(), 0, 0, stream))
ROW_ON(CHIP_310P, 207000, aclrtValueWait(words, 0, 0, stream))

static void assert_passes(bool passes)
{
    if (passes)
        assert_ok(aclrtSynchronizeStream(stream));
    else
        assert_code(aclrtSynchronizeStreamWithTimeout(stream, 10), 507046);
}

TEST(one_record_releases_one_wait_and_records_do_not_add_up)
{
    set_up(NULL);
    aclrtNotify notify = new_notify();
    for (int i = 0; i < 2; i++)
        assert_ok(aclrtRecordNotify(notify, stream));
    assert_ok(aclrtWaitAndResetNotify(notify, stream, UINT32_MAX));
    assert_passes(true);
    assert_ok(aclrtWaitAndResetNotify(notify, stream, 0));
    assert_passes(false);
    assert_ok(aclrtRecordNotify(notify, NULL));
    assert_ok(aclrtDestroyNotify(notify));
    assert_passes(true);
}

TEST(batch_reset_clears_notifies)
{
    set_up(NULL);
    aclrtNotify notifies[] = {new_notify(), new_notify()};
    assert_ok(aclrtGetNotifyId(notifies[1], &out.u32));
    assert_int_equal(out.u32, 1);
    assert_ok(aclrtRecordNotify(notifies[1], stream));
    assert_passes(true);
    assert_ok(aclrtNotifyBatchReset(notifies, 2));
    assert_ok(aclrtWaitAndResetNotify(notifies[1], stream, 0));
    assert_passes(false);
}

TEST(notifies_run_out)
{
    set_up(CHIP_310P);
    for (int i = 0; i < 1024; i++)
        new_notify();
    assert_code(aclrtCreateNotify(&out.handle, 0), 207009);
}

static uint32_t heard[5];
static atomic_int exceptions;

static void hear_exception(aclrtExceptionInfo *info)
{
    heard[0] = aclrtGetTaskIdFromExceptionInfo(info);
    heard[1] = aclrtGetStreamIdFromExceptionInfo(info);
    heard[2] = aclrtGetThreadIdFromExceptionInfo(info);
    heard[3] = aclrtGetDeviceIdFromExceptionInfo(info);
    heard[4] = aclrtGetErrorCodeFromExceptionInfo(info);
    if (aclrtGetArgsFromExceptionInfo(info, &(void *){0}, &(uint32_t){0}) == -1)
        exceptions++;
}

static void hear_nothing(aclrtExceptionInfo *info)
{
    (void)info;
    exceptions += 100;
}

ROW(107000, aclrtExceptionInfoCallbackRegister(NULL))
ROW(107000, aclrtExceptionInfoCallbackUnregister(NULL))
ROW(0, aclrtExceptionInfoCallbackUnregister(hear_nothing))
ROW(-1, aclrtGetArgsFromExceptionInfo(NULL, &out.handle, &out.u32))
ROW(-1, aclrtGetFuncHandleFromExceptionInfo(NULL, &out.handle))

TEST(expired_notify_wait_runs_the_exception_callbacks)
{
    assert_int_equal(aclrtGetTaskIdFromExceptionInfo(NULL), UINT32_MAX);
    assert_ok(aclrtSetExceptionInfoCallback(hear_nothing));
    assert_ok(aclrtSetExceptionInfoCallback(hear_exception));
    for (int i = 0; i < 2; i++)
        assert_ok(aclrtExceptionInfoCallbackRegister(hear_exception));
    assert_ok(aclrtExceptionInfoCallbackRegister(hear_nothing));
    assert_ok(aclrtExceptionInfoCallbackUnregister(hear_nothing));

    assert_ok(aclrtSetDevice(2));
    stream = new_stream(0);
    assert_ok(aclrtRecordNotify(new_notify(), stream));
    assert_ok(aclrtWaitAndResetNotify(new_notify(), stream, 1));
    assert_code(aclrtSynchronizeStream(stream), 107020);
    assert_int_equal(exceptions, 2);
    const uint32_t expected[] = {1, 1, (uint32_t)gettid(), 2, 107020};
    assert_memory_equal(heard, expected, sizeof(expected));
}

/* The counter starts at 6. */
static const struct {
    aclrtCntNotifyRecordInfo record;
    aclrtCntNotifyWaitMode mode;
    uint32_t value;
    bool passes;
} counts[] = {
    {{0, 3}, ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE, 3, true},
    {{1, 3}, ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE, 9, true},
    {{2, 3}, ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE, 7, true},
    {{4, 3}, ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE, 2, true},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE, 5, false},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_LESS_MODE, 7, true},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_LESS_MODE, 6, false},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_BIGGER_MODE, 5, true},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_BIGGER_MODE, 6, false},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_BIGGER_OR_EQUAL_MODE, 6, true},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_BIGGER_OR_EQUAL_MODE, 7, false},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_EQUAL_WITH_BITMASK_MODE, 4, true},
    {{1, 0}, ACL_RT_CNT_NOTIFY_WAIT_EQUAL_WITH_BITMASK_MODE, 5, false},
};

TEST_ROWS(counting_notify, counts)
{
    set_up(CHIP_950);
    aclrtCntNotify counter = new_counter();
    aclrtCntNotifyRecordInfo records[] = {{0, 6}, row->record};
    for (int i = 0; i < 2; i++)
        assert_ok(aclrtCntNotifyRecord(counter, stream, &records[i]));
    assert_ok(aclrtCntNotifyWaitWithTimeout(
        counter, stream, &(aclrtCntNotifyWaitInfo){row->mode, .value = row->value}));
    assert_passes(row->passes);
}

TEST(counting_notify_is_cleared_by_a_wait_or_a_reset)
{
    set_up(CHIP_950);
    new_counter();
    aclrtCntNotify counter = new_counter();
    assert_ok(aclrtCntNotifyGetId(counter, &out.u32));
    assert_int_equal(out.u32, 1);
    aclrtCntNotifyRecordInfo add_two = {ACL_RT_CNT_NOTIFY_RECORD_ADD_MODE, 2};
    aclrtCntNotifyWaitInfo take_two = {ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE, 2, .isClear = 1};
    assert_ok(aclrtCntNotifyRecord(counter, stream, &add_two));
    assert_ok(aclrtCntNotifyReset(counter, stream));
    for (int i = 0; i < 2; i++) {
        assert_ok(aclrtCntNotifyRecord(counter, stream, &add_two));
        assert_ok(aclrtCntNotifyWaitWithTimeout(counter, stream, &take_two));
    }
    assert_passes(true);
    take_two.timeout = 1;
    assert_ok(aclrtCntNotifyWaitWithTimeout(counter, stream, &take_two));
    assert_code(aclrtSynchronizeStream(stream), 107020);
}

static const struct {
    uint64_t word, value;
    uint32_t test;
    bool passes;
} values[] = {
    {5, 5, ACL_STREAM_WAIT_VALUE_GEQ, true},      {4, 5, ACL_STREAM_WAIT_VALUE_GEQ, false},
    {1, -1ULL, ACL_STREAM_WAIT_VALUE_GEQ, true},  {5, 5, ACL_STREAM_WAIT_VALUE_EQ, true},
    {6, 5, ACL_STREAM_WAIT_VALUE_EQ, false},      {6, 3, ACL_STREAM_WAIT_VALUE_AND, true},
    {4, 3, ACL_STREAM_WAIT_VALUE_AND, false},     {~3ULL, 1, ACL_STREAM_WAIT_VALUE_NOR, true},
    {~3ULL, 3, ACL_STREAM_WAIT_VALUE_NOR, false},
};

TEST_ROWS(value_wait, values)
{
    set_up(NULL);
    assert_ok(aclrtValueWrite(words, row->word, 0, stream));
    assert_ok(aclrtValueWait(words, row->value, row->test, stream));
    assert_passes(row->passes);
}

TEST(value_wait_is_released_by_a_store_from_anywhere)
{
    set_up(NULL);
    for (uint64_t value = 1; value <= 3; value++)
        assert_ok(aclrtValueWait(words, value, ACL_STREAM_WAIT_VALUE_GEQ, stream));
    assert_ok(aclrtValueWrite(words, 1, 0, NULL));
    queue_add(NULL, words, 1);
    assert_ok(aclrtSynchronizeStream(NULL));
    assert_passes(false);
    write_word(words, 3);
    assert_passes(true);
}
