/*
 * The host may be thousands of tasks ahead of the device, and reuses blocks meanwhile. So those
 * that were replaced last are kept, and an access is judged by the blocks of its own time.
 */
#include "check/frameworks/tensors.h"

#include <search.h>
#include <stdlib.h>

#include "check/frameworks/torch_npu.h"
#include "check/own_heap.h"
#include "check/report/explain.h"
#include "core/stream/context.h"

enum {
    MAX_REPLACED = 1 << 14,
    MAX_HELD_READS = 1 << 8,
};

static void *blocks; /* a search tree; a freed block stays until its bytes are handed out again */
static struct tensor_block *replaced; /* a ring, in order of replacement */
static uint64_t replaced_count;

/* A read that comes before a write on another stream is first seen as one of unwritten bytes. */
static struct held_read {
    struct touch touch;
    struct tensor_block block;
    struct extent gap; /* in the block */
} *held_reads;
static uint64_t held_count;

static struct extent extent_at(const void *address, size_t size)
{
    return (struct extent){(uintptr_t)address, (uintptr_t)address + size};
}

static struct tensor_block *find(struct extent addresses)
{
    struct tensor_block **found = tfind(&addresses, &blocks, extent_compare);
    return found ? *found : NULL;
}

static void insert(struct tensor_block model, size_t begin, size_t end)
{
    if (begin >= end)
        return;
    struct tensor_block *block = own_heap_resize(NULL, sizeof(*block));
    *block = model;
    block->addresses = (struct extent){begin, end};
    block->placed = host.stamp;
    while (!tsearch(block, &blocks, extent_compare))
        own_heap_give_up();
}

/* Returns whether any of the bytes were a graph's own. */
static bool vacate(struct extent addresses)
{
    bool was_graphs_own = false;
    for (struct tensor_block *old; (old = find(addresses)); free(old)) {
        was_graphs_own |= old->is_graphs_own;
        old->replaced = host.stamp;
        replaced[replaced_count++ % MAX_REPLACED] = *old;
        tdelete(old, &blocks, extent_compare);
        insert(*old, old->addresses.begin, addresses.begin);
        insert(*old, addresses.end, old->addresses.end);
    }
    return was_graphs_own;
}

static struct host_step now(void)
{
    host.stamp.time++;
    return (struct host_step){host.stamp, stack_of_call_in_brief()};
}

void tensors_note_made(const void *address, size_t size)
{
    const struct context *context = context_peek();
    struct extent addresses = extent_at(address, size);
    if (addresses.begin >= addresses.end)
        return;
    check_lock();
    torch_npu_note_tensor();
    if (!replaced) {
        replaced = own_heap_zeroed(MAX_REPLACED * sizeof(*replaced));
        held_reads = own_heap_zeroed(MAX_HELD_READS * sizeof(*held_reads));
    }
    struct tensor_block block = {.made = now()};
    block.is_graphs_own = vacate(addresses) || (context && context->open_captures);
    insert(block, addresses.begin, addresses.end);
    check_unlock();
}

void tensors_note_freed(const void *address)
{
    check_lock();
    struct tensor_block *block = find(extent_at(address, 1));
    if (block && !block->freed.stack)
        block->freed = now();
    check_unlock();
}

void tensors_forget(const void *address, size_t size)
{
    host.stamp.time += blocks != NULL;
    vacate(extent_at(address, size));
}

const struct tensor_block *tensors_find(const void *address, const struct origin *origin)
{
    const struct tensor_block *block = find(extent_at(address, 1));
    if (block && origin_knows(origin, block->placed))
        return block;

    uint64_t first = replaced_count - MIN(replaced_count, MAX_REPLACED);
    for (uint64_t end = replaced_count; first < end;) {
        uint64_t middle = (first + end) / 2;
        if (origin_knows(origin, replaced[middle % MAX_REPLACED].replaced))
            first = middle + 1;
        else
            end = middle;
    }
    for (; first < replaced_count; first++) {
        block = &replaced[first % MAX_REPLACED];
        if (block->addresses.begin <= (uintptr_t)address &&
            (uintptr_t)address < block->addresses.end)
            return origin_knows(origin, block->placed) ? block : NULL;
    }
    return NULL;
}

static bool was_freed_before(const struct tensor_block *block, const struct origin *origin)
{
    return block->freed.stack && origin_knows(origin, block->freed.stamp);
}

/* Whether the tensor that a graph's task was captured with is still there at this launch. */
static bool check_replay(const void *address, const struct tensor_block *block,
                         const struct touch *touch)
{
    const struct origin capture = {.stamp.slot = UINT32_MAX, .clock = touch->origin->stored_after};
    if (!capture.clock)
        return false;
    if (origin_knows(&capture, block->made.stamp) && !was_freed_before(block, touch->origin))
        return true;
    explain_replay_on_freed_tensor(touch, tensors_find(address, &capture));
    return false;
}

const struct tensor_block *tensors_check(const void *address, size_t span,
                                         const struct touch *touch)
{
    const struct tensor_block *block = blocks ? tensors_find(address, touch->origin) : NULL;
    if (!block || (touch->origin->is_stored &&
                   (block->is_graphs_own || !check_replay(address, block, touch))))
        return NULL;
    /* torch_npu frees a workspace, and some operands, just before the launch that uses them. */
    if (was_freed_before(block, touch->origin))
        return NULL;
    if ((uintptr_t)address + span > block->addresses.end)
        explain_tensor_overrun(touch, block, (uintptr_t)address + span - block->addresses.end);
    return block;
}

static void report_held(struct held_read *read)
{
    if (read->touch.origin && !read->touch.origin->has_raced)
        explain_unwritten_tensor(&read->touch, &read->block, read->gap);
    origin_release(read->touch.origin);
    read->touch.origin = NULL;
}

void tensors_note_unwritten(const struct tensor_block *block, const struct allocation *allocation,
                            struct extent gap, const struct touch *read)
{
    /* Each row of a strided read comes here. */
    if (held_count && held_reads[(held_count - 1) % MAX_HELD_READS].touch.origin == read->origin)
        return;
    struct held_read *place = &held_reads[held_count++ % MAX_HELD_READS];
    report_held(place);
    size_t shift = (uintptr_t)allocation->base - block->addresses.begin;
    *place = (struct held_read){*read, *block, {gap.begin + shift, gap.end + shift}};
    origin_retain(read->origin);
}

void tensors_report_unwritten(void)
{
    for (uint64_t i = held_count - MIN(held_count, MAX_HELD_READS); i < held_count; i++)
        report_held(&held_reads[i % MAX_HELD_READS]);
}
