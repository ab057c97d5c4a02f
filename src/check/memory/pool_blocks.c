/*
 * Declarations are steps of the host, while accesses are heard of as tasks run. So a declaration
 * binds only the accesses that follow it; one that was asked for earlier meets the release in the
 * shadow instead.
 */
#include "check/memory/pool_blocks.h"

#include <search.h>
#include <stdlib.h>

#include "check/own_heap.h"
#include "check/report/explain.h"
#include "check/report/finding.h"

struct pool_block {
    struct extent extent; /* first, since it is the search key */
    struct origin *declaration;
    struct origin *release; /* NULL while it is in use */
};

/* The point of a stream from which a block is free. */
struct release_task {
    struct task task;
    const void *address;
    uint64_t serial; /* of the allocation */
    struct extent extent;
    struct origin *release;
};

static struct pool_block *find(const struct allocation *allocation, struct extent extent)
{
    struct pool_block **found = tfind(&extent, &allocation->pool_blocks, extent_compare);
    return found ? *found : NULL;
}

static void pool_block_destroy(void *record)
{
    struct pool_block *pool_block = record;
    origin_release(pool_block->declaration);
    origin_release(pool_block->release);
    free(pool_block);
}

static void remove_pool_block(struct allocation *allocation, struct pool_block *pool_block)
{
    tdelete(pool_block, &allocation->pool_blocks, extent_compare);
    pool_block_destroy(pool_block);
}

void pool_blocks_clear(struct allocation *allocation)
{
    tdestroy(allocation->pool_blocks, pool_block_destroy);
    allocation->pool_blocks = NULL;
}

void pool_blocks_check(const struct allocation *allocation, struct extent extent,
                       const struct touch *touch)
{
    const struct pool_block *pool_block =
        find(allocation, (struct extent){extent.begin, extent.begin + 1});
    if (!pool_block || !origin_follows(touch->origin, pool_block->declaration))
        return;
    if (pool_block->release && origin_follows(touch->origin, pool_block->release))
        explain_conflict(allocation, extent,
                         &(struct touch){pool_block->release, .kind = TOUCH_RELEASE}, touch);
    else if (extent.end > pool_block->extent.end)
        explain_pool_overrun(allocation, extent, pool_block->extent, touch,
                             pool_block->declaration);
}

static struct allocation *locate(const void *address, size_t size, struct extent *extent)
{
    struct allocation *allocation = allocation_find(&address);
    if (!allocation || !allocation_is_live(allocation))
        return NULL;
    extent->begin = (size_t)((const char *)address - allocation->base);
    extent->end = extent->begin + MIN(size, allocation->shadow.size - extent->begin);
    return allocation;
}

void pool_block_declare(const void *address, size_t size)
{
    check_lock();
    struct extent extent;
    struct allocation *allocation = size ? locate(address, size, &extent) : NULL;
    if (allocation) {
        for (struct pool_block *old; (old = find(allocation, extent));)
            remove_pool_block(allocation, old);
        struct pool_block *pool_block = own_heap_new(struct pool_block);
        *pool_block = (struct pool_block){extent, origin_current(), NULL};
        while (!tsearch(pool_block, &allocation->pool_blocks, extent_compare))
            own_heap_give_up();
    } else if (size) {
        explain_relay(FINDING_MISUSE, NULL, "a pool declares a block in no live allocation");
    }
    check_unlock();
}

static struct pool_block *mark_released(const void *address, struct allocation **allocation)
{
    struct extent start;
    *allocation = locate(address, 1, &start);
    struct pool_block *pool_block = *allocation ? find(*allocation, start) : NULL;
    if (!pool_block || pool_block->extent.begin != start.begin || pool_block->release) {
        explain_relay(FINDING_MISUSE, NULL,
                      "a pool releases a block that it has not declared, or has released already");
        return NULL;
    }
    pool_block->release = origin_current();
    return pool_block;
}

void pool_block_release(const void *address)
{
    check_lock();
    struct allocation *allocation;
    struct pool_block *pool_block = mark_released(address, &allocation);
    if (pool_block)
        allocation_check_release(allocation, pool_block->extent, pool_block->release,
                                 pool_block->release);
    check_unlock();
}

static aclError run_release(struct task *task, struct stream *stream)
{
    (void)stream;
    const struct release_task *self = container_of(task, struct release_task, task);
    const void *address = self->address;
    check_lock();
    struct allocation *allocation = allocation_find(&address);
    if (allocation && allocation->serial == self->serial && allocation_is_live(allocation)) {
        struct origin *position = origin_current();
        allocation_check_release(allocation, self->extent, self->release, position);
        origin_release(position);
    }
    check_unlock();
    return ACL_SUCCESS;
}

static void drop_release(struct task *task)
{
    check_lock();
    origin_release(container_of(task, struct release_task, task)->release);
    check_unlock();
}

static const struct task_type release_type = {.name = "NOP",
                                              .size = sizeof(struct release_task),
                                              .run = run_release,
                                              .release = drop_release};

aclError pool_block_release_on(const void *address, struct stream *stream)
{
    struct release_task task = {.task = {.type = &release_type, .quick = true}, .address = address};
    check_lock();
    struct allocation *allocation;
    struct pool_block *pool_block = mark_released(address, &allocation);
    if (pool_block && stream->mode != STREAM_QUEUES) {
        /* A graph goes on using what was released while it was captured. */
        remove_pool_block(allocation, pool_block);
    } else if (pool_block && stream->context == context_peek()) {
        task.serial = allocation->serial;
        task.extent = pool_block->extent;
        task.release = origin_retain(pool_block->release);
    }
    check_unlock();
    return task.release ? stream_submit(stream, &task.task, NULL, 0) : ACL_SUCCESS;
}
