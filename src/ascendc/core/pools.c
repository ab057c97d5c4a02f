/*
 * Buffer pools: ranges of a pipe's memory that a kernel carves up itself, often again and again and
 * in several ways at once.
 */
#include "ascendc/cube/memories.h"

struct belay_buffer belay_free_ub(const struct belay_call *call)
{
    struct core *core = core_enter(call);
    if (!core->registers.pipe)
        core_fault(core, "works in the UB that the pipe has left, but no TPipe is alive");
    uint32_t end = usable_ub_size(core_arch(core)),
             start = MIN(core->registers.pipe_ends[MEMORY_UB], end);
    return (struct belay_buffer){core->ub + start, end - start, 0};
}

uint32_t belay_pool_reserve(const struct belay_call *call, unsigned position, uint32_t size)
{
    uint32_t id = belay_pipe_buffer(call, position, size).id;
    return core_enter(call)->buffers[id - 1].offset;
}

uint32_t belay_pool_take(const struct belay_call *call, struct belay_pool *pool, uint32_t size)
{
    struct core *core = core_enter(call);
    uint32_t start = pool->next;
    pool->next = (uint32_t)MIN(start + align_up(size, UB_BLOCK), INT32_MAX);
    if (pool->next - pool->start > pool->size)
        core_mistake(core, "takes %u bytes from a pool of %u, and so some of whatever follows it",
                     pool->next - pool->start, pool->size);
    return start;
}

/* An owner that is set up again gets its old records back, so a loop does not use them up. */
uint32_t belay_pool_records(const struct belay_call *call, const void *owner, uint32_t count,
                            bool is_queued)
{
    struct core *core = core_enter(call);
    struct registers *registers = &core->registers;
    uint32_t first = 0;
    for (uint32_t i = 0; i < registers->buffer_count && i < first + count; i++)
        if (core->buffers[i].owner != owner)
            first = i + 1;
    if (count > MAX_BUFFERS - first)
        core_fault(core, "makes more than %d buffers in one pipe and its pools", MAX_BUFFERS);
    uint32_t added = MAX(first + count, registers->buffer_count) - registers->buffer_count;
    registers->buffer_count += added;
    registers->pooled_count += added;
    for (uint32_t i = first; i < first + count; i++)
        core->buffers[i] =
            (struct pipe_buffer){.owner = owner, .state = is_queued ? BUFFER_IDLE : BUFFER_PLAIN};
    return first + 1;
}

static struct pipe_buffer *record_of(struct core *core, uint32_t id)
{
    if (id == 0 || id > core->registers.buffer_count)
        core_fault(core, "is called for a buffer that no pipe or pool has made");
    return &core->buffers[id - 1];
}

struct belay_buffer belay_pool_place(const struct belay_call *call, uint32_t id, unsigned position,
                                     uint32_t address, uint32_t size)
{
    struct belay_buffer buffer = belay_place_buffer(call, position, address, size);
    struct core *core = core_enter(call);
    struct pipe_buffer *record = record_of(core, id);
    record->memory = memory_at(core, position);
    record->offset = address;
    record->size = buffer.size;
    buffer.id = id;
    return buffer;
}

/* Stored inverted, so that a new record has the tag -1. */
void belay_set_buffer_tag(const struct belay_call *call, uint32_t id, int32_t tag)
{
    record_of(core_enter(call), id)->inverted_tag = ~tag;
}

int32_t belay_buffer_tag(const struct belay_call *call, uint32_t id)
{
    return ~record_of(core_enter(call), id)->inverted_tag;
}
