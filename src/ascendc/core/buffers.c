/* Pipes lay buffers out in UB; queues pass them between a core's units. */
#include "ascendc/check/hazards.h"
#include "ascendc/core/core.h"

enum {
    HARDWARE_BUFFERS = 64
};

static void require_vector_position(struct core *core, unsigned position)
{
    if (position < BELAY_POSITION_VECIN || position > BELAY_POSITION_VECCALC)
        core_fault(core, "asks for memory of the cube unit, which Belay does not run yet; only "
                         "VECIN, VECOUT and VECCALC are available");
}

/* Hardware checks nothing here: a buffer that lies beyond UB faults when it is used. */
static struct belay_buffer place(struct core *core, uint32_t offset, uint32_t size, uint32_t id)
{
    uint32_t rounded = (uint32_t)MIN(align_up(size, UB_BLOCK), INT32_MAX);
    uint32_t end = (uint32_t)MIN((uint64_t)offset + rounded, INT32_MAX);
    if (end > core->ub_size)
        core_mistake(core, "brings this kernel's buffers to %u bytes, but UB has only %u", end,
                     core->ub_size);
    core->registers.used_end = MAX(core->registers.used_end, end);
    return (struct belay_buffer){(void *)((uintptr_t)core->ub + offset), rounded, id};
}

struct belay_buffer belay_place_buffer(const struct belay_call *call, unsigned position,
                                       uint32_t address, uint32_t size)
{
    struct core *core = core_enter(call);
    require_vector_position(core, position);
    return place(core, address, size, 0);
}

/* Pipes. */

static void empty_pipe(struct core *core)
{
    struct registers *registers = &core->registers;
    registers->pipe_end = registers->buffer_count = registers->used_end = 0;
    for (size_t i = 0; i < countof(registers->queue_buffers); i++)
        registers->queue_buffers[i] = 0;
}

void belay_pipe_open(const struct belay_call *call, void *pipe)
{
    struct core *core = core_enter(call);
    if (core->registers.pipe && core->registers.pipe != pipe)
        core_fault(core, "makes a second TPipe while the first is alive, and both would hand out "
                         "the same UB; pass the first by pointer, or Destroy it");
    core->registers.pipe = pipe;
    belay_pipe_reset(call);
}

void belay_pipe_reset(const struct belay_call *call)
{
    struct core *core = core_enter(call);
    empty_pipe(core);
    hazards_barrier(core, BELAY_UNIT_ALL);
    belay_set_mode(call, BELAY_MODE_RESET, 0, 0);
}

void belay_pipe_drop(const struct belay_call *call, void *pipe)
{
    struct core *core = core_enter(call);
    if (core->registers.pipe == pipe) {
        core->registers.pipe = NULL;
        empty_pipe(core);
    }
}

void belay_pipe_close(void *pipe)
{
    static const struct belay_call call = {.name = "~TPipe", .file = "?"};
    struct core *core = core_enter(&call);
    if (core->registers.pipe == pipe)
        hazards_barrier(core, BELAY_UNIT_ALL);
    belay_pipe_drop(&call, pipe);
}

void *belay_current_pipe(const struct belay_call *call)
{
    struct core *core = core_enter(call);
    if (!core->registers.pipe)
        core_fault(core, "is called while no TPipe is alive");
    return core->registers.pipe;
}

static struct belay_buffer add_buffer(struct core *core, uint32_t size, bool is_queued)
{
    struct registers *registers = &core->registers;
    if (registers->buffer_count == MAX_BUFFERS)
        core_fault(core, "makes more than %d buffers, and a pipe has room for %d", MAX_BUFFERS,
                   HARDWARE_BUFFERS);
    if (registers->buffer_count == HARDWARE_BUFFERS)
        core_mistake(core, "makes buffer number %d, but a pipe has room for %d",
                     HARDWARE_BUFFERS + 1, HARDWARE_BUFFERS);
    uint32_t id = ++registers->buffer_count;
    struct belay_buffer buffer = place(core, registers->pipe_end, size, id);
    core->buffers[id - 1] = (struct pipe_buffer){.offset = registers->pipe_end,
                                                 .size = buffer.size,
                                                 .state = is_queued ? BUFFER_IDLE : BUFFER_PLAIN};
    registers->pipe_end = (uint32_t)MIN((uint64_t)registers->pipe_end + buffer.size, INT32_MAX);
    return buffer;
}

struct belay_buffer belay_pipe_buffer(const struct belay_call *call, unsigned position,
                                      uint32_t size)
{
    struct core *core = core_enter(call);
    require_vector_position(core, position);
    return add_buffer(core, size, false);
}

/* Queues. */

/* The unit that fills a queue's buffers. A queue within VECCALC is taken to order everything. */
static unsigned producer(const struct belay_queue *queue)
{
    if (queue->from == BELAY_POSITION_GM || queue->from == BELAY_POSITION_VECIN)
        return BELAY_UNIT_MTE2;
    return queue->to == BELAY_POSITION_GM ? BELAY_UNIT_V : BELAY_UNIT_ALL;
}

static unsigned consumer(const struct belay_queue *queue)
{
    if (queue->to == BELAY_POSITION_GM || queue->to == BELAY_POSITION_VECOUT)
        return BELAY_UNIT_MTE3;
    return queue->from == BELAY_POSITION_GM ? BELAY_UNIT_V : BELAY_UNIT_ALL;
}

void belay_queue_init(const struct belay_call *call, struct belay_queue *queue, uint8_t buffers,
                      uint32_t size)
{
    struct core *core = core_enter(call);
    unsigned position = queue->from == BELAY_POSITION_GM ? queue->to : queue->from;
    require_vector_position(core, position);
    *queue = (struct belay_queue){
        .from = queue->from,
        .to = queue->to,
        .depth = queue->depth,
        .buffer_count = buffers,
        .first_id = core->registers.buffer_count + 1,
    };
    for (unsigned i = 0; i < buffers; i++)
        add_buffer(core, size, true);
    unsigned limit = core_arch(core) == 1001 ? 4 : 8;
    unsigned total = core->registers.queue_buffers[position] += buffers;
    if (total > limit)
        core_mistake(core,
                     "brings the queue buffers at this position to %u, but each needs one of "
                     "the core's %u events; use a TBuf for some",
                     total, limit);
}

static struct pipe_buffer *buffer_of(struct core *core, uint32_t id)
{
    if (id == 0 || id > core->registers.buffer_count)
        core_fault(core, "uses a buffer that the pipe does not have: it did not come from "
                         "AllocTensor, or the pipe has since been reset");
    return &core->buffers[id - 1];
}

static struct belay_buffer take(struct core *core, uint32_t id, unsigned unit)
{
    struct pipe_buffer *buffer = buffer_of(core, id);
    if (buffer->state != BUFFER_PLAIN)
        buffer->state = BUFFER_HELD;
    hazards_acquire(core, unit, &buffer->handed_over);
    return (struct belay_buffer){(void *)((uintptr_t)core->ub + buffer->offset), buffer->size, id};
}

static bool is_idle(const struct pipe_buffer *buffer)
{
    return buffer->state == BUFFER_IDLE || buffer->state == BUFFER_FREED;
}

/* Buffers take turns, which is what lets hardware fill one while it works on another. */
static uint32_t find_idle(struct core *core, const struct belay_queue *queue)
{
    for (unsigned i = 0; i < queue->buffer_count; i++) {
        uint32_t id = queue->first_id + (queue->next_buffer + i) % queue->buffer_count;
        if (is_idle(buffer_of(core, id)))
            return id;
    }
    return 0;
}

bool belay_queue_has_idle(const struct belay_call *call, const struct belay_queue *queue)
{
    return find_idle(core_enter(call), queue);
}

struct belay_buffer belay_queue_alloc(const struct belay_call *call, struct belay_queue *queue)
{
    struct core *core = core_enter(call);
    if (!queue->buffer_count)
        core_fault(core, "is called on a queue with no buffers; call InitBuffer first");
    uint32_t id = find_idle(core, queue);
    if (!id)
        core_fault(core, "finds none of the queue's %u buffers free; a FreeTensor is missing",
                   queue->buffer_count);
    queue->next_buffer = (uint8_t)(id - queue->first_id + 1);
    return take(core, id, producer(queue));
}

bool belay_queue_push(const struct belay_call *call, struct belay_queue *queue, uint32_t id)
{
    struct core *core = core_enter(call);
    struct pipe_buffer *buffer = buffer_of(core, id);
    if (queue->length == queue->depth) {
        queue->refused = true;
        return false;
    }
    if (buffer->state != BUFFER_PLAIN)
        buffer->state = BUFFER_QUEUED;
    hazards_release(core, producer(queue), &buffer->handed_over);
    queue->ids[(queue->head + queue->length++) % BELAY_QUEUE_CAPACITY] = (uint16_t)id;
    return true;
}

struct belay_buffer belay_queue_pop(const struct belay_call *call, struct belay_queue *queue)
{
    struct core *core = core_enter(call);
    if (!queue->length)
        core_fault(core, "finds the queue empty; %s",
                   queue->refused
                       ? "an earlier EnQue returned false, because the queue's depth was "
                         "too small"
                       : "an EnQue is missing");
    uint32_t id = queue->ids[queue->head];
    queue->head = (queue->head + 1) % BELAY_QUEUE_CAPACITY;
    queue->length--;
    return take(core, id, consumer(queue));
}

void belay_queue_free(const struct belay_call *call, struct belay_queue *queue, uint32_t id)
{
    struct core *core = core_enter(call);
    struct pipe_buffer *buffer = buffer_of(core, id);
    if (is_idle(buffer))
        core_mistake(core, "frees a tensor that is already free");
    if (buffer->state != BUFFER_PLAIN)
        buffer->state = BUFFER_FREED;
    hazards_release(core, consumer(queue), &buffer->handed_over);
}

bool buffer_is_freed(const struct core *core, uint32_t offset)
{
    for (uint32_t i = 0; i < core->registers.buffer_count; i++)
        if (offset - core->buffers[i].offset < core->buffers[i].size)
            return core->buffers[i].state == BUFFER_FREED;
    return false;
}
