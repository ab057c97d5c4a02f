/* Stream-ordered memory pools. */
#include "core/memory/pool.h"

#include <string.h>

#include "core/memory/address_map.h"
#include "core/memory/release.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

static aclError pool_lookup(aclrtMemPool handle, aclError if_stale, struct pool **out)
{
    if (!handle)
        return fail(ACL_ERROR_INVALID_PARAM, "memPool is NULL");
    aclError err = runtime_require(FEATURE_MEMORY_POOLS);
    if (err)
        return err;
    *out = object_find(&pool_type, handle);
    return *out ? ACL_SUCCESS : object_refuse(&pool_type, handle, if_stale);
}

aclError aclrtMemPoolCreate(aclrtMemPool *memPool, const aclrtMemPoolProps *poolProps)
{
    static const unsigned char zeros[sizeof poolProps->reserved];
    if (!memPool)
        return fail_null(memPool);
    if (!poolProps)
        return fail_null(poolProps);
    if (poolProps->allocType != ACL_MEM_ALLOCATION_TYPE_PINNED ||
        poolProps->location.type != ACL_MEM_LOCATION_TYPE_DEVICE ||
        memcmp(poolProps->reserved, zeros, sizeof zeros) != 0)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "allocType must be PINNED, the location a DEVICE, and the reserved bytes 0");
    struct device *device;
    aclError err = runtime_require(FEATURE_MEMORY_POOLS);
    if (err || (err = context_require()) || (err = device_lookup(poolProps->location.id, &device)))
        return err;
    size_t size = poolProps->maxSize ? poolProps->maxSize : runtime.device_memory;
    if (size > runtime.device_memory)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "maxSize (%zu) is more than the device's %zu bytes; --memory changes those",
                    size, (size_t)runtime.device_memory);
    return pool_create(device->id, align_up(size, GRANULE), memPool);
}

aclError aclrtMemPoolDestroy(const aclrtMemPool memPool)
{
    struct pool *pool;
    aclError err = pool_lookup(memPool, ACL_ERROR_RT_INTERNAL_ERROR, &pool);
    return err ? err : pool_destroy(pool);
}

aclError aclrtMemPoolTrimTo(aclrtMemPool memPool, size_t minBytesToKeep)
{
    struct pool *pool;
    aclError err = pool_lookup(memPool, ACL_ERROR_RT_INTERNAL_ERROR, &pool);
    return err ? err : pool_trim(pool, minBytesToKeep);
}

aclError aclrtMemPoolMallocAsync(void **ptr, size_t size, aclrtMemPool memPool, aclrtStream stream)
{
    if (!ptr)
        return fail_null(ptr);
    if (!stream)
        return fail_null(stream);
    if (size == 0 && memPool)
        return ACL_SUCCESS;
    struct pool *pool;
    struct stream *target;
    aclError err = pool_lookup(memPool, ACL_ERROR_RT_INTERNAL_ERROR, &pool);
    if (err || (err = stream_lookup(stream, &target)) || (err = stream_check_current(target)))
        return err;
    return pool_allocate(pool, size, ptr);
}

aclError aclrtMemPoolFreeAsync(void *ptr, aclrtStream stream)
{
    if (!ptr)
        return fail_null(ptr);
    if (!stream)
        return fail(ACL_ERROR_RT_INTERNAL_ERROR, "stream is NULL; this call has no default stream");
    struct stream *target;
    aclError err = runtime_require(FEATURE_MEMORY_POOLS);
    if (err || (err = stream_lookup(stream, &target)) || (err = stream_check_current(target)))
        return err;
    struct region_text text;
    struct region *block = region_find_live(ptr);
    if (!block || block->base != ptr || block->kind != REGION_DEVICE || !region_is_block(block) ||
        block->flags & REGION_INTERNAL)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s is not the start of a live device block",
                    region_describe(ptr, &text));
    return pool_queue_free(block, target);
}

static aclError attribute_lookup(aclrtMemPool handle, aclrtMemPoolAttr attr, const void *value,
                                 struct pool **pool)
{
    aclError err = pool_lookup(handle, ACL_ERROR_RT_PARAM_INVALID, pool);
    if (err)
        return err;
    if (!value)
        return fail_null_rt(value);
    if (attr < ACL_RT_MEM_POOL_REUSE_FOLLOW_EVENT_DEPENDENCIES ||
        attr > ACL_RT_MEM_POOL_ATTR_USED_MEM_HIGH)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "attr %d is no aclrtMemPoolAttr", attr);
    return ACL_SUCCESS;
}

/* Both hosts are little-endian, so a narrow value is the first bytes of a wide one. */
static size_t width_of(aclrtMemPoolAttr attr)
{
    return attr < ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD ? sizeof(uint32_t) : sizeof(uint64_t);
}

aclError aclrtMemPoolGetAttr(aclrtMemPool memPool, aclrtMemPoolAttr attr, void *value)
{
    struct pool *pool;
    aclError err = attribute_lookup(memPool, attr, value, &pool);
    if (!err)
        memcpy(value, &(uint64_t){pool_get(pool, attr)}, width_of(attr));
    return err;
}

aclError aclrtMemPoolSetAttr(aclrtMemPool memPool, aclrtMemPoolAttr attr, void *value)
{
    struct pool *pool;
    aclError err = attribute_lookup(memPool, attr, value, &pool);
    if (err)
        return err;
    uint64_t wide = 0;
    memcpy(&wide, value, width_of(attr));
    if (attr == ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_CURRENT ||
        attr == ACL_RT_MEM_POOL_ATTR_USED_MEM_CURRENT)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "a CURRENT counter cannot be set");
    if (attr > ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD && wide)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "a HIGH counter can only be reset to 0");
    pool_set(pool, attr, wide);
    return ACL_SUCCESS;
}
