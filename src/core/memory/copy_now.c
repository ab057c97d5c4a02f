#include "core/memory/copy.h"

#include "core/memory/lifetime.h"
#include "core/memory/pages.h"
#include "core/memory/sharing/ipc_memory.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/epoch.h"

/* One side of a copy. */
struct side {
    const char *name;
    const void *address;
    size_t extent;
    unsigned access;
    struct region *region; /* held; NULL for pageable memory */
};

static void observe_side(const void *address, const struct copy_rows *rows, size_t pitch,
                         unsigned flags)
{
    struct access_dimension down = {rows->height, (ptrdiff_t)pitch};
    observe(accessed, &(struct access){.address = address,
                                       .size = rows->width,
                                       .flags = flags,
                                       .rank = rows->height > 1,
                                       .dimensions = &down});
}

void observe_rows(const struct copy_rows *rows)
{
    observe_side(rows->from, rows, rows->from_pitch, ACCESS_READ);
    observe_side(rows->to, rows, rows->to_pitch, ACCESS_WRITE);
}

static aclError open_pageable(const struct side *side)
{
    bool write = side->access & REGION_WRITE;
    if (pages_accessible(side->address, side->extent, write))
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_PARAM_INVALID,
                "bad %s: the %zu bytes at %p are neither the runtime's nor host memory that this "
                "process can %s",
                side->name, side->extent, side->address, write ? "write" : "read");
}

static bool is_device(const struct side *side)
{
    return side->region && side->region->kind == REGION_DEVICE;
}

static aclError check_import(const struct side *side)
{
    const struct context *context = context_peek();
    const struct region *region = side->region;
    if (!is_device(side) ||
        (region->flags & (REGION_IMPORTED | REGION_MAPPING)) != REGION_IMPORTED || !context ||
        context->device->id == region->device)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR,
                "the %s was imported from device %d, which is not the current device; only kernels "
                "and asynchronous device-to-device copies may use it",
                side->name, region->device);
}

static aclError open_side(struct side *side)
{
    struct region *region = region_find(side->address);
    bool held = region && region_hold(region);
    struct region_text why;
    enum region_fault fault =
        region_check(REGION_NO_DEVICE, side->address, side->extent, side->access, &why);
    if (!fault && held && region->kind != REGION_RESERVED) {
        side->region = region;
        return check_import(side);
    }

    /* The processor does a blocking copy, so it may run off a registered range. */
    bool pageable = !region || region->kind == REGION_REGISTERED;
    if (held)
        region_drop(region);
    if (pageable)
        return open_pageable(side);
    if (!fault)
        return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR,
                    "bad %s: %p was freed or mapped during the call", side->name, side->address);
    return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "bad %s: %s", side->name, why.text);
}

static void close_side(const struct side *side)
{
    if (side->region)
        region_drop(side->region);
}

static aclError check_devices(const struct side *to, const struct side *from)
{
    if (!is_device(to) || !is_device(from) || to->region->device == from->region->device)
        return ACL_SUCCESS;
    int to_device = to->region->device;
    int from_device = from->region->device;
    if (to->region->flags & from->region->flags & REGION_MAPPING)
        return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR,
                    "mapped ranges on devices %d and %d can be copied only with aclrtMemcpyAsync",
                    from_device, to_device);
    struct region_text why;
    if (chip_is(CHIP_A3) || !region_check(to_device, from->address, 1, REGION_READ, NULL) ||
        !region_check(from_device, to->address, 1, REGION_READ, &why))
        return ACL_SUCCESS;
    report_finding(FINDING_PEER_ACCESS, "%s", why.text);
    return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "%s", why.text);
}

/* Returns the streams whose work may touch the block. */
static uint64_t prepare_block(const void *address)
{
    const struct region *region = region_find(address);
    if (region && unlikely(region->flags & REGION_IMPORTED))
        ipc_memory_refresh();
    return region && region->live ? region->streams : 0;
}

aclError copy_rows_now(const struct copy_rows *rows)
{
    epoch_settle(prepare_block(rows->to) | prepare_block(rows->from));
    observe_rows(rows);
    struct side to = {"destination", rows->to, rows_extent(rows, rows->to_pitch), REGION_WRITE,
                      NULL};
    struct side from = {"source", rows->from, rows_extent(rows, rows->from_pitch), REGION_READ,
                        NULL};
    aclError err = open_side(&from);
    if (!err)
        err = open_side(&to);
    if (!err)
        err = check_devices(&to, &from);
    if (!err) {
        struct copy_rows viewed = *rows;
        viewed.to = region_device_view(to.region, rows->to);
        viewed.from = region_device_view(from.region, rows->from);
        transfer_rows(&viewed);
        announce_stores();
    }
    close_side(&to);
    close_side(&from);
    return err;
}

aclError copy_now(void *to, const void *from, size_t size)
{
    return copy_rows_now(&(struct copy_rows){.to = to, .from = from, .width = size, .height = 1});
}

aclError fill_now(void *to, size_t size, uint32_t pattern)
{
    epoch_settle(prepare_block(to));
    observe_access(to, size, ACCESS_WRITE);
    struct side side = {"destination", to, size, REGION_WRITE, NULL};
    aclError err = open_side(&side);
    if (!err) {
        transfer_fill(region_device_view(side.region, to), size, pattern);
        announce_stores();
    }
    close_side(&side);
    return err;
}
