/* Physical memory, reserved addresses, and mappings. */
#include "core/memory/vmm.h"

#include "acl/memory/attribute.h"
#include "core/memory/address_map.h"
#include "core/process/error.h"
#include "core/stream/context.h"

/* Where a program may ask for its addresses to be. */
#define CHOSEN_ADDRESSES_START ((uintptr_t)16 << 40)
#define CHOSEN_ADDRESSES_END ((uintptr_t)24 << 40)

static aclError check_size_and_flags(size_t size, uint64_t flags, uint64_t highest_flag)
{
    if (size == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "size is 0");
    if (flags > highest_flag)
        return fail(ACL_ERROR_INVALID_PARAM, "flags must be 0%s", highest_flag ? " or 1" : "");
    return ACL_SUCCESS;
}

static aclError find_granularity(const aclrtPhysicalMemProp *prop, size_t *granularity)
{
    const struct memory_attribute *meaning = memory_attribute(prop->memAttr);
    if (!meaning)
        return fail(ACL_ERROR_INVALID_PARAM, "memAttr %d is no aclrtMemAttr", prop->memAttr);
    if (prop->location.type == ACL_MEM_LOCATION_TYPE_DEVICE && meaning->substance == MEMORY_DDR &&
        !chip_has_memory(meaning))
        return fail(ACL_ERROR_INVALID_PARAM, "memAttr %d names DDR, which the device lacks",
                    prop->memAttr);
    bool gigantic = meaning->pages == PAGES_GIGANTIC;
    *granularity = gigantic ? GIGANTIC_PAGE : GRANULE;
    return gigantic ? runtime_require(FEATURE_GIGANTIC_PAGES) : ACL_SUCCESS;
}

/* `*device` is REGION_NO_DEVICE for the host. */
static aclError find_location(aclrtMemLocation location, aclError if_bad_type, int *device)
{
    *device = REGION_NO_DEVICE;
    if (location.type == ACL_MEM_LOCATION_TYPE_HOST ||
        location.type == ACL_MEM_LOCATION_TYPE_HOST_NUMA)
        return ACL_SUCCESS;
    if (location.type != ACL_MEM_LOCATION_TYPE_DEVICE)
        return fail(if_bad_type, "the location's type is %d, not DEVICE, HOST or HOST_NUMA",
                    location.type);
    struct device *found;
    aclError err = device_lookup(location.id, &found);
    if (!err)
        *device = found->id;
    return err;
}

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp *prop,
                                          aclrtMemGranularityOptions option, size_t *granularity)
{
    if (!prop)
        return fail_null(prop);
    if (!granularity)
        return fail_null(granularity);
    size_t found;
    aclError err = find_granularity(prop, &found);
    if (err)
        return err;
    if ((unsigned)option > ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED)
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "option %d is neither MINIMUM nor RECOMMENDED", option);
    *granularity = found;
    return ACL_SUCCESS;
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle *handle, size_t size,
                             const aclrtPhysicalMemProp *prop, uint64_t flags)
{
    if (!handle)
        return fail_null(handle);
    if (!prop)
        return fail_null(prop);
    if (prop->handleType != ACL_MEM_HANDLE_TYPE_NONE ||
        prop->allocationType != ACL_MEM_ALLOCATION_TYPE_PINNED)
        return fail(ACL_ERROR_INVALID_PARAM, "handleType must be NONE, and allocationType PINNED");
    size_t granularity;
    int device;
    aclError err = check_size_and_flags(size, flags, 0);
    if (err || (err = find_granularity(prop, &granularity)) ||
        (err = find_location(prop->location, ACL_ERROR_INVALID_PARAM, &device)) ||
        (err = context_require()))
        return err;
    if (prop->reserve)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "prop->reserve must be 0");
    return physical_create(prop, size > SIZE_MAX / 2 ? size : align_up(size, granularity), handle);
}

aclError aclrtFreePhysical(aclrtDrvMemHandle handle)
{
    struct physical *physical;
    aclError err = object_lookup(&physical_type, handle, &physical);
    return err ? err : physical_free(physical);
}

aclError aclrtMemGetAllocationPropertiesFromHandle(aclrtDrvMemHandle handle,
                                                   aclrtPhysicalMemProp *prop)
{
    if (!prop)
        return fail_null(prop);
    struct physical *physical;
    aclError err = object_lookup(&physical_type, handle, &physical);
    if (!err)
        *prop = physical_properties(physical);
    return err;
}

static aclError reserve(void **virPtr, size_t size, size_t alignment, void *expectPtr,
                        uint64_t flags, size_t unit)
{
    if (!virPtr)
        return fail_null(virPtr);
    aclError err = check_size_and_flags(size, flags, 1);
    if (err)
        return err;
    if (alignment)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "alignment is reserved, and must be 0");
    if (expectPtr && chip_is(CHIP_950))
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s does not support expectPtr",
                    runtime.chip->name);

    uintptr_t start = (uintptr_t)expectPtr;
    bool must_choose = unit == GIGANTIC_PAGE;
    if ((start || must_choose) &&
        (start < CHOSEN_ADDRESSES_START || start >= CHOSEN_ADDRESSES_END ||
         size > CHOSEN_ADDRESSES_END - start || start % unit || (must_choose && size % unit)))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "%zu bytes at expectPtr %p must lie between 16 and 24 TiB, in multiples of %zu "
                    "MiB",
                    size, expectPtr, unit >> 20);
    return vmm_reserve(expectPtr, size, virPtr);
}

aclError aclrtReserveMemAddress(void **virPtr, size_t size, size_t alignment, void *expectPtr,
                                uint64_t flags)
{
    return reserve(virPtr, size, alignment, expectPtr, flags, GRANULE);
}

aclError aclrtReserveMemAddressNoUCMemory(void **virPtr, size_t size, size_t alignment,
                                          void *expectPtr, uint64_t flags)
{
    aclError err = virPtr && size ? runtime_require(FEATURE_SUPER_POD_MEMORY) : ACL_SUCCESS;
    return err ? err : reserve(virPtr, size, alignment, expectPtr, flags, GIGANTIC_PAGE);
}

aclError aclrtReleaseMemAddress(void *virPtr)
{
    return virPtr ? vmm_unreserve(virPtr) : fail_null(virPtr);
}

static aclError map(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                    uint64_t flags, bool accessible)
{
    if (!virPtr)
        return fail_null(virPtr);
    struct physical *physical;
    aclError err = check_size_and_flags(size, flags, 0);
    if (err || (err = object_lookup(&physical_type, handle, &physical)))
        return err;
    if (offset)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "offset is reserved, and must be 0");
    return vmm_map(virPtr, size, physical, accessible);
}

aclError aclrtMapMem(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                     uint64_t flags)
{
    return map(virPtr, size, offset, handle, flags, true);
}

aclError aclrtMemMapNoAccess(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                             uint64_t flags)
{
    return map(virPtr, size, offset, handle, flags, false);
}

aclError aclrtUnmapMem(void *virPtr)
{
    return virPtr ? vmm_unmap(virPtr) : fail_null(virPtr);
}

aclError aclrtMemRetainAllocationHandle(void *virPtr, aclrtDrvMemHandle *handle)
{
    if (!virPtr)
        return fail_null(virPtr);
    return handle ? vmm_retain(virPtr, handle) : fail_null(handle);
}

aclError aclrtMemSetAccess(void *virPtr, size_t size, aclrtMemAccessDesc *desc, size_t count)
{
    if (!virPtr)
        return fail_null_rt(virPtr);
    if (!desc)
        return fail_null_rt(desc);
    if (count == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "count is 0");
    int device;
    aclError err = ACL_SUCCESS;
    for (size_t i = 0; !err && i < count; i++)
        err = desc[i].flags == ACL_RT_MEM_ACCESS_FLAGS_READWRITE
                  ? find_location(desc[i].location, ACL_ERROR_RT_PARAM_INVALID, &device)
                  : fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                         "desc[%zu].flags is %d, but only READWRITE can be granted", i,
                         desc[i].flags);
    for (size_t i = 0; !err && i < count; i++) {
        find_location(desc[i].location, ACL_ERROR_RT_PARAM_INVALID, &device);
        err = vmm_grant(virPtr, size, device);
    }
    return err;
}

aclError aclrtMemGetAccess(void *virPtr, aclrtMemLocation *location, uint64_t *flag)
{
    if (!virPtr || !location || !flag)
        return fail(ACL_ERROR_INVALID_PARAM, "virPtr, location or flag is NULL");
    int device;
    bool granted;
    aclError err = find_location(*location, ACL_ERROR_RT_PARAM_INVALID, &device);
    if (err || (err = vmm_is_granted(virPtr, device, &granted)))
        return err;
    *flag = granted ? ACL_RT_MEM_ACCESS_FLAGS_READWRITE : ACL_RT_MEM_ACCESS_FLAGS_NONE;
    return ACL_SUCCESS;
}

aclError aclrtMemMapSelectedLink(void *virPtrDst, size_t size, void *virPtrSrc, uint32_t linkIdx)
{
    if (!virPtrDst || !virPtrSrc)
        return fail(ACL_ERROR_INVALID_PARAM, "virPtrDst or virPtrSrc is NULL");
    if (linkIdx > ACL_RT_MEM_LINK_IDX_1)
        return fail(ACL_ERROR_INVALID_PARAM, "linkIdx is %u, not 0 or 1", linkIdx);
    aclError err = check_size_and_flags(size, 0, 0);
    if (!err)
        err = runtime_require(FEATURE_SUPER_POD_MEMORY);
    return err ? err : vmm_map_again(virPtrDst, virPtrSrc, size);
}

aclError aclrtMemMapSetLink(aclrtDrvMemHandle handle, aclrtMemLinkType adviceLink)
{
    struct physical *physical;
    aclError err = object_lookup(&physical_type, handle, &physical);
    if (!err && (unsigned)adviceLink > ACL_RT_MEM_ACCESS_UB_MULTI_PORT_PATH)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "adviceLink %d is no aclrtMemLinkType", adviceLink);
    return err;
}

aclError aclrtMemP2PMap(void *devPtr, size_t size, int32_t dstDevId, uint64_t flags)
{
    if (!devPtr)
        return fail_null(devPtr);
    struct device *peer;
    aclError err = check_size_and_flags(size, flags, 0);
    if (err || (err = device_lookup(dstDevId, &peer)))
        return err;
    struct region_text text;
    const struct region *region = region_find_live(devPtr);
    if (!region || region->kind != REGION_DEVICE)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s is not device memory",
                    region_describe(devPtr, &text));
    int asking = device_reaches(&devices[load_relaxed(&region->device)], peer->id) ? region->device
                                                                                   : peer->id;
    if (region_check(asking, devPtr, size, REGION_READ, &text))
        return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "%s", text.text);
    return ACL_SUCCESS;
}
