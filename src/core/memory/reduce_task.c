#include "core/memory/reduce_task.h"

#include "core/memory/operand.h"
#include "tensor/combine.h"

/* As much as one holder of the lock combines, and so the most that counts as a quick task. */
enum {
    PIECE_BYTES = 16 * 1024
};

struct reduce_task {
    struct task task;
    struct reduce_request request;
};

static enum combination combination_of(aclrtReduceKind kind)
{
    switch (kind) {
    case ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM: return COMBINE_SUM;
    case ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX: return COMBINE_MAX;
    case ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN: return COMBINE_MIN;
    default: return COMBINE_REPLACE;
    }
}

static aclError run_reduce(struct task *task, struct stream *stream)
{
    /* Hardware's update is atomic: several streams may reduce into one buffer at once. */
    static struct spinlock lock;

    const struct reduce_request *request = &((struct reduce_task *)task)->request;
    const size_t bytes = request->bytes;
    void *dst, *src;
    aclError err = operand_reach(stream, request->src, bytes, ACCESS_READ, &src);
    if (!err)
        err = operand_reach(stream, request->dst, bytes, ACCESS_WRITE | ACCESS_ATOMIC, &dst);
    for (size_t done = 0; !err && done < bytes; done += PIECE_BYTES) {
        spin_lock(&lock);
        combine(combination_of(request->kind), request->dtype, (char *)dst + done,
                (char *)src + done, MIN(bytes - done, PIECE_BYTES) / dtype_size(request->dtype));
        spin_unlock(&lock);
    }
    return err;
}

static const struct task_type reduce_task = {
    .name = "REDUCE_ASYNC",
    .size = sizeof(struct reduce_task),
    .run = run_reduce,
};

aclError reduce_queue(struct stream *stream, const struct reduce_request *request)
{
    struct reduce_task task = {{&reduce_task, .quick = request->bytes <= PIECE_BYTES}, *request};
    return stream_submit(stream, &task.task, NULL, 0);
}
