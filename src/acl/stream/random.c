/* aclrtRandomNumAsync: the chip's generator of random numbers and dropout masks. */
#include <math.h>

#include "base/float16.h"
#include "base/philox.h"
#include "core/memory/operand.h"
#include "core/memory/region.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

/* In the order of the numbers that hardware's runtime writes back into the caller's struct. */
static const struct element {
    aclDataType type;
    uint8_t size;
    bool is_float;
} elements[] = {
    {ACL_INT32, 4, false}, {ACL_INT64, 8, false},  {ACL_UINT32, 4, false}, {ACL_UINT64, 8, false},
    {ACL_BF16, 2, true},   {ACL_FLOAT16, 2, true}, {ACL_FLOAT, 4, true},
};

/* The two of the distribution: min and max, mean and deviation, or the dropout ratio alone. */
enum parameter {
    SEED,
    COUNT,
    SHAPE_A,
    SHAPE_B,
    PARAMETERS
};

struct random_task {
    struct task task;
    aclrtRandomNumFuncType function;
    const struct element *element;
    void *result, *counter;
    aclrtRandomParaInfo parameters[PARAMETERS];
};

static bool is_dropout(const struct random_task *task)
{
    return task->function == ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK;
}

static int parameter_count(const struct random_task *task)
{
    return PARAMETERS - is_dropout(task);
}

static size_t parameter_width(const struct random_task *task, int index)
{
    return index < SHAPE_A ? sizeof(uint64_t) : task->element->size;
}

static float decode(const struct element *element, uint64_t bits)
{
    if (element->type == ACL_FLOAT)
        return float_from_bits((uint32_t)bits);
    return element->type == ACL_BF16 ? bf16_to_float((uint16_t)bits) : f16_to_float((uint16_t)bits);
}

static uint64_t encode(const struct element *element, float value)
{
    if (element->type == ACL_FLOAT)
        return float_bits(value);
    return element->type == ACL_BF16 ? bf16_from_float(value) : f16_from_float(value);
}

/* In [0, 1). */
static float draw_unit(struct philox *generator)
{
    return (float)(philox_next(generator) >> 8) * 0x1p-24F;
}

/* By the Box-Muller transform. */
static float draw_normal(struct philox *generator)
{
    float radius = sqrtf(-2 * logf(1 - draw_unit(generator)));
    return radius * cosf(2 * (float)M_PI * draw_unit(generator));
}

static uint64_t draw_integer(struct philox *generator, const struct element *element, uint64_t min,
                             uint64_t max)
{
    uint64_t range = element->size == 4 ? (uint32_t)(max - min) : max - min;
    uint64_t bits = (uint64_t)philox_next(generator) << 32;
    bits |= philox_next(generator);
    return min + (uint64_t)((unsigned __int128)bits * range >> 64);
}

static uint64_t draw(const struct random_task *task, struct philox *generator, const uint64_t *bits)
{
    const struct element *element = task->element;
    if (!element->is_float)
        return draw_integer(generator, element, bits[SHAPE_A], bits[SHAPE_B]);

    float first = decode(element, bits[SHAPE_A]), second = decode(element, bits[SHAPE_B]);
    if (task->function == ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS) {
        /* Rounding can reach the excluded end. */
        uint64_t value = encode(element, first + (second - first) * draw_unit(generator));
        return decode(element, value) < second ? value : bits[SHAPE_A];
    }
    float deviations;
    do
        deviations = draw_normal(generator);
    while (task->function == ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS &&
           fabsf(deviations) > 2);
    return encode(element, first + second * deviations);
}

static void generate(const struct random_task *task, struct philox *generator, const uint64_t *bits,
                     size_t bytes, uint8_t *out)
{
    if (is_dropout(task)) {
        float ratio = decode(task->element, bits[SHAPE_A]);
        memset(out, 0, bytes);
        for (uint64_t i = 0; i < bits[COUNT]; i++)
            out[i / 8] |= (uint8_t)((draw_unit(generator) >= ratio) << i % 8);
        return;
    }
    for (size_t done = 0; done < bytes; done += task->element->size) {
        uint64_t value = draw(task, generator, bits);
        memcpy(out + done, &value, task->element->size);
    }
}

static aclError load_parameter(const struct random_task *task, struct stream *stream, int index,
                               uint64_t *out)
{
    const aclrtRandomParaInfo *parameter = &task->parameters[index];
    size_t width = MIN(parameter->size, parameter_width(task, index));
    void *bytes = (void *)parameter->valueOrAddr;
    aclError err = ACL_SUCCESS;
    if (parameter->isAddr) {
        memcpy(&bytes, parameter->valueOrAddr, sizeof(bytes));
        err = operand_reach(stream, bytes, width, ACCESS_READ, &bytes);
    }
    if (!err)
        memcpy(out, bytes, width);
    return err;
}

static aclError run_random(struct task *header, struct stream *stream)
{
    const struct random_task *task = (struct random_task *)header;
    uint64_t bits[PARAMETERS] = {0};
    aclError err = ACL_SUCCESS;
    for (int i = 0; !err && i < parameter_count(task); i++)
        err = load_parameter(task, stream, i, &bits[i]);

    size_t bytes = bits[COUNT] / 8 + (bits[COUNT] % 8 != 0);
    if (!is_dropout(task) && __builtin_mul_overflow(bits[COUNT], task->element->size, &bytes))
        bytes = SIZE_MAX;
    struct philox generator = {.key = bits[SEED]};
    void *counter, *result;
    if (!err)
        err =
            operand_reach(stream, task->counter, sizeof(generator.counter), ACCESS_WRITE, &counter);
    if (!err)
        err = operand_reach(stream, task->result, bytes, ACCESS_WRITE, &result);
    if (err)
        return err;

    memcpy(generator.counter, counter, sizeof(generator.counter));
    generate(task, &generator, bits, bytes, result);
    memcpy(counter, generator.counter, sizeof(generator.counter));
    return ACL_SUCCESS;
}

static const struct task_type random_task = {
    .name = "RANDOM_NUM",
    .size = sizeof(struct random_task),
    .run = run_random,
};

static aclError check_task(const struct random_task *task)
{
    static const char *const names[] = {"randomSeed", "randomNum", "the first parameter",
                                        "the second parameter"};
    if (task->function > ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtRandomNumFuncType",
                    task->function);
    if (!task->element->is_float && task->function != ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "only the uniform distribution has integer types");
    if (!task->result || !task->counter)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "randomResultAddr or randomCounterAddr is NULL");
    for (int i = 0; i < parameter_count(task); i++) {
        const aclrtRandomParaInfo *parameter = &task->parameters[i];
        size_t widest = parameter->isAddr ? sizeof(void *) : parameter_width(task, i);
        if (parameter->isAddr > 1 || parameter->size == 0 || parameter->size > widest)
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "%s has isAddr %u and size %u; they must be 0 or 1, and 1 to %zu", names[i],
                        parameter->isAddr, parameter->size, widest);
    }
    return ACL_SUCCESS;
}

aclError aclrtRandomNumAsync(const aclrtRandomNumTaskInfo *taskInfo, aclrtStream handle,
                             void *reserve)
{
    if (!taskInfo)
        return fail_null(taskInfo);
    const struct element *element = elements;
    while (element->type != taskInfo->dataType)
        if (++element == elements + countof(elements))
            return fail(ACL_ERROR_INVALID_PARAM,
                        "data type %d cannot be generated; note that each call overwrites dataType",
                        taskInfo->dataType);
    /* Hardware's runtime does this in spite of the const, and a second call then goes wrong. */
    ((aclrtRandomNumTaskInfo *)taskInfo)->dataType = (aclDataType)(element - elements);

    const aclrtUniformDisInfo *pair = &taskInfo->randomNumFuncParaInfo.paramInfo.uniformDisInfo;
    struct random_task task = {
        {.type = &random_task},
        taskInfo->randomNumFuncParaInfo.funcType,
        element,
        taskInfo->randomResultAddr,
        taskInfo->randomCounterAddr,
        {taskInfo->randomSeed, taskInfo->randomNum, pair->min, pair->max},
    };
    struct stream *stream;
    aclError err = runtime_require(FEATURE_RANDOM_TASKS);
    if (!err && reserve)
        err = fail(ACL_ERROR_RT_PARAM_INVALID, "reserve must be a null pointer");
    if (!err)
        err = check_task(&task);
    if (!err)
        err = stream_lookup(handle, &stream);
    if (err)
        return err;
    region_mark_stream(task.result, stream);
    region_mark_stream(task.counter, stream);
    return stream_submit(stream, &task.task, NULL, 0);
}
