/* Allocating and freeing device, pinned and managed blocks. */
#include "base/clock.h"
#include "core/memory/heap.h"
#include "core/memory/release.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/context.h"

enum {
    PADDING_UNIT = 32,
    BANDWIDTH_BITS = ACL_MEM_TYPE_LOW_BAND_WIDTH | ACL_MEM_TYPE_HIGH_BAND_WIDTH,
    POLICY_EXTRAS = BANDWIDTH_BITS | ACL_MEM_ACCESS_USER_SPACE_READONLY,
};

/* A size so large that this would wrap round is left as it is, to be refused as too large. */
static size_t padded(size_t size, size_t unit, size_t extra)
{
    return size > SIZE_MAX - unit - extra ? size : align_up(size, unit) + extra;
}

static aclError check_request(const void *out, size_t size)
{
    if (!out)
        return fail(ACL_ERROR_INVALID_PARAM, "the pointer for the result is NULL");
    return size ? ACL_SUCCESS : fail(ACL_ERROR_INVALID_PARAM, "size is 0");
}

static aclError allocate(struct region_spec *spec, void **out)
{
    struct context *context;
    aclError err = context_current(&context);
    if (err)
        return err;
    spec->device = context->device->id;
    struct region *block;
    err = heap_allocate(spec, &block);
    if (likely(!err))
        *out = block->base;
    return err;
}

enum page_size {
    HUGE_IF_LARGE,
    ALWAYS_NORMAL,
    ALWAYS_HUGE,
    ALWAYS_GIGANTIC
};

static enum page_size page_size_for(unsigned policy)
{
    static const uint8_t sizes[] = {
        [ACL_MEM_MALLOC_HUGE_ONLY] = ALWAYS_HUGE,
        [ACL_MEM_MALLOC_HUGE_ONLY_P2P] = ALWAYS_HUGE,
        [ACL_MEM_MALLOC_NORMAL_ONLY] = ALWAYS_NORMAL,
        [ACL_MEM_MALLOC_NORMAL_ONLY_P2P] = ALWAYS_NORMAL,
        [ACL_MEM_MALLOC_HUGE1G_ONLY] = ALWAYS_GIGANTIC,
        [ACL_MEM_MALLOC_HUGE1G_ONLY_P2P] = ALWAYS_GIGANTIC,
    };
    if (likely(policy < countof(sizes)))
        return sizes[policy];
    if (policy & ~(unsigned)BANDWIDTH_BITS)
        report_finding(
            FINDING_MISUSE,
            "policy %#x is taken as ACL_MEM_MALLOC_HUGE_FIRST; only aclrtMallocWithCfg and "
            "aclrtMallocForTaskScheduler accept a policy with other bits in it",
            policy);
    return HUGE_IF_LARGE;
}

static aclError allocate_device(struct region_spec *spec, unsigned policy, bool pads, void **out)
{
    enum page_size pages = page_size_for(policy);
    if (unlikely(pages == ALWAYS_GIGANTIC)) {
        aclError err = runtime_require(FEATURE_GIGANTIC_PAGES);
        if (err)
            return err;
        pads = false;
    }
    spec->kind = REGION_DEVICE;
    spec->size =
        padded(spec->requested, PADDING_UNIT, pads && !chip_is(CHIP_950) ? PADDING_UNIT : 0);
    if (unlikely(pages >= ALWAYS_HUGE) ||
        (unlikely(spec->size > GRANULE / 2) && pages == HUGE_IF_LARGE))
        spec->flags |= REGION_HUGE_PAGES;
    return allocate(spec, out);
}

static aclError allocate_padded(void **out, size_t size, unsigned policy)
{
    aclError err = check_request(out, size);
    if (err)
        return err;
    if (size > SIZE_MAX - 2 * (size_t)PADDING_UNIT)
        return fail(ACL_ERROR_INVALID_PARAM, "size %zu is too large to be padded; is it negative?",
                    size);
    return allocate_device(&(struct region_spec){.requested = size}, policy, true, out);
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    return allocate_padded(devPtr, size, policy);
}

aclError aclrtMallocCached(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    return allocate_padded(devPtr, size, policy);
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    aclError err = check_request(devPtr, size);
    return err ? err
               : allocate_device(&(struct region_spec){.requested = size}, policy, false, devPtr);
}

static aclError apply_device_attribute(const aclrtMallocAttribute *attribute,
                                       struct region_spec *spec)
{
    struct context *context;
    aclError err;
    switch (attribute->attr) {
    case ACL_RT_MEM_ATTR_RSV: return ACL_SUCCESS;
    case ACL_RT_MEM_ATTR_MODULE_ID: spec->module = attribute->value.moduleId; return ACL_SUCCESS;
    case ACL_RT_MEM_ATTR_DEVICE_ID:
        err = context_current(&context);
        if (err || attribute->value.deviceId == (uint32_t)context->device->id)
            return err;
        return fail(ACL_ERROR_RT_PARAM_INVALID, "cfg names device %u, but the current one is %d",
                    attribute->value.deviceId, context->device->id);
    default:
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "attribute %d does not apply to device memory; MODULE_ID and DEVICE_ID do",
                    attribute->attr);
    }
}

static aclError allocate_configured(void **out, size_t size, unsigned policy,
                                    const aclrtMallocConfig *cfg)
{
    aclError err = check_request(out, size);
    if (err)
        return err;
    if (cfg && !cfg->attrs)
        return fail(cfg->numAttrs ? ACL_ERROR_INVALID_PARAM : ACL_ERROR_RT_PARAM_INVALID,
                    "cfg->attrs is NULL; pass no cfg to set no attributes");
    struct region_spec spec = {
        .requested = size,
        .flags = policy & ACL_MEM_ACCESS_USER_SPACE_READONLY ? REGION_READ_ONLY : 0};
    for (size_t i = 0; !err && cfg && i < cfg->numAttrs; i++)
        err = apply_device_attribute(&cfg->attrs[i], &spec);
    return err ? err : allocate_device(&spec, policy & ~(unsigned)POLICY_EXTRAS, false, out);
}

aclError aclrtMallocWithCfg(void **devPtr, size_t size, aclrtMemMallocPolicy policy,
                            aclrtMallocConfig *cfg)
{
    return allocate_configured(devPtr, size, policy, cfg);
}

aclError aclrtMallocForTaskScheduler(void **devPtr, size_t size, aclrtMemMallocPolicy policy,
                                     aclrtMallocConfig *cfg)
{
    return allocate_configured(devPtr, size, policy, cfg);
}

static aclError apply_host_attribute(const aclrtMallocAttribute *attribute,
                                     struct region_spec *spec)
{
    if (attribute->attr == ACL_RT_MEM_ATTR_MODULE_ID)
        return ACL_SUCCESS;
    if (attribute->attr != ACL_RT_MEM_ATTR_VA_FLAG)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "attribute %d does not apply to host memory; MODULE_ID and VA_FLAG do",
                    attribute->attr);
    if (attribute->value.vaFlag != 1)
        return ACL_SUCCESS;
    spec->flags |= REGION_SELF_ALIAS;
    return runtime_require(FEATURE_HOST_SAME_ADDRESS);
}

static aclError allocate_pinned(void **out, size_t size, const aclrtMallocConfig *cfg)
{
    aclError err = check_request(out, size);
    if (err)
        return err;
    if (cfg && !cfg->attrs)
        return fail_null_rt(cfg->attrs);
    struct region_spec spec = {
        .kind = REGION_PINNED, .requested = size, .size = padded(size, PADDING_UNIT, 0)};
    for (size_t i = 0; !err && cfg && i < cfg->numAttrs; i++)
        err = apply_host_attribute(&cfg->attrs[i], &spec);
    return err ? err : allocate(&spec, out);
}

aclError aclrtMallocHost(void **hostPtr, size_t size)
{
    return allocate_pinned(hostPtr, size, NULL);
}

aclError aclrtMallocHostWithCfg(void **ptr, uint64_t size, aclrtMallocConfig *cfg)
{
    return allocate_pinned(ptr, size, cfg);
}

aclError aclrtMemAllocManaged(void **ptr, uint64_t size, uint32_t flag)
{
    if (!ptr)
        return fail_null(ptr);
    if (flag != ACL_RT_MEM_ATTACH_GLOBAL)
        return fail(ACL_ERROR_INVALID_PARAM, "flag is %u, not ACL_RT_MEM_ATTACH_GLOBAL", flag);
    if (size == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "size is 0");
    struct region_spec spec = {.kind = REGION_MANAGED,
                               .flags = REGION_HUGE_PAGES,
                               .requested = size,
                               .size = padded(size, GRANULE, 0)};
    aclError err = runtime_require(FEATURE_MANAGED_MEMORY);
    return err ? err : allocate(&spec, ptr);
}

static const char *why_not_freeable(const struct region *region, const void *address)
{
    if (!region || region->kind == REGION_REGISTERED)
        return "was not allocated by the runtime";
    if (!region->live || region->flags & REGION_FREE_QUEUED)
        return "has been freed already, by an earlier call or by a reset of its device";
    if (region->kind == REGION_RESERVED || region->flags & REGION_MAPPING)
        return "is virtual memory; use aclrtUnmapMem and aclrtReleaseMemAddress";
    if (region->flags & REGION_IMPORTED)
        return "was imported; use aclrtIpcMemClose";
    if (region->kind == REGION_ALIAS || region->flags & REGION_INTERNAL)
        return "is not the program's to free";
    if (region->base != address)
        return "is not the start of its block";
    return region->kind == REGION_PINNED ? "was freed by another thread meanwhile"
                                         : "is not pinned memory; use aclrtFree";
}

static COLD aclError refuse_to_free(const void *address)
{
    struct region_text text;
    const struct region *region = region_find(address);
    if (region && !region->live && region->base == address)
        observe(region_freed_again, region);
    return fail(ACL_ERROR_RT_PARAM_INVALID, "%s %s", region_describe(address, &text),
                why_not_freeable(region, address));
}

enum free_call {
    FREE_ANY,
    FREE_HOST
};

static aclError free_block(void *address, enum free_call call)
{
    if (!address)
        return fail(ACL_ERROR_INVALID_PARAM, "the pointer to free is NULL");
    struct region *block = region_find(address);
    if (!block || !block->live || block->base != address || !region_is_block(block) ||
        block->flags & (REGION_INTERNAL | REGION_FREE_QUEUED))
        return refuse_to_free(address);

    bool is_pinned = block->kind == REGION_PINNED;
    if (call == FREE_HOST && !is_pinned)
        return refuse_to_free(address);
    if (call == FREE_ANY && unlikely(is_pinned))
        report_finding(FINDING_MISUSE, "%p came from aclrtMallocHost; free it with aclrtFreeHost",
                       address);
    return block_free(block) ? ACL_SUCCESS : refuse_to_free(address);
}

static aclError synchronize_and_free(void *address, enum free_call call)
{
    struct context *context;
    aclError err = address ? context_current(&context) : ACL_SUCCESS;
    if (address && !err)
        err = context_synchronize(context, FOREVER);
    return err ? err : free_block(address, call);
}

aclError aclrtFree(void *devPtr)
{
    return free_block(devPtr, FREE_ANY);
}

aclError aclrtFreeHost(void *hostPtr)
{
    return free_block(hostPtr, FREE_HOST);
}

aclError aclrtFreeWithDevSync(void *devPtr)
{
    return synchronize_and_free(devPtr, FREE_ANY);
}

aclError aclrtFreeHostWithDevSync(void *hostPtr)
{
    return synchronize_and_free(hostPtr, FREE_HOST);
}
