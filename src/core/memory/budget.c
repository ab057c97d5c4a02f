#include "core/memory/budget.h"

#include "base/machine.h"
#include "core/device.h"
#include "core/error.h"
#include "core/runtime.h"
#include "core/usage.h"

static struct budget budgets[OPTIONS_MAX_DEVICES];
static size_t pinned_bytes, pinned_limit;

/* What the block would take on the device: small ones are packed, others take whole pages. */
static size_t footprint(size_t size)
{
    return align_up(size, size <= 4096 ? 512 : size <= GRANULE / 2 ? 4096 : GRANULE);
}

static bool fits(size_t size, size_t in_use, size_t limit)
{
    return size <= limit - in_use && footprint(size) <= limit - in_use;
}

static bool charge_pinned(size_t size)
{
    /* Finding the limit means reading files, which small programs are spared. */
    if (!pinned_limit && !fits(size, pinned_bytes, (size_t)64 << 20))
        pinned_limit = MAX(machine_memory(), pinned_bytes);
    if (pinned_limit && !fits(size, pinned_bytes, pinned_limit))
        return false;
    pinned_bytes += footprint(size);
    return true;
}

static void add(struct region_usage *usage, size_t bytes)
{
    usage->current += bytes;
    usage->peak = MAX(usage->peak, usage->current);
}

/* `bytes` wraps round for a refund. */
static void adjust(const struct region_spec *spec, size_t bytes)
{
    struct budget *budget = &budgets[spec->device];
    bool known = spec->module && spec->module < MODULE_COUNT;
    add(&budget->total, bytes);
    add(&budget->modules[known ? spec->module : MODULE_PROGRAM], bytes);
    if (spec->flags & REGION_HUGE_PAGES)
        budget->in_huge_pages += bytes;
    usage_set_bytes((unsigned)devices[spec->device].logic_id, budget->total.current);
}

bool budget_charge_locked(const struct region_spec *spec)
{
    if (spec->kind == REGION_PINNED)
        return charge_pinned(spec->size);
    if (!fits(spec->size, budgets[spec->device].total.current, runtime.device_memory))
        return false;
    adjust(spec, footprint(spec->size));
    return true;
}

void budget_refund_locked(const struct region_spec *spec)
{
    if (spec->kind == REGION_PINNED)
        pinned_bytes -= footprint(spec->size);
    else
        adjust(spec, -footprint(spec->size));
}

aclError budget_refuse(const struct region_spec *spec)
{
    if (spec->kind == REGION_PINNED)
        return fail(ACL_ERROR_RT_MEMORY_ALLOCATION,
                    "cannot pin %zu more bytes: the host has only %zu bytes of memory",
                    spec->requested, (size_t)machine_memory());
    size_t capacity = runtime.device_memory;
    return fail(ACL_ERROR_RT_MEMORY_ALLOCATION,
                "device %d is out of memory: %zu bytes were requested, before padding, and %zu of "
                "%zu are free; free some, or give the device more with --memory",
                spec->device, spec->requested, capacity - region_device_usage(spec->device).current,
                capacity);
}

struct budget budget_of_device(int device)
{
    memory_lock();
    struct budget budget = budgets[device];
    memory_unlock();
    return budget;
}

struct region_usage region_device_usage(int device)
{
    memory_lock();
    struct region_usage usage = budgets[device].total;
    memory_unlock();
    return usage;
}
