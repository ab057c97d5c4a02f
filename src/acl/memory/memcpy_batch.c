/* Many copies between the host and a device in one call. */
#include "acl/memory/batch.h"
#include "acl/memory/memcpy.h"
#include "core/memory/copy.h"
#include "core/process/runtime.h"

enum {
    MOST_BLOCKING_ENTRIES = 4096
};

struct batch {
    void **dsts;
    const size_t *destMaxs;
    void **srcs;
    const size_t *sizes;
    size_t count;
    const aclrtMemcpyBatchAttr *attrs;
    const size_t *attrsIndexes;
    size_t attribute_count;
    size_t *failIndex;
};

static bool is_all_zero(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const char *)bytes)[i])
            return false;
    return true;
}

static aclError check_arrays(const struct batch *batch)
{
    if (!batch->dsts || !batch->destMaxs || !batch->srcs || !batch->attrs || !batch->attrsIndexes)
        return fail(ACL_ERROR_INVALID_PARAM, "dsts, destMaxs, srcs, attrs or attrsIndexes is NULL");
    for (size_t i = 0; i < batch->count; i++)
        if (batch->destMaxs[i] < batch->sizes[i])
            return fail(ACL_ERROR_INVALID_PARAM,
                        "sizes[%zu] (%zu) is larger than its destMax (%zu)", i, batch->sizes[i],
                        batch->destMaxs[i]);
    for (size_t k = 0; k < MIN(batch->attribute_count, batch->count); k++)
        if (!is_all_zero(batch->attrs[k].rsv, sizeof batch->attrs[k].rsv))
            return fail(ACL_ERROR_INVALID_PARAM, "the reserved bytes of attrs[%zu] are not 0", k);
    return ACL_SUCCESS;
}

/* `*empty` says that there is nothing to copy, which is success. */
static aclError check_batch(const struct batch *batch, bool blocking, bool *empty)
{
    if (!batch->failIndex)
        return fail(ACL_ERROR_INVALID_PARAM, "failIndex is NULL");
    if (!batch->sizes)
        return fail(ACL_ERROR_INVALID_PARAM, "sizes is NULL");
    if (batch->count == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "numBatches is 0");
    *empty = is_all_zero(batch->sizes, batch->count * sizeof(size_t));
    aclError err = *empty ? ACL_SUCCESS : check_arrays(batch);
    if (err)
        return err;
    *batch->failIndex = SIZE_MAX;
    if (*empty || (err = runtime_require(FEATURE_BATCH_COPIES)))
        return err;
    if (blocking && batch->count > MOST_BLOCKING_ENTRIES)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "a blocking batch has at most %d entries, not %zu",
                    MOST_BLOCKING_ENTRIES, batch->count);
    err = check_batch_starts(batch->attrsIndexes, batch->attribute_count, batch->count);
    return err ? err : context_require();
}

static aclError check_location(size_t entry, const void *address, aclrtMemLocation claimed)
{
    const struct region *region = region_find(address);
    enum memory_place place = region_place(region);
    bool on_host = claimed.type == ACL_MEM_LOCATION_TYPE_HOST ||
                   claimed.type == ACL_MEM_LOCATION_TYPE_HOST_NUMA;
    bool on_its_device = claimed.type == ACL_MEM_LOCATION_TYPE_DEVICE && place == PLACE_DEVICE &&
                         claimed.id == (uint32_t)region->device;
    if (address && (on_its_device || (on_host && place_is_host(place))))
        return ACL_SUCCESS;
    struct region_text text;
    return fail(ACL_ERROR_RT_PARAM_INVALID,
                "in entry %zu, %s is not where its attribute says (location type %d, id %u)", entry,
                region_describe(address, &text), claimed.type, claimed.id);
}

static aclError check_entry(const struct batch *batch, size_t entry, size_t attribute)
{
    const aclrtMemcpyBatchAttr *claimed = &batch->attrs[attribute];
    aclError err = check_location(entry, batch->dsts[entry], claimed->dstLoc);
    if (err || (err = check_location(entry, batch->srcs[entry], claimed->srcLoc)))
        return err;
    bool to_device = claimed->dstLoc.type == ACL_MEM_LOCATION_TYPE_DEVICE;
    if (to_device == (claimed->srcLoc.type == ACL_MEM_LOCATION_TYPE_DEVICE) ||
        to_device != (batch->attrs[0].dstLoc.type == ACL_MEM_LOCATION_TYPE_DEVICE))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "entry %zu breaks the rule that all go from host to device, or all from device "
                    "to host",
                    entry);
    return ACL_SUCCESS;
}

static aclError refuse_empty_entry(size_t entry)
{
    return fail(ACL_ERROR_RT_PARAM_INVALID, "sizes[%zu] is 0, while other sizes are not", entry);
}

static bool is_imported(const void *address)
{
    const struct region *region = region_find(address);
    return region && region->flags & REGION_IMPORTED;
}

static aclError copy_batch_now(const struct batch *batch)
{
    bool empty;
    aclError err = check_batch(batch, true, &empty);
    if (err || empty)
        return err;
    for (size_t i = 0, k = 0; i < batch->count; i++) {
        k = batch_attribute_of(batch->attrsIndexes, batch->attribute_count, i, k);
        if ((err = check_entry(batch, i, k))) {
            *batch->failIndex = i;
            return err;
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->sizes[i] == 0)
            return refuse_empty_entry(i);
        if (is_imported(batch->dsts[i]) || is_imported(batch->srcs[i]))
            return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        "entry %zu uses imported memory, which a blocking batch cannot copy", i);
    }
    for (size_t i = 0; !err && i < batch->count; i++)
        if ((err = copy_now(batch->dsts[i], batch->srcs[i], batch->sizes[i])))
            *batch->failIndex = i;
    return err;
}

static aclError copy_batch_in_order(const struct batch *batch, aclrtStream handle)
{
    bool empty;
    struct stream *stream;
    aclError err = check_batch(batch, false, &empty);
    if (err || empty || (err = stream_lookup(handle, &stream)) ||
        (err = stream_check_current(stream)))
        return err;
    for (size_t i = 0, k = 0; !err && i < batch->count; i++) {
        k = batch_attribute_of(batch->attrsIndexes, batch->attribute_count, i, k);
        err = check_entry(batch, i, k);
        if (!err && batch->sizes[i] == 0)
            err = refuse_empty_entry(i);
        if (!err)
            err = memcpy_async(batch->dsts[i], batch->destMaxs[i], batch->srcs[i], batch->sizes[i],
                               ACL_MEMCPY_DEFAULT, handle);
        if (err)
            *batch->failIndex = i;
    }
    return err;
}

/* The arguments that all four calls begin with. */
#define BATCH(failIndex)                                                                           \
    &(struct batch)                                                                                \
    {                                                                                              \
        dsts, destMaxs, srcs, sizes, numBatches, attrs, attrsIndexes, numAttrs, failIndex          \
    }

aclError aclrtMemcpyBatch(void **dsts, size_t *destMaxs, void **srcs, size_t *sizes,
                          size_t numBatches, aclrtMemcpyBatchAttr *attrs, size_t *attrsIndexes,
                          size_t numAttrs, size_t *failIndex)
{
    return copy_batch_now(BATCH(failIndex));
}

aclError aclrtMemcpyBatchV2(void **dsts, size_t *destMaxs, void **srcs, size_t *sizes,
                            size_t numBatches, aclrtMemcpyBatchAttr *attrs, size_t *attrsIndexes,
                            size_t numAttrs)
{
    size_t unreported;
    return copy_batch_now(BATCH(&unreported));
}

aclError aclrtMemcpyBatchAsync(void **dsts, size_t *destMaxs, void **srcs, size_t *sizes,
                               size_t numBatches, aclrtMemcpyBatchAttr *attrs, size_t *attrsIndexes,
                               size_t numAttrs, size_t *failIndex, aclrtStream stream)
{
    return copy_batch_in_order(BATCH(failIndex), stream);
}

aclError aclrtMemcpyBatchAsyncV2(void **dsts, size_t *destMaxs, void **srcs, size_t *sizes,
                                 size_t numBatches, aclrtMemcpyBatchAttr *attrs,
                                 size_t *attrsIndexes, size_t numAttrs, aclrtStream stream)
{
    size_t unreported;
    return copy_batch_in_order(BATCH(&unreported), stream);
}
