/* Reductions, random numbers, overflow status and task timeouts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/fixture.h"

#define SUM ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM
#define MAXIMUM ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX
#define MINIMUM ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN
#define UNIFORM ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS
#define NORMAL ACL_RT_RANDOM_NUM_FUNC_TYPE_NORMAL_DIS

static int reduce(uint64_t count, aclrtReduceKind kind, aclDataType type)
{
    return aclrtReduceAsync(words, words + 512, count, kind, type, stream, NULL);
}

ROW(100000, aclrtReduceAsync(NULL, words, 4, SUM, ACL_FLOAT, stream, NULL))
ROW(100000, aclrtReduceAsync(words, NULL, 4, SUM, ACL_FLOAT, stream, NULL))
ROW(100000, aclrtReduceAsync(words, words, 4, SUM, ACL_FLOAT, stream, &out))
ROW(100000, reduce(0, SUM, ACL_INT64))
ROW(107000, reduce(0, SUM, ACL_UINT8))
ROW(107000, reduce(4, 9, ACL_FLOAT))
ROW(107000, reduce((UINT64_C(4) << 30) + 4, SUM, ACL_FLOAT))
ROW_ON(CHIP_310P, 107000, reduce(4, MAXIMUM, ACL_FLOAT))
ROW(107002, unbind(), reduce(4, SUM, ACL_UINT8))
ROW(107003, stream = foreign_stream(), reduce(4, SUM, ACL_UINT8))
ROW(207000, reduce(4, SUM, ACL_UINT32))
ROW_ON(CHIP_310P, 207000, reduce(4, SUM, ACL_INT32))
ROW(107008, aclrtReduceAsync((char *)words + 2, words, 4, SUM, ACL_FLOAT, stream, NULL))
ROW(107000, aclrtReduceAsync(words, &out, 4, SUM, ACL_FLOAT, stream, NULL))

/* Bit patterns of one word, which holds one to four elements. */
static const struct {
    aclDataType type;
    aclrtReduceKind kind;
    uint32_t dst, src, result;
} reductions[] = {
    {ACL_INT8, SUM, 0x7f01ff02, 0x0101ff03, 0x8002fe05},
    {ACL_INT8, MAXIMUM, 0x80010203, 0x01ff0102, 0x01010203},
    {ACL_INT16, MINIMUM, 0x80000005, 0x00010004, 0x80000004},
    {ACL_INT32, MAXIMUM, 0xffffffff, 1, 1},
    {ACL_UINT32, MAXIMUM, 0xffffffff, 1, 0xffffffff},
    {ACL_INT32, ACL_RT_MEMCPY_SDMA_AUTOMATIC_EQUAL, 7, 9, 9},
    {ACL_FLOAT, SUM, 0x3f800000, 0x40000000, 0x40400000},
    {ACL_FLOAT16, SUM, 0x3c00c000, 0x40003c00, 0x4200bc00},
    {ACL_BF16, MINIMUM, 0x3f80c000, 0x4000bf80, 0x3f80c000},
};

TEST_ROWS(reduction_is_element_by_element, reductions)
{
    set_up(CHIP_950);
    write_word(words + 1, (int32_t)row->dst);
    write_word(words + 513, (int32_t)row->src);
    write_word(words + 514, 1);
    assert_ok(reduce(8, row->kind, row->type));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal((uint32_t)read_word(words + 1), row->result);
    assert_int_equal(read_word(words + 2), 0);
}

static void reduce_beside(const void *is_fill)
{
    setenv("BELAY_CHECK", "1", true);
    set_up(NULL);
    aclrtStream other = new_stream(0);
    queue_add(stream, words, 1);
    if (*(const bool *)is_fill)
        assert_ok(aclrtMemsetAsync(words, 4, 0, 4, other));
    else
        queue_add(other, words, 1);
    assert_ok(aclrtSynchronizeDevice());
}

TEST(a_reduction_races_with_a_fill_but_not_with_another)
{
    stay_unchecked(); /* its children turn the checker on themselves */
    struct outcome outcome = run_in_child(reduce_beside, &(bool){true});
    assert_int_equal(outcome.status, 66);
    assert_contains(outcome.output, "aclrtReduceAsync");
    assert_int_equal(run_in_child(reduce_beside, &(bool){false}).status, 0);
}

static aclrtRandomNumTaskInfo info;

static aclrtRandomParaInfo immediate(const void *value, uint8_t size)
{
    aclrtRandomParaInfo parameter = {.size = size};
    memcpy(parameter.valueOrAddr, value, size);
    return parameter;
}

/* Asks for 1000 floats in `words`, with the counter behind them. */
static void describe(aclrtRandomNumFuncType function, float first, float second)
{
    info = (aclrtRandomNumTaskInfo){
        .dataType = ACL_FLOAT,
        .randomNumFuncParaInfo = {function, .paramInfo.uniformDisInfo = {immediate(&first, 4),
                                                                         immediate(&second, 4)}},
        .randomResultAddr = words,
        .randomCounterAddr = (char *)words + 4001,
        .randomSeed = immediate(&(uint64_t){0}, 8),
        .randomNum = immediate(&(uint64_t){1000}, 8),
    };
}

static int generate(void)
{
    return aclrtRandomNumAsync(&info, stream, NULL);
}

#define RANDOM_ROW(code, change) ROW(code, describe(NORMAL, 0, 1), (change), generate())

ROW(100000, aclrtRandomNumAsync(NULL, stream, NULL))
ROW(107000, describe(NORMAL, 0, 1), aclrtRandomNumAsync(&info, stream, &out))
ROW_ON(CHIP_950, 207000, describe(NORMAL, 0, 1), generate())
RANDOM_ROW(100000, info.dataType = ACL_INT8)
RANDOM_ROW(100000, assert_ok(generate()))
RANDOM_ROW(107000, info.dataType = ACL_INT32)
RANDOM_ROW(107000, info.dataType = ACL_FLOAT16)
RANDOM_ROW(107000, info.randomNumFuncParaInfo.funcType = 4)
RANDOM_ROW(107000, info.randomResultAddr = NULL)
RANDOM_ROW(107000, info.randomCounterAddr = NULL)
RANDOM_ROW(107000, info.randomSeed.isAddr = 2)
RANDOM_ROW(107000, info.randomSeed.size = 0)
RANDOM_ROW(107000, info.randomNum.size = 9)

static void generate_into(void *host, size_t size)
{
    assert_ok(generate());
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(aclrtMemcpy(host, size, words, size, ACL_MEMCPY_DEVICE_TO_HOST));
}

static const struct {
    aclrtRandomNumFuncType function;
    float first, second, lowest, highest, mean, deviation;
} distributions[] = {
    {UNIFORM, 2, 8, 2, 8, 5, 1.732F},
    {NORMAL, 5, 2, -7, 17, 5, 2},
    {ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS, 5, 2, 1, 9, 5, 1.759F},
};

TEST_ROWS(random_floats_have_their_distribution, distributions)
{
    float values[1000], next[1000], sum = 0, squares = 0;
    set_up(NULL);
    describe(row->function, row->first, row->second);
    generate_into(values, sizeof(values));
    for (int i = 0; i < 1000; i++) {
        assert_true(values[i] >= row->lowest && values[i] <= row->highest);
        sum += values[i];
        squares += (values[i] - row->mean) * (values[i] - row->mean);
    }
    assert_float_equal(sum / 1000, row->mean, 0.2);
    assert_float_equal(sqrtf(squares / 1000), row->deviation, 0.15);

    info.dataType = ACL_FLOAT;
    generate_into(next, sizeof(next));
    assert_memory_not_equal(values, next, sizeof(next));
}

/* The published first block of Philox4x32-10 for a zero key and counter is 6627e8d5 e169c58d ... */
TEST(random_integers_come_from_philox)
{
    uint64_t values[2];
    set_up(NULL);
    describe(UNIFORM, 0, 0);
    info.dataType = ACL_UINT64;
    info.randomNumFuncParaInfo.paramInfo.uniformDisInfo.max = immediate(&(uint64_t){UINT64_MAX}, 8);
    write_word(words + 900, 2);
    info.randomNum = immediate(&(void *){words + 900}, 8);
    info.randomNum.isAddr = 1;
    generate_into(values, sizeof(values));
    assert_int_equal(values[0], 0x6627e8d5e169c58d - 1);
    assert_int_equal(values[1], 0xbc57ac4c9b00dbd8 - 1);
    assert_int_equal(info.dataType, 3);
}

TEST(dropout_mask_keeps_the_rest)
{
    uint8_t mask[126];
    int kept = 0;
    set_up(NULL);
    describe(ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK, 0.25F, 0);
    generate_into(mask, sizeof(mask));
    for (int i = 0; i < 125; i++)
        kept += __builtin_popcount(mask[i]);
    assert_in_range(kept, 700, 800);
    assert_int_equal(mask[125], 0);
}

ROW(107000, aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_UNDEF))
ROW_ON(CHIP_950, 207000, aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_SATURATION))
ROW_ON(CHIP_310P, 207000, aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_INFNAN))
ROW(100000, aclrtGetDeviceSatMode(NULL))
ROW(100000, aclrtSetStreamOverflowSwitch(stream, 2))
ROW(107003, aclrtSetStreamOverflowSwitch(foreign_stream(), 1))
ROW(107003, aclrtGetStreamOverflowSwitch(foreign_stream(), &out.u32))
ROW(107002, unbind(), aclrtGetStreamOverflowSwitch(stream, &out.u32))
ROW(100000, aclrtGetOverflowStatus(NULL, 64, stream))
ROW(107000, aclrtGetOverflowStatus(words, 128, stream))
ROW(107003, aclrtResetOverflowStatus(foreign_stream()))

static const struct {
    const char *chip;
    aclrtFloatOverflowMode mode;
    uint32_t overflow_switch, timeout_ms;
    uint64_t interval_us, one_second_us;
} chips[] = {
    {NULL, ACL_RT_OVERFLOW_MODE_INFNAN, 0, 1090922, 4294967, 4294967},
    {CHIP_310P, ACL_RT_OVERFLOW_MODE_SATURATION, 1, 547609, 2147483, 2147483},
};

static uint32_t execute_timeout(void)
{
    assert_ok(aclrtGetOpExecuteTimeout(&out.u32));
    return out.u32;
}

TEST_ROWS(overflow_and_timeout_settings, chips)
{
    aclrtFloatOverflowMode mode;
    set_up(row->chip);
    assert_ok(aclrtGetDeviceSatMode(&mode));
    assert_int_equal(mode, row->mode);
    assert_ok(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_SATURATION));
    assert_ok(aclrtGetDeviceSatMode(&mode));
    assert_int_equal(mode, ACL_RT_OVERFLOW_MODE_SATURATION);
    assert_ok(aclrtGetStreamOverflowSwitch(stream, &out.u32));
    assert_int_equal(out.u32, row->overflow_switch);
    assert_ok(aclrtSetStreamOverflowSwitch(stream, 1));
    assert_ok(aclrtGetStreamOverflowSwitch(stream, &out.u32));
    assert_int_equal(out.u32, 1);

    assert_int_equal(execute_timeout(), row->timeout_ms);
    assert_ok(aclrtGetOpTimeOutInterval(&out.u64));
    assert_int_equal(out.u64, row->interval_us);
    assert_ok(aclrtSetOpExecuteTimeOutV2(1000000, &out.u64));
    assert_int_equal(out.u64, row->one_second_us);
    assert_ok(aclrtSetOpExecuteTimeOutWithMs(8000));
    assert_int_equal(execute_timeout(), 8590);
    assert_ok(aclrtSetOpExecuteTimeOut(0));
    assert_int_equal(execute_timeout(), row->timeout_ms);
}

ROW(107002, unbind(), aclrtSetOpExecuteTimeOutV2(1, &out.u64))
ROW(107002, unbind(), aclrtGetOpTimeOutInterval(&out.u64))

ROW(107000, aclrtGetFloatOverflowStatus(NULL, 64, stream))
ROW(107000, aclrtNpuGetFloatOverFlowStatus(NULL, 64, 0, stream))
ROW_ON(CHIP_310P, 207000, aclrtNpuGetFloatOverFlowStatus(words, 64, 0, stream))
ROW_ON(CHIP_310P, 207000, aclrtNpuClearFloatOverFlowStatus(0, stream))

TEST(overflow_status_is_written_in_stream_order)
{
    set_up(NULL);
    assert_ok(aclrtMemsetAsync(words, 4096, 0xff, 4096, stream));
    assert_ok(aclrtResetOverflowStatus(stream));
    assert_ok(aclrtResetFloatOverflowStatus(stream));
    assert_ok(aclrtNpuClearFloatOverFlowStatus(0, stream));
    assert_ok(aclrtGetOverflowStatus(words, 64, stream));
    assert_ok(aclrtGetFloatOverflowStatus(words + 16, 64, stream));
    assert_ok(aclrtValueWrite(words + 64, (uintptr_t)(words + 32), 0, stream));
    assert_ok(aclrtNpuGetFloatOverFlowStatus(words + 64, 64, 0, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words + 64), (int32_t)(uintptr_t)(words + 32));
    for (int i = 0; i <= 48; i += 8)
        assert_int_equal(read_word(words + i), i < 48 ? 0 : -1);
}
