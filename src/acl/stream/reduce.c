/* aclrtReduceAsync: the copy engine's `dst[i] = op(dst[i], src[i])`. */
#include "base/float16.h"
#include "core/memory/operand.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

#define LARGEST_SUM (UINT64_C(4) << 30)

/* As much as one holder of the lock combines, and so the most that counts as a quick task. */
enum {
    PIECE_BYTES = 16 * 1024
};

typedef void combine_function(void *dst, const void *src, size_t count, aclrtReduceKind kind);

/* Sums are made in `wide`, so integers wrap. EQUAL takes the source. */
#define COMBINER(name, type, wide, widen, narrow)                                                  \
    static void name(void *dst, const void *src, size_t count, aclrtReduceKind kind)               \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            wide old = widen(((type *)dst)[i]), new = widen(((const type *)src)[i]);               \
            ((type *)dst)[i] = narrow(kind == ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM   ? old + new       \
                                      : kind == ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX ? MAX(old, new)   \
                                      : kind == ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN ? MIN(old, new)   \
                                                                                 : new);           \
        }                                                                                          \
    }

COMBINER(combine_int8, int8_t, int64_t, (int64_t), (int8_t))
COMBINER(combine_int16, int16_t, int64_t, (int64_t), (int16_t))
COMBINER(combine_int32, int32_t, int64_t, (int64_t), (int32_t))
COMBINER(combine_uint32, uint32_t, int64_t, (int64_t), (uint32_t))
COMBINER(combine_float, float, float, (float), (float))
COMBINER(combine_float16, uint16_t, float, f16_to_float, f16_from_float)
COMBINER(combine_bfloat16, uint16_t, float, bf16_to_float, bf16_from_float)

/* The call knows some types that no chip has. */
static const struct element {
    aclDataType type;
    unsigned families;
    size_t size;
    combine_function *combine;
} elements[] = {
    {ACL_FLOAT, CHIP_A2 | CHIP_A3 | CHIP_950 | CHIP_310P, 4, combine_float},
    {ACL_FLOAT16, CHIP_A2 | CHIP_A3 | CHIP_950 | CHIP_310P, 2, combine_float16},
    {ACL_INT16, CHIP_A2 | CHIP_A3 | CHIP_950 | CHIP_310P, 2, combine_int16},
    {ACL_BF16, CHIP_A2 | CHIP_A3 | CHIP_950, 2, combine_bfloat16},
    {ACL_INT8, CHIP_A2 | CHIP_A3 | CHIP_950, 1, combine_int8},
    {ACL_INT32, CHIP_A2 | CHIP_A3 | CHIP_950, 4, combine_int32},
    {ACL_UINT32, CHIP_950, 4, combine_uint32},
    {.type = ACL_INT4},
    {.type = ACL_UINT8},
    {.type = ACL_UINT16},
};

struct reduce_task {
    struct task task;
    void *dst;
    const void *src;
    size_t bytes;
    aclrtReduceKind kind;
    const struct element *element;
};

static aclError run_reduce(struct task *header, struct stream *stream)
{
    /* Hardware's update is atomic: several streams may reduce into one buffer at once. */
    static struct spinlock lock;

    const struct reduce_task *task = (struct reduce_task *)header;
    void *dst, *src;
    aclError err = operand_reach(stream, task->src, task->bytes, ACCESS_READ, &src);
    if (!err)
        err = operand_reach(stream, task->dst, task->bytes, ACCESS_WRITE | ACCESS_ATOMIC, &dst);
    for (size_t done = 0; !err && done < task->bytes; done += PIECE_BYTES) {
        size_t count = MIN(task->bytes - done, PIECE_BYTES) / task->element->size;
        spin_lock(&lock);
        task->element->combine((char *)dst + done, (char *)src + done, count, task->kind);
        spin_unlock(&lock);
    }
    return err;
}

static const struct task_type reduce_task = {
    .name = "REDUCE_ASYNC",
    .size = sizeof(struct reduce_task),
    .run = run_reduce,
};

static aclError check_request(uint64_t count, aclrtReduceKind kind)
{
    bool is_sum = kind == ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM;
    if (count == 0 || (is_sum && count > LARGEST_SUM))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "count is %llu; it is in bytes, above 0, and at most 4 GiB for a sum",
                    (unsigned long long)count);
    if (kind < ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM || kind > ACL_RT_MEMCPY_SDMA_AUTOMATIC_EQUAL)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtReduceKind", kind);
    if (!is_sum && chip_is(CHIP_310P))
        return fail(ACL_ERROR_RT_PARAM_INVALID, "a 310P reduces only by summing");
    return ACL_SUCCESS;
}

static aclError check_operands(struct stream *stream, const struct reduce_task *task)
{
    const struct element *element = task->element;
    if (!(element->families & runtime.chip->family->id))
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s cannot reduce data type %d",
                    runtime.chip->name, element->type);
    if (((uintptr_t)task->dst | (uintptr_t)task->src) % element->size)
        return fail(ACL_ERROR_RT_ADDR_UNALIGNED, "dst and src must be aligned to %zu bytes",
                    element->size);
    aclError err = operand_check(stream, "dst", task->dst, task->bytes);
    return err ? err : operand_check(stream, "src", task->src, task->bytes);
}

aclError aclrtReduceAsync(void *dst, const void *src, uint64_t count, aclrtReduceKind kind,
                          aclDataType type, aclrtStream handle, void *reserve)
{
    if (!dst || !src)
        return dst ? fail_null(src) : fail_null(dst);
    if (reserve)
        return fail(ACL_ERROR_INVALID_PARAM, "reserve must be a null pointer");
    const struct element *element = elements;
    while (element->type != type)
        if (++element == elements + countof(elements))
            return fail(ACL_ERROR_INVALID_PARAM, "data type %d cannot be reduced", type);

    struct reduce_task task = {
        {&reduce_task, .quick = count <= PIECE_BYTES}, dst, src, count, kind, element};
    struct stream *stream;
    aclError err = check_request(count, kind);
    if (!err)
        err = stream_lookup(handle, &stream);
    if (!err)
        err = stream_check_current(stream);
    if (!err)
        err = check_operands(stream, &task);
    return err ? err : stream_submit(stream, &task.task, NULL, 0);
}
