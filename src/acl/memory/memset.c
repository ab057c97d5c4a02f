/* Filling memory with a byte or a 32-bit word. */
#include "acl/memory/memcpy.h"
#include "core/memory/copy.h"
#include "core/process/error.h"

static uint32_t byte_pattern(int32_t value)
{
    return ((uint32_t)value & 0xff) * 0x01010101U;
}

static aclError check_count(size_t count, size_t maxCount)
{
    if (count <= maxCount)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_PARAM_INVALID, "count (%zu) is larger than maxCount (%zu)", count,
                maxCount);
}

static void report_if_undefined(const void *address)
{
    if (!observed())
        return;
    const struct region *region = region_find(address);
    if (region_place(region) == PLACE_PAGEABLE)
        report_finding(FINDING_MISUSE,
                       "%p is pageable host memory, which the runtime is not documented to fill; "
                       "use memset",
                       address);
    else if (region->kind == REGION_ALIAS)
        report_finding(FINDING_MISUSE, "the device alias of a mapped host range is for kernels "
                                       "only; fill through the host address");
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count)
{
    if (count == 0)
        return ACL_SUCCESS;
    if (!devPtr)
        return fail_null(devPtr);
    aclError err = check_blocking_call();
    if (err || (err = check_count(count, maxCount)))
        return err;
    report_if_undefined(devPtr);
    return fill_now(devPtr, count, byte_pattern(value));
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream)
{
    if (count == 0)
        return ACL_SUCCESS;
    if (!devPtr)
        return fail_null(devPtr);
    struct stream *target;
    aclError err = stream_lookup_early(stream, &target);
    if (err || (err = check_count(count, maxCount)) || (err = stream_lookup_late(&target)))
        return err;
    report_if_undefined(devPtr);
    if (!place_is_host(memory_place(devPtr)))
        return fill_queue(target, devPtr, count, byte_pattern(value));

    /* Hardware's runtime fills host memory during the call, ahead of the stream's earlier work. */
    err = stream_check_current(target);
    return err ? err : fill_now(devPtr, count, byte_pattern(value));
}

static aclError check_words(const void *ptr, size_t memSize, size_t count)
{
    struct region_text text;
    if (!ptr)
        return fail_null(ptr);
    if ((uintptr_t)ptr % 4)
        return fail(ACL_ERROR_INVALID_PARAM, "%p is not a multiple of 4", ptr);
    if (count > memSize / 4)
        return fail(ACL_ERROR_INVALID_PARAM, "%zu words do not fit in memSize (%zu bytes)", count,
                    memSize);
    enum memory_place place = memory_place(ptr);
    if (place == PLACE_PAGEABLE || place == PLACE_MANAGED)
        return fail(ACL_ERROR_INVALID_PARAM, "%s is neither device nor pinned memory",
                    region_describe(ptr, &text));
    return ACL_SUCCESS;
}

aclError aclrtMemsetD32(void *ptr, size_t memSize, uint32_t value, size_t N)
{
    if (N == 0)
        return ACL_SUCCESS;
    aclError err = check_words(ptr, memSize, N);
    if (!err)
        err = context_require();
    return err ? err : fill_now(ptr, 4 * N, value);
}

aclError aclrtMemsetD32Async(void *ptr, size_t memSize, uint32_t value, size_t N,
                             aclrtStream stream)
{
    if (N == 0)
        return ACL_SUCCESS;
    struct stream *target;
    aclError err = check_words(ptr, memSize, N);
    if (err || (err = stream_lookup_early(stream, &target)) || (err = stream_lookup_late(&target)))
        return err;
    return memory_place(ptr) == PLACE_PINNED ? fill_now(ptr, 4 * N, value)
                                             : fill_queue(target, ptr, 4 * N, value);
}
