/* Advice about managed memory, and prefetching it. */
#include "core/memory/managed.h"

#include "acl/memory/batch.h"
#include "core/memory/copy.h"
#include "core/process/runtime.h"

enum {
    ID_OF_HOST = -1,
    ID_OF_NOWHERE = -2
};

static aclError check_range(const void *ptr, size_t size)
{
    if (!ptr)
        return fail_null(ptr);
    if (size == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "size is 0");
    return runtime_require(FEATURE_MANAGED_MEMORY);
}

/* Also clears an id that means nothing, so that equal places compare equal. */
static aclError check_place(aclrtMemManagedLocation *place)
{
    switch (place->type) {
    case ACL_MEM_LOCATIONTYPE_DEVICE:
        if (place->id >= 0 && place->id < device_count)
            return ACL_SUCCESS;
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the location names device %d, and there are %d",
                    place->id, device_count);
    case ACL_MEM_LOCATIONTYPE_HOST_NUMA: return ACL_SUCCESS;
    case ACL_MEM_LOCATIONTYPE_HOST:
    case ACL_MEM_LOCATIONTYPE_HOST_NUMA_CURRENT: place->id = 0; return ACL_SUCCESS;
    default:
        return fail(ACL_ERROR_RT_PARAM_INVALID, "location type %d names no place", place->type);
    }
}

aclError aclrtMemManagedAdvise(const void *const ptr, uint64_t size,
                               aclrtMemManagedAdviseType advise, aclrtMemManagedLocation location)
{
    aclError err = check_range(ptr, size);
    if (err)
        return err;
    if ((unsigned)advise > ACL_MEM_ADVISE_UNSET_ACCESSED_BY)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "advise %d is no aclrtMemManagedAdviseType",
                    advise);
    bool needs_place =
        advise == ACL_MEM_ADVISE_SET_PREFERRED_LOCATION || advise >= ACL_MEM_ADVISE_SET_ACCESSED_BY;
    if (needs_place || location.type == ACL_MEM_LOCATIONTYPE_DEVICE)
        err = check_place(&location);
    return err ? err : managed_advise(ptr, size, advise, location);
}

static int32_t id_of(aclrtMemManagedLocation place)
{
    if (place.type == ACL_MEM_LOCATIONTYPE_INVALID)
        return ID_OF_NOWHERE;
    return place.type == ACL_MEM_LOCATIONTYPE_DEVICE ? place.id : ID_OF_HOST;
}

static void list_accessors(const struct managed_advice *advice, int32_t *ids, size_t room)
{
    size_t count = 0;
    if (advice->accessed_by_host)
        ids[count++] = ID_OF_HOST;
    for (int device = 0; device < device_count && count < room; device++)
        if (advice->accessed_by_devices >> device & 1)
            ids[count++] = device;
    while (count < room)
        ids[count++] = ID_OF_NOWHERE;
}

static aclError answer(const struct managed_advice *advice, aclrtMemManagedRangeAttribute attribute,
                       int32_t *data, size_t dataSize)
{
    if (!data)
        return fail_null(data);
    bool is_list = attribute == ACL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY;
    if (is_list ? dataSize == 0 || dataSize % sizeof *data : dataSize != sizeof *data)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "dataSize is %zu, not %s4", dataSize,
                    is_list ? "a multiple of " : "");
    switch (attribute) {
    case ACL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY: *data = advice->read_mostly; break;
    case ACL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
        list_accessors(advice, data, dataSize / sizeof *data);
        break;
    case ACL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
    case ACL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID: *data = id_of(advice->preferred); break;
    case ACL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE:
        *data = (int32_t)advice->preferred.type;
        break;
    case ACL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
    case ACL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID:
        *data = id_of(advice->last_prefetch);
        break;
    case ACL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE:
        *data = (int32_t)advice->last_prefetch.type;
        break;
    default:
        return fail(ACL_ERROR_RT_PARAM_INVALID, "attribute %d is no aclrtMemManagedRangeAttribute",
                    attribute);
    }
    return ACL_SUCCESS;
}

static aclError answer_all(const aclrtMemManagedRangeAttribute *attributes, size_t count,
                           const void *ptr, size_t size, void *const *data, const size_t *dataSizes)
{
    struct managed_advice advice;
    aclError err = check_range(ptr, size);
    if (!err)
        err = managed_common_advice(ptr, size, &advice);
    for (size_t i = 0; !err && i < count; i++)
        err = answer(&advice, attributes[i], data[i], dataSizes[i]);
    return err;
}

aclError aclrtMemManagedGetAttr(aclrtMemManagedRangeAttribute attribute, const void *ptr,
                                size_t size, void *data, size_t dataSize)
{
    return data ? answer_all(&attribute, 1, ptr, size, &data, &dataSize) : fail_null(data);
}

aclError aclrtMemManagedGetAttrs(aclrtMemManagedRangeAttribute *attributes, size_t numAttributes,
                                 const void *ptr, size_t size, void **data, size_t *dataSizes)
{
    if (!attributes || !data || !dataSizes)
        return fail(ACL_ERROR_INVALID_PARAM, "attributes, data or dataSizes is NULL");
    if (numAttributes == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "numAttributes is 0");
    return answer_all(attributes, numAttributes, ptr, size, data, dataSizes);
}

struct prefetch {
    const void *const *addresses;
    const size_t *sizes;
    size_t count;
    const aclrtMemManagedLocation *places;
    const size_t *starts;
    size_t place_count;
};

static aclError prefetch(const struct prefetch *batch, uint64_t flags, aclrtStream handle)
{
    if (flags)
        return fail(ACL_ERROR_INVALID_PARAM, "flags must be 0");
    aclError err = ACL_SUCCESS;
    for (size_t i = 0; !err && i < batch->count; i++)
        err = check_range(batch->addresses[i], batch->sizes[i]);
    for (size_t k = 0; !err && k < batch->place_count; k++)
        err = check_place((aclrtMemManagedLocation[]){batch->places[k]});
    struct stream *stream;
    if (err || (err = check_batch_starts(batch->starts, batch->place_count, batch->count)) ||
        (err = stream_lookup(handle, &stream)) || (err = hint_queue(stream)))
        return err;

    for (size_t i = 0, k = 0; i < batch->count; i++) {
        k = batch_attribute_of(batch->starts, batch->place_count, i, k);
        aclrtMemManagedLocation place = batch->places[k];
        check_place(&place);
        managed_note_prefetch(batch->addresses[i], batch->sizes[i], place);
    }
    return ACL_SUCCESS;
}

aclError aclrtMemManagedPrefetchAsync(const void *ptr, size_t size,
                                      aclrtMemManagedLocation location, uint32_t flags,
                                      aclrtStream stream)
{
    return prefetch(&(struct prefetch){&ptr, &size, 1, &location, &(size_t){0}, 1}, flags, stream);
}

aclError aclrtMemManagedPrefetchBatchAsync(const void **ptrs, size_t *sizes, size_t count,
                                           aclrtMemManagedLocation *prefetchLocs,
                                           size_t *prefetchLocIdxs, size_t numPrefetchLocs,
                                           uint64_t flags, aclrtStream stream)
{
    if (!ptrs || !sizes || !prefetchLocs || !prefetchLocIdxs)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "ptrs, sizes, prefetchLocs or prefetchLocIdxs is NULL");
    if (numPrefetchLocs == 0 || numPrefetchLocs > count)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "there are %zu ranges and %zu locations; each location needs a range", count,
                    numPrefetchLocs);
    struct prefetch batch = {ptrs, sizes, count, prefetchLocs, prefetchLocIdxs, numPrefetchLocs};
    return prefetch(&batch, flags, stream);
}
