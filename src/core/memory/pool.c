#include "core/memory/pool.h"

#include "core/memory/heap.h"
#include "core/memory/release.h"
#include "core/process/error.h"

enum {
    RESERVED = ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_CURRENT,
    RESERVED_PEAK = ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_HIGH,
    USED = ACL_RT_MEM_POOL_ATTR_USED_MEM_CURRENT,
    USED_PEAK = ACL_RT_MEM_POOL_ATTR_USED_MEM_HIGH,
};

struct pool {
    struct object object;
    int device;
    size_t limit;
    struct list link;
    uint64_t attributes[USED_PEAK + 1]; /* by aclrtMemPoolAttr */
};

struct free_task {
    struct task task;
    struct region *block;
    uint64_t serial;
};

/* Guards the list, all attributes, and the reference to its pool that a block's span owns. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list pools = LIST_INIT(pools);

const struct object_type pool_type = {.name = "memory pool"};

aclError pool_create(int device, size_t limit, aclrtMemPool *out)
{
    struct pool *pool = object_create(&pool_type, sizeof *pool);
    if (!pool)
        return fail_no_memory();
    pool->device = device;
    pool->limit = limit;
    *out = pool->object.handle;
    pthread_mutex_lock(&lock);
    list_append(&pools, &pool->link);
    pthread_mutex_unlock(&lock);
    return ACL_SUCCESS;
}

static aclError destroy_locked(struct pool *pool)
{
    list_remove(&pool->link);
    return object_retire(&pool->object);
}

aclError pool_destroy(struct pool *pool)
{
    pthread_mutex_lock(&lock);
    aclError err = destroy_locked(pool);
    pthread_mutex_unlock(&lock);
    return err;
}

void pools_release_device(int device)
{
    pthread_mutex_lock(&lock);
    list_for_each (struct pool, pool, &pools, link)
        if (pool->device == device)
            destroy_locked(pool);
    pthread_mutex_unlock(&lock);
}

static aclError allocate_locked(struct pool *pool, size_t size, void **out)
{
    uint64_t *counters = pool->attributes;
    if (size > pool->limit - counters[RESERVED])
        return fail(ACL_ERROR_RT_INTERNAL_ERROR,
                    "the pool of %zu bytes has no room for %zu more: %zu are in use, and %zu were "
                    "freed but are not handed out again until aclrtMemPoolTrimTo",
                    pool->limit, size, (size_t)counters[USED],
                    (size_t)(counters[RESERVED] - counters[USED]));
    struct region_spec spec = {.kind = REGION_DEVICE,
                               .device = pool->device,
                               .flags = REGION_POOLED | REGION_HUGE_PAGES,
                               .requested = size,
                               .size = align_up(size, GRANULE)};
    struct region *block;
    if (heap_allocate(&spec, &block))
        return ACL_ERROR_RT_INTERNAL_ERROR;

    object_retain(&pool->object);
    block->span->owner = pool;
    counters[USED] += spec.size;
    counters[RESERVED] += spec.size;
    counters[USED_PEAK] = MAX(counters[USED_PEAK], counters[USED]);
    counters[RESERVED_PEAK] = MAX(counters[RESERVED_PEAK], counters[RESERVED]);
    *out = block->base;
    return ACL_SUCCESS;
}

aclError pool_allocate(struct pool *pool, size_t size, void **out)
{
    pthread_mutex_lock(&lock);
    aclError err = allocate_locked(pool, size, out);
    pthread_mutex_unlock(&lock);
    return err;
}

/* As in the vendor's runtime, what a stream frees stays reserved until the pool is trimmed. */
static void give_back_locked(struct region *block, bool stays_reserved)
{
    struct pool *pool = block->span->owner;
    if (!pool)
        return;
    block->span->owner = NULL;
    pool->attributes[USED] -= block->size;
    if (!stays_reserved)
        pool->attributes[RESERVED] -= block->size;
    object_release(&pool->object);
}

void pool_forget_block(struct region *block)
{
    pthread_mutex_lock(&lock);
    give_back_locked(block, false);
    pthread_mutex_unlock(&lock);
}

/* Also when the task is dropped, or when the model that stores it is destroyed. */
static void free_block(struct task *task)
{
    const struct free_task *queued = container_of(task, struct free_task, task);
    if (queued->block->serial != queued->serial || !queued->block->live)
        return;
    queued->block->freed_site = task->site;
    block_free(queued->block);
}

static aclError run_free(struct task *task, struct stream *stream)
{
    /* A model may run again, and then needs the block again. */
    if (stream->mode != STREAM_STORES)
        free_block(task);
    return ACL_SUCCESS;
}

aclError pool_queue_free(struct region *block, struct stream *stream)
{
    static const struct task_type type = {.name = "MEM_POOL_FREE",
                                          .size = sizeof(struct free_task),
                                          .run = run_free,
                                          .release = free_block};
    struct region_text text;
    struct free_task task = {{.type = &type, .quick = true}, block, block->serial};
    pthread_mutex_lock(&lock);
    unsigned flags = atomic_fetch_or(&block->flags, REGION_FREE_QUEUED);
    if (flags & REGION_POOLED && block->live)
        give_back_locked(block, true);
    pthread_mutex_unlock(&lock);
    if (flags & REGION_FREE_QUEUED)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s has been freed already",
                    region_describe(block->base, &text));
    return stream_submit(stream, &task.task, NULL, 0);
}

aclError pool_trim(struct pool *pool, size_t bytes_to_keep)
{
    if (bytes_to_keep > pool->limit)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR, "cannot keep %zu bytes in a pool of %zu",
                    bytes_to_keep, pool->limit);
    pthread_mutex_lock(&lock);
    uint64_t *counters = pool->attributes;
    uint64_t kept = MAX(align_up(bytes_to_keep, GRANULE), counters[USED]);
    counters[RESERVED] = MIN(counters[RESERVED], kept);
    pthread_mutex_unlock(&lock);
    return ACL_SUCCESS;
}

uint64_t pool_get(struct pool *pool, aclrtMemPoolAttr attribute)
{
    pthread_mutex_lock(&lock);
    uint64_t value = pool->attributes[attribute];
    pthread_mutex_unlock(&lock);
    return value;
}

void pool_set(struct pool *pool, aclrtMemPoolAttr attribute, uint64_t value)
{
    pthread_mutex_lock(&lock);
    pool->attributes[attribute] = value;
    pthread_mutex_unlock(&lock);
}
