#include "core/memory/random_task.h"

#include <math.h>

#include "base/philox.h"
#include "core/memory/operand.h"
#include "core/memory/region.h"
#include "tensor/convert.h"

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

static uint64_t draw_integer(struct philox *generator, aclDataType dtype, uint64_t min,
                             uint64_t max)
{
    uint64_t range = dtype_size(dtype) == 4 ? (uint32_t)(max - min) : max - min;
    uint64_t bits = (uint64_t)philox_next(generator) << 32;
    bits |= philox_next(generator);
    return min + (uint64_t)((unsigned __int128)bits * range >> 64);
}

static uint64_t draw(const struct random_task *task, struct philox *generator, const uint64_t *bits)
{
    const aclDataType dtype = task->dtype;
    if (!dtype_in(dtype, FLOATS))
        return draw_integer(generator, dtype, bits[RANDOM_SHAPE_A], bits[RANDOM_SHAPE_B]);

    float first = real_from_bits(dtype, bits[RANDOM_SHAPE_A]),
          second = real_from_bits(dtype, bits[RANDOM_SHAPE_B]);
    if (task->function == ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS) {
        /* Rounding can reach the excluded end. */
        uint64_t value = real_to_bits(dtype, first + (second - first) * draw_unit(generator));
        return real_from_bits(dtype, value) < second ? value : bits[RANDOM_SHAPE_A];
    }
    float deviations;
    do
        deviations = draw_normal(generator);
    while (task->function == ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS &&
           fabsf(deviations) > 2);
    return real_to_bits(dtype, first + second * deviations);
}

static void generate(const struct random_task *task, struct philox *generator, const uint64_t *bits,
                     size_t bytes, uint8_t *out)
{
    if (random_is_dropout(task)) {
        float ratio = real_from_bits(task->dtype, bits[RANDOM_SHAPE_A]);
        memset(out, 0, bytes);
        for (uint64_t i = 0; i < bits[RANDOM_COUNT]; i++)
            out[i / 8] |= (uint8_t)((draw_unit(generator) >= ratio) << i % 8);
        return;
    }
    for (size_t done = 0; done < bytes; done += dtype_size(task->dtype)) {
        uint64_t value = draw(task, generator, bits);
        memcpy(out + done, &value, dtype_size(task->dtype));
    }
}

static aclError load_parameter(const struct random_task *task, struct stream *stream, int index,
                               uint64_t *out)
{
    const aclrtRandomParaInfo *parameter = &task->parameters[index];
    size_t width = MIN(parameter->size, random_parameter_width(task, index));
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
    uint64_t bits[RANDOM_PARAMETERS] = {0};
    aclError err = ACL_SUCCESS;
    for (int i = 0; !err && i < random_parameter_count(task); i++)
        err = load_parameter(task, stream, i, &bits[i]);

    size_t bytes = bits[RANDOM_COUNT] / 8 + (bits[RANDOM_COUNT] % 8 != 0);
    if (!random_is_dropout(task) &&
        __builtin_mul_overflow(bits[RANDOM_COUNT], dtype_size(task->dtype), &bytes))
        bytes = SIZE_MAX;
    struct philox generator = {.key = bits[RANDOM_SEED]};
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

const struct task_type random_task_type = {
    .name = "RANDOM_NUM",
    .size = sizeof(struct random_task),
    .run = run_random,
};

aclError random_queue(struct stream *stream, struct random_task *task)
{
    task->task = (struct task){.type = &random_task_type};
    region_mark_stream(task->result, stream);
    region_mark_stream(task->counter, stream);
    return stream_submit(stream, &task->task, NULL, 0);
}
