/* aclrtTaskUpdateAsync. */
#include <string.h>

#include "graphs/fixture.h"

enum {
    ENTRY = 100,  /* where `words` holds the key, */
    BLOCKS = 102, /* the count, */
    INFO = 200,   /* a random task's description, */
    COUNTER = 400 /* and its counter */
};

static aclmdlRI model;
static aclrtStream head;
static aclrtTaskUpdateInfo info;

static void begin_model(void)
{
    model = new_model();
    head = bind_new(model, ACL_MODEL_STREAM_FLAG_HEAD);
}

static void end_model(void)
{
    assert_ok(aclmdlRIEndTask(model, head));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
}

/* Begins `model`, which adds 3 to words[0] and then fills. Makes `info`, and returns `head`. */
static aclrtStream kernel_target(void)
{
    begin_model();
    launch_add(head, words, 3);
    assert_ok(aclrtMemsetAsync(words + 9, 4, 0, 4, head));
    info = (aclrtTaskUpdateInfo){
        ACL_RT_UPDATE_AIC_AIV_TASK,
        .val.aicAivTaskAttr = {.funcEntryAddr = words + ENTRY, .blockDimAddr = words + BLOCKS}};
    assert_ok(aclrtFunctionGetBinary(function_of(ADD), &info.val.aicAivTaskAttr.binHandle));
    return head;
}

static int execute_update(uint32_t task_id, int entry, int blocks, int high_blocks)
{
    kernel_target();
    assert_ok(aclrtTaskUpdateAsync(head, task_id, &info, head));
    write_word(words + ENTRY, entry);
    write_word(words + BLOCKS, blocks);
    write_word(words + BLOCKS + 1, high_blocks);
    end_model();
    return aclmdlRIExecute(model, -1);
}

#define UPDATE(change) (kernel_target(), change, aclrtTaskUpdateAsync(head, 0, &info, head))

ROW(100000, aclrtTaskUpdateAsync(kernel_target(), 0, NULL, stream))
ROW(107017, aclrtTaskUpdateAsync(kernel_target(), 0, &info, dead_stream()))
ROW(107005, aclrtTaskUpdateAsync(kernel_target(), 0, &info, stream))
ROW(107000, aclrtTaskUpdateAsync(kernel_target(), 0, &info, NULL))
ROW(107005, aclrtTaskUpdateAsync(stream, 0, &info, kernel_target()))
ROW(107000, aclrtTaskUpdateAsync(NULL, 0, &info, kernel_target()))
ROW(107000, UPDATE(info.id = 0))
ROW(107017, UPDATE(info.val.aicAivTaskAttr.binHandle = stream))
ROW(107000, UPDATE(info.val.aicAivTaskAttr.funcEntryAddr = NULL))
ROW(107000, UPDATE(info.val.aicAivTaskAttr.blockDimAddr = &info))
ROW(0, execute_update(0, 1, 1, 0))
ROW(507011, execute_update(1, 1, 1, 0))
ROW(507011, execute_update(99, 1, 1, 0))
ROW(507011, execute_update(0, 0, 1, 0))
ROW(507011, execute_update(0, 1, 0, 0))
ROW(507011, execute_update(0, 1, 1, 1))

TEST(a_stored_launch_takes_its_function_and_blocks_from_device_memory)
{
    set_up(NULL);
    write_word(words + 1, 5);
    assert_ok(execute_update(0, 2, 2, 0));
    assert_int_equal(read_word(words), 3);

    /* It now multiplies two words. The update runs again, and changes it back. */
    write_word(words + ENTRY, 1);
    replay(model);
    assert_int_equal(read_word(words), 9);
    assert_int_equal(read_word(words + 1), 15);
    replay(model);
    assert_int_equal(read_word(words + 1), 18);
}

TEST(an_update_that_races_with_its_launch_takes_effect)
{
    errs_on_purpose("race");
    set_up(NULL);
    kernel_target();
    aclrtStream updater = bind_new(model, ACL_MODEL_STREAM_FLAG_HEAD);
    aclrtNotify updated = new_notify();
    write_word(words + ENTRY, 2);
    write_word(words + BLOCKS, 2);
    assert_ok(aclrtTaskUpdateAsync(head, 0, &info, updater));
    assert_ok(aclrtRecordNotify(updated, updater));
    assert_ok(aclrtWaitAndResetNotify(updated, head, 0));
    end_model();
    replay(model);
    write_word(words + 1, 5);
    replay(model);
    assert_int_equal(read_word(words + 1), 15);
}

static aclrtRandomParaInfo immediate(uint64_t value, uint32_t size)
{
    aclrtRandomParaInfo parameter = {.size = size};
    memcpy(parameter.valueOrAddr, &value, sizeof(value));
    return parameter;
}

static aclrtRandomNumTaskInfo uniform(int32_t *result, uint64_t seed, uint64_t count)
{
    return (aclrtRandomNumTaskInfo){
        .dataType = ACL_INT32,
        .randomNumFuncParaInfo = {ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS,
                                  .paramInfo.uniformDisInfo = {immediate(1, 4),
                                                               immediate(1 << 30, 4)}},
        .randomResultAddr = result,
        .randomCounterAddr = words + COUNTER,
        .randomSeed = immediate(seed, 8),
        .randomNum = immediate(count, 8),
    };
}

/* `model` draws one number into words[0], and `info` changes that to `count` from words[10]. */
static aclrtStream random_target(uint32_t count_size)
{
    aclrtRandomNumTaskInfo first = uniform(words, 1, 1), second = uniform(words + 10, 7, 2);
    second.randomNum.size = count_size;
    begin_model();
    assert_ok(aclrtRandomNumAsync(&first, head, NULL));
    end_model();
    assert_ok(aclrtMemcpy(words + INFO, sizeof(second), &second, sizeof(second),
                          ACL_MEMCPY_HOST_TO_DEVICE));
    info = (aclrtTaskUpdateInfo){ACL_RT_UPDATE_RANDOM_TASK,
                                 .val.randomTaskAttr = {words + INFO, sizeof(second)}};
    return head;
}

#define RESEED(change) (random_target(8), change, aclrtTaskUpdateAsync(head, 0, &info, stream))

ROW_ON(CHIP_950, 207000, info.id = ACL_RT_UPDATE_RANDOM_TASK,
       aclrtTaskUpdateAsync(stream, 0, &info, stream))
ROW(107000, RESEED(info.val.randomTaskAttr.srcAddr = NULL))
ROW(107000, RESEED(info.val.randomTaskAttr.size--))
ROW(107000, RESEED(head = stream))
ROW(107000, RESEED(stream = head))
ROW(107027, RESEED(capturing(stream)))
ROW(107000, aclrtTaskUpdateAsync(random_target(8), 1, &info, stream))
ROW(107000, assert_ok(aclrtTaskUpdateAsync(random_target(9), 0, &info, stream)),
    aclrtSynchronizeStream(stream))

TEST(a_stored_random_task_takes_its_addresses_seed_and_count_from_device_memory)
{
    set_up(NULL);
    assert_ok(aclrtTaskUpdateAsync(random_target(8), 0, &info, stream));
    replay(model);

    aclrtRandomNumTaskInfo same = uniform(words + 20, 7, 2);
    assert_ok(aclrtMemset(words + COUNTER, 16, 0, 16));
    assert_ok(aclrtRandomNumAsync(&same, stream, NULL));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(read_word(words), 0);
    assert_int_not_equal(read_word(words + 11), 0);
    for (int i = 0; i < 3; i++)
        assert_int_equal(read_word(words + 10 + i), read_word(words + 20 + i));
}
