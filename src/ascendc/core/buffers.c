/* Pipes lay buffers out in a core's memories; queues pass them between a core's units. */
#include <string.h>

#include "ascendc/check/hazards.h"
#include "ascendc/cube/memories.h"

enum {
    HARDWARE_BUFFERS = 64
};

static void *address_in(struct core *core, enum memory memory, uint32_t offset)
{
    return (void *)((uintptr_t)memory_start(core, memory) + offset);
}

/* Hardware checks nothing here: a buffer that lies beyond its memory faults when it is used. */
static struct belay_buffer place(struct core *core, enum memory memory, uint32_t offset,
                                 uint32_t size, uint32_t id)
{
    uint32_t rounded = (uint32_t)MIN(align_up(size, UB_BLOCK), INT32_MAX);
    uint32_t end = (uint32_t)MIN((uint64_t)offset + rounded, INT32_MAX);
    /* A mixed kernel may lay claim to all of UB, if it keeps off the messages at the end. */
    uint32_t room = memory == MEMORY_UB ? align_up(core->ub_size, 1024) : memory_size(core, memory);
    if (end > room)
        core_mistake(core, "brings this kernel's buffers to %u bytes, but %s has only %u", end,
                     memory_name(memory), memory_size(core, memory));
    if (memory == MEMORY_UB)
        core->registers.used_end = MAX(core->registers.used_end, end);
    return (struct belay_buffer){address_in(core, memory, offset), rounded, id};
}

struct belay_buffer belay_place_buffer(const struct belay_call *call, unsigned position,
                                       uint32_t address, uint32_t size)
{
    struct core *core = core_enter(call);
    return place(core, memory_at(core, position), address, size, 0);
}

/* Pipes. */

static void empty_pipe(struct core *core)
{
    struct registers *registers = &core->registers;
    registers->buffer_count = registers->pooled_count = registers->used_end = 0;
    memset(registers->pipe_ends, 0, sizeof registers->pipe_ends);
    memset(registers->queue_buffers, 0, sizeof registers->queue_buffers);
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

static struct belay_buffer add_buffer(struct core *core, enum memory memory, uint32_t size,
                                      bool is_queued)
{
    struct registers *registers = &core->registers;
    if (registers->buffer_count == MAX_BUFFERS)
        core_fault(core, "makes more than %d buffers, and a pipe has room for %d", MAX_BUFFERS,
                   HARDWARE_BUFFERS);
    if (registers->buffer_count - registers->pooled_count == HARDWARE_BUFFERS)
        core_mistake(core, "makes buffer number %d, but a pipe has room for %d",
                     HARDWARE_BUFFERS + 1, HARDWARE_BUFFERS);
    uint32_t id = ++registers->buffer_count;
    uint32_t *end = &registers->pipe_ends[memory];
    struct belay_buffer buffer = place(core, memory, *end, size, id);
    core->buffers[id - 1] = (struct pipe_buffer){.memory = memory,
                                                 .offset = *end,
                                                 .size = buffer.size,
                                                 .state = is_queued ? BUFFER_IDLE : BUFFER_PLAIN};
    *end = (uint32_t)MIN((uint64_t)*end + buffer.size, INT32_MAX);
    return buffer;
}

struct belay_buffer belay_pipe_buffer(const struct belay_call *call, unsigned position,
                                      uint32_t size)
{
    struct core *core = core_enter(call);
    return add_buffer(core, memory_at(core, position), size, false);
}

/* Queues. */

/* The units that fill and drain a queue in the cube's memories. Zeros stand for UB. */
static const struct ends {
    uint8_t producer, consumer;
} cube_ends[BELAY_POSITIONS] = {
    [BELAY_POSITION_A1] = {BELAY_UNIT_MTE2, BELAY_UNIT_MTE1},
    [BELAY_POSITION_B1] = {BELAY_UNIT_MTE2, BELAY_UNIT_MTE1},
    [BELAY_POSITION_C1] = {BELAY_UNIT_MTE2, BELAY_UNIT_ALL}, /* a bias, or scales */
    [BELAY_POSITION_SPM] = {BELAY_UNIT_ALL, BELAY_UNIT_ALL},
    [BELAY_POSITION_TSCM] = {BELAY_UNIT_ALL, BELAY_UNIT_ALL},
    [BELAY_POSITION_A2] = {BELAY_UNIT_MTE1, BELAY_UNIT_M},
    [BELAY_POSITION_B2] = {BELAY_UNIT_MTE1, BELAY_UNIT_M},
    [BELAY_POSITION_C2] = {BELAY_UNIT_MTE1, BELAY_UNIT_M},
    [BELAY_POSITION_CO1] = {BELAY_UNIT_M, BELAY_UNIT_FIX},
    [BELAY_POSITION_C2PIPE2GM] = {BELAY_UNIT_FIX, BELAY_UNIT_FIX},
};

static struct ends cube_ends_of(const struct belay_queue *queue)
{
    struct ends ends = cube_ends[belay_queue_position(queue->from, queue->to) % BELAY_POSITIONS];
    if (ends.producer && queue->from == BELAY_POSITION_GM)
        ends.producer = BELAY_UNIT_MTE2;
    if (queue->from == BELAY_POSITION_CO1 && ends.producer == BELAY_UNIT_MTE2)
        ends.producer = BELAY_UNIT_FIX;
    if (ends.consumer == BELAY_UNIT_MTE1 && queue->to == BELAY_POSITION_GM)
        ends.consumer = BELAY_UNIT_MTE3;
    return ends;
}

/* The unit that fills a queue's buffers. A queue within VECCALC is taken to order everything. */
static unsigned producer(const struct belay_queue *queue)
{
    if (cube_ends_of(queue).producer)
        return cube_ends_of(queue).producer;
    if (queue->from == BELAY_POSITION_GM || queue->from == BELAY_POSITION_VECIN)
        return BELAY_UNIT_MTE2;
    return queue->to == BELAY_POSITION_GM ? BELAY_UNIT_V : BELAY_UNIT_ALL;
}

static unsigned consumer(const struct belay_queue *queue)
{
    if (cube_ends_of(queue).consumer)
        return cube_ends_of(queue).consumer;
    if (queue->to == BELAY_POSITION_GM || queue->to == BELAY_POSITION_VECOUT)
        return BELAY_UNIT_MTE3;
    return queue->from == BELAY_POSITION_GM ? BELAY_UNIT_V : BELAY_UNIT_ALL;
}

void belay_queue_init(const struct belay_call *call, struct belay_queue *queue, uint8_t buffers,
                      uint32_t size)
{
    struct core *core = core_enter(call);
    unsigned position = belay_queue_position(queue->from, queue->to);
    enum memory memory = memory_at(core, position);
    *queue = (struct belay_queue){
        .from = queue->from,
        .to = queue->to,
        .depth = queue->depth,
        .buffer_count = buffers,
        .first_id = core->registers.buffer_count + 1,
    };
    for (unsigned i = 0; i < buffers; i++)
        add_buffer(core, memory, size, true);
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
    return (struct belay_buffer){address_in(core, buffer->memory, buffer->offset), buffer->size,
                                 id};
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

bool buffer_is_freed(const struct core *core, enum memory memory, uint32_t offset)
{
    for (uint32_t i = 0; i < core->registers.buffer_count; i++)
        if (core->buffers[i].memory == memory &&
            offset - core->buffers[i].offset < core->buffers[i].size)
            return core->buffers[i].state == BUFFER_FREED;
    return false;
}
