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

struct carving {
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

static struct carving *find(const struct allocation *allocation, struct extent extent)
{
    struct carving **found = tfind(&extent, &allocation->carvings, extent_compare);
    return found ? *found : NULL;
}

static void carving_destroy(void *record)
{
    struct carving *carving = record;
    origin_release(carving->declaration);
    origin_release(carving->release);
    free(carving);
}

static void remove_carving(struct allocation *allocation, struct carving *carving)
{
    tdelete(carving, &allocation->carvings, extent_compare);
    carving_destroy(carving);
}

void carvings_clear(struct allocation *allocation)
{
    tdestroy(allocation->carvings, carving_destroy);
    allocation->carvings = NULL;
}

void carvings_check(const struct allocation *allocation, struct extent extent,
                    const struct touch *touch)
{
    const struct carving *carving =
        find(allocation, (struct extent){extent.begin, extent.begin + 1});
    if (!carving || !origin_follows(touch->origin, carving->declaration))
        return;
    if (carving->release && origin_follows(touch->origin, carving->release))
        verdict_conflict(allocation, extent,
                         &(struct touch){carving->release, .kind = TOUCH_RELEASE}, touch);
    else if (extent.end > carving->extent.end)
        verdict_pool_overrun(allocation, extent, carving->extent, touch, carving->declaration);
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

void carving_declare(const void *address, size_t size)
{
    check_lock();
    struct extent extent;
    struct allocation *allocation = size ? locate(address, size, &extent) : NULL;
    if (allocation) {
        for (struct carving *old; (old = find(allocation, extent));)
            remove_carving(allocation, old);
        struct carving *carving = own_heap_new(struct carving);
        *carving = (struct carving){extent, origin_current(), NULL};
        while (!tsearch(carving, &allocation->carvings, extent_compare))
            own_heap_give_up();
    } else if (size) {
        verdict_relay(FINDING_MISUSE, NULL, "a pool declares a block in no live allocation");
    }
    check_unlock();
}

static struct carving *mark_released(const void *address, struct allocation **allocation)
{
    struct extent start;
    *allocation = locate(address, 1, &start);
    struct carving *carving = *allocation ? find(*allocation, start) : NULL;
    if (!carving || carving->extent.begin != start.begin || carving->release) {
        verdict_relay(FINDING_MISUSE, NULL,
                      "a pool releases a block that it has not declared, or has released already");
        return NULL;
    }
    carving->release = origin_current();
    return carving;
}

void carving_release(const void *address)
{
    check_lock();
    struct allocation *allocation;
    struct carving *carving = mark_released(address, &allocation);
    if (carving)
        allocation_check_release(allocation, carving->extent, carving->release, carving->release);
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

aclError carving_release_on(const void *address, struct stream *stream)
{
    struct release_task task = {.task = {.type = &release_type, .quick = true}, .address = address};
    check_lock();
    struct allocation *allocation;
    struct carving *carving = mark_released(address, &allocation);
    if (carving && stream->mode != STREAM_QUEUES) {
        /* A graph goes on using what was released while it was captured. */
        remove_carving(allocation, carving);
    } else if (carving && stream->context == context_peek()) {
        task.serial = allocation->serial;
        task.extent = carving->extent;
        task.release = origin_retain(carving->release);
    }
    check_unlock();
    return task.release ? stream_submit(stream, &task.task, NULL, 0) : ACL_SUCCESS;
}
