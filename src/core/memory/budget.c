#include "core/memory/budget.h"

#include "base/machine.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/process/usage.h"
#include "core/stream/device.h"

static struct budget budgets[OPTIONS_MAX_DEVICES];
static size_t pinned_bytes, pinned_limit;

/* What the block would take on the device: small ones are packed, others take whole pages. */
static size_t footprint(size_t size)
{
    return align_up(size, size <= 4096 ? 512 : size <= GRANULE / 2 ? 4096 : GRANULE);
}

static bool fits(size_t size, size_t in_use, size_t limit)
{
    size_t room = limit - in_use;
    return size <= room && (room - size >= GRANULE || footprint(size) <= room);
}

static NOINLINE bool has_room_to_pin(size_t size)
{
    /* Finding the limit means reading files, which small programs are spared. */
    if (!pinned_limit && !fits(size, pinned_bytes, (size_t)64 << 20))
        pinned_limit = MAX(machine_memory(), pinned_bytes);
    return !pinned_limit || fits(size, pinned_bytes, pinned_limit);
}

bool budget_has_room_locked(const struct region_spec *spec)
{
    return spec->kind == REGION_PINNED
               ? has_room_to_pin(spec->size)
               : fits(spec->size, budgets[spec->device].total.current, runtime.device_memory);
}

static inline void adjust_usage(struct budget_usage *usage, size_t bytes, bool adds)
{
    usage->current += adds ? bytes : -bytes;
    if (adds && usage->current > usage->peak)
        usage->peak = usage->current;
}

static inline void adjust(const struct region *block, bool adds)
{
    size_t bytes = footprint(block->size);
    if (block->kind == REGION_PINNED) {
        pinned_bytes += adds ? bytes : -bytes;
        return;
    }
    int device = block->device;
    unsigned module = block->module;
    struct budget *budget = &budgets[device];
    adjust_usage(&budget->total, bytes, adds);
    adjust_usage(&budget->modules[module && module < MODULE_COUNT ? module : MODULE_PROGRAM], bytes,
                 adds);
    if (block->flags & REGION_HUGE_PAGES)
        budget->in_huge_pages += adds ? bytes : -bytes;
    usage_set_bytes((unsigned)devices[device].logic_id, budget->total.current);
}

void budget_charge_locked(const struct region *block)
{
    adjust(block, true);
}

void budget_refund_locked(const struct region *block)
{
    adjust(block, false);
}

const struct budget *budget_of_device_locked(int device)
{
    return &budgets[device];
}

aclError budget_refuse(const struct region_spec *spec)
{
    if (spec->kind == REGION_PINNED)
        return fail(ACL_ERROR_RT_MEMORY_ALLOCATION,
                    "cannot pin %zu more bytes: the host has only %zu bytes of memory",
                    spec->requested, (size_t)machine_memory());
    size_t capacity = runtime.device_memory;
    memory_lock();
    size_t in_use = budgets[spec->device].total.current;
    memory_unlock();
    return fail(ACL_ERROR_RT_MEMORY_ALLOCATION,
                "device %d is out of memory: %zu bytes were requested, before padding, and %zu of "
                "%zu are free; free some, or give the device more with --memory",
                spec->device, spec->requested, capacity - in_use, capacity);
}
