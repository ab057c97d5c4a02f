/* Copies that find their addresses in device memory when they run. */
#include "core/memory/copy.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

#define LONGEST_COPY (UINT64_C(4) << 30)

enum {
    DESCRIPTOR_ALIGNMENT = 64
};

static aclError check_descriptor_kind(aclrtMemcpyKind kind)
{
    if (kind == ACL_MEMCPY_INNER_DEVICE_TO_DEVICE)
        return runtime_require(FEATURE_DESCRIPTOR_COPIES);
    bool known = (unsigned)kind <= ACL_MEMCPY_INTER_DEVICE_TO_DEVICE;
    return fail(known ? ACL_ERROR_RT_FEATURE_NOT_SUPPORT : ACL_ERROR_INVALID_PARAM,
                "kind is %d, but descriptors support only ACL_MEMCPY_INNER_DEVICE_TO_DEVICE", kind);
}

/* `*device` may be NULL. */
static aclError check_on_device(const char *name, const void *address, int *device)
{
    struct region_text text;
    const struct region *region = region_find_live(address);
    if (!region || region->kind != REGION_DEVICE)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s is %s, not device memory", name,
                    region_describe(address, &text));
    if (device)
        *device = region->device;
    return ACL_SUCCESS;
}

static aclError check_descriptor(const void *desc)
{
    if ((uintptr_t)desc % DESCRIPTOR_ALIGNMENT)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "desc (%p) is not aligned to %d bytes", desc,
                    DESCRIPTOR_ALIGNMENT);
    return check_on_device("desc", desc, NULL);
}

static aclError check_length(size_t count)
{
    if (count <= LONGEST_COPY)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_PARAM_INVALID, "count (%zu) is above the limit of 4 GiB", count);
}

aclError aclrtGetMemcpyDescSize(aclrtMemcpyKind kind, size_t *descSize)
{
    if (!descSize)
        return fail_null(descSize);
    aclError err = check_descriptor_kind(kind);
    if (!err)
        *descSize = chip_is(CHIP_950) ? 64 : 32;
    return err;
}

aclError aclrtSetMemcpyDesc(void *desc, aclrtMemcpyKind kind, void *srcAddr, void *dstAddr,
                            size_t count, void *config)
{
    if (!desc || !srcAddr || !dstAddr)
        return fail(ACL_ERROR_INVALID_PARAM, "desc, srcAddr or dstAddr is NULL");
    if (count == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "count is 0");
    if (config)
        return fail(ACL_ERROR_INVALID_PARAM, "config is reserved, and must be NULL");
    int from_device;
    int to_device;
    aclError err = check_descriptor_kind(kind);
    if (err || (err = check_length(count)) || (err = check_descriptor(desc)) ||
        (err = check_on_device("srcAddr", srcAddr, &from_device)) ||
        (err = check_on_device("dstAddr", dstAddr, &to_device)))
        return err;
    if (from_device != to_device)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the source is on device %d and the destination on %d", from_device, to_device);
    struct copy_descriptor descriptor = {COPY_DESCRIPTOR_TAG, dstAddr, srcAddr, count};
    err = context_require();
    return err ? err : copy_now(desc, &descriptor, sizeof descriptor);
}

aclError aclrtMemcpyAsyncWithDesc(void *desc, aclrtMemcpyKind kind, aclrtStream stream)
{
    if (!desc)
        return fail_null(desc);
    if (!stream)
        return fail_null(stream);
    struct stream *target;
    aclError err = check_descriptor_kind(kind);
    if (err || (err = stream_lookup(stream, &target)) || (err = check_descriptor(desc)))
        return err;
    return copy_described_queue(target, desc);
}

aclError aclrtMemcpyAsyncWithOffset(void **dst, size_t destMax, size_t dstDataOffset,
                                    const void **src, size_t count, size_t srcDataOffset,
                                    aclrtMemcpyKind kind, aclrtStream stream)
{
    if (count == 0)
        return ACL_SUCCESS;
    if (!dst)
        return fail_null_rt(dst);
    if (!src)
        return fail_null_rt(src);
    if (kind != ACL_MEMCPY_INNER_DEVICE_TO_DEVICE)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "kind is %d, not ACL_MEMCPY_INNER_DEVICE_TO_DEVICE",
                    kind);
    if ((dstDataOffset | srcDataOffset) >> 48)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "an offset is 2^48 or more");
    aclError err = check_length(count);
    if (err)
        return err;
    if (dstDataOffset + count > destMax)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%zu bytes at offset %zu pass destMax (%zu)", count,
                    dstDataOffset, destMax);
    struct stream *target;
    if ((err = runtime_require(FEATURE_DESCRIPTOR_COPIES)) ||
        (err = stream_lookup(stream, &target)))
        return err;
    return copy_indirect_queue(target, (struct indirect_address){dst, dstDataOffset},
                               (struct indirect_address){src, srcDataOffset}, count);
}
