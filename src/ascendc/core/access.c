#include "ascendc/core/access.h"

#include <string.h>

#include "ascendc/check/hazards.h"
#include "ascendc/check/traffic.h"
#include "core/kernel/kernel.h"
#include "core/memory/aperture.h"
#include "core/memory/region.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"

enum {
    SCRATCH_OFFSET = (192 - 8) << 10,
    /* A block that keeps reading may be polling for another, which needs its turn on the worker. */
    READS_PER_TURN = 1024,
};

static const char *verb(unsigned access)
{
    return access & BELAY_WRITE ? "writes" : "reads";
}

static uint64_t ub_offset(const struct core *core, const struct belay_operand *tensor)
{
    return (uintptr_t)tensor->data - (uintptr_t)core->ub;
}

static _Noreturn COLD void fault_outside_ub(struct core *core, uint64_t start, uint64_t offset,
                                            uint64_t size, unsigned access)
{
    if (start >= UINT32_MAX)
        core_fault(core,
                   "is given a LocalTensor that has no buffer; call InitBuffer, then take the "
                   "tensor from AllocTensor, DeQue or Get");
    if (core->registers.used_end > core->ub_size)
        core_fault(core,
                   "%s %llu bytes at UB offset %llu, but UB has %u bytes and this kernel's "
                   "buffers add up to %u",
                   verb(access), (unsigned long long)size, (unsigned long long)start + offset,
                   core->ub_size, core->registers.used_end);
    core_fault(core, "%s %llu bytes at UB offset %lld, outside the %u bytes of UB", verb(access),
               (unsigned long long)size, (long long)start + (long long)offset, core->ub_size);
}

void local_check_start(struct core *core, const struct belay_operand *tensor, const char *role,
                       size_t alignment)
{
    uint64_t start = ub_offset(core, tensor);
    if (unlikely(start >= UINT32_MAX))
        fault_outside_ub(core, start, 0, 0, 0);
    if (unlikely(start & (alignment - 1)))
        core_fault(core, "has its %s at UB offset %llu, which is not a multiple of %zu bytes", role,
                   (unsigned long long)start, alignment);
}

void *local_bytes(struct core *core, const struct belay_operand *tensor, uint64_t offset,
                  uint64_t size, enum belay_unit unit, unsigned access)
{
    uint64_t start = ub_offset(core, tensor), at = start + offset;
    if (unlikely(at > core->ub_size || size > core->ub_size - at))
        fault_outside_ub(core, start, offset, size, access);
    if (unlikely(core->hazards)) {
        if (offset + size > tensor->room)
            core_mistake(core,
                         "%s %llu bytes past the end of its buffer, in whatever lies next in UB",
                         verb(access), (unsigned long long)(offset + size - tensor->room));
        hazards_local(core, (uint32_t)at, (uint32_t)size, unit, access);
    }
    return core->ub + at;
}

void local_clobber_scratch(struct core *core)
{
    if (core_arch(core) != 2201)
        return;
    if (core->registers.used_end > SCRATCH_OFFSET)
        core_mistake(core,
                     "uses the last 8 KiB of UB as scratch, but this kernel's buffers reach "
                     "%u bytes into them; keep the buffers within %d bytes",
                     core->registers.used_end - SCRATCH_OFFSET, SCRATCH_OFFSET);
    memset(core->ub + SCRATCH_OFFSET, 0xFF, UB_BLOCK);
}

static void check_global(struct core *core, const void *address, size_t size, unsigned access)
{
    struct region_text why;
    const struct grid *grid = core->block->grid;
    unsigned how = REGION_BY_TASK | REGION_BY_KERNEL | (access & BELAY_WRITE ? REGION_WRITE : 0);
    enum region_fault fault = region_check(grid->device->id, address, size, how, &why);
    if (likely(!fault))
        return;
    /* The checker has kinds of its own for the other faults. */
    if (fault == REGION_FAULT_PAGEABLE || fault == REGION_FAULT_NOT_MAPPED_HOST)
        core_fault(core, "%s %zu bytes of the host's memory: %s", verb(access), size, why.text);
    observe(accessed, &(struct access){.address = address,
                                       .size = size,
                                       .flags = access & BELAY_WRITE ? ACCESS_WRITE : ACCESS_READ,
                                       .pc = core->call->pc});
    block_fail(core->block, grid_exception_code(grid), core->call,
               "%s %zu bytes of memory that it may not use: %s", verb(access), size, why.text);
}

void *global_bytes(struct core *core, const void *address, size_t size, enum belay_unit unit,
                   unsigned access)
{
    const struct grid *grid = core->block->grid;
    if (unlikely(!address))
        core_fault(core, "%s a null address in GM; was SetGlobalBuffer called?", verb(access));
    if (grid_args_contain(grid, address, size))
        return (void *)address;
    if (!(access & BELAY_WRITE) && ++core->registers.global_reads % READS_PER_TURN == 0)
        traffic_give_way(core);
    address = kernel_unseal(address);
    if (!grid->device)
        return (void *)address;
    check_global(core, address, size, access);
    /* The kernel keeps such a reference, and its uses are raw accesses. */
    if (unlikely(access & BELAY_UNKNOWN_USE)) {
        aperture_open(address);
        return (void *)address;
    }
    if (unlikely(core->traffic))
        traffic_note(core, address, size, unit, access);
    return device_view_of(address);
}

/* Going around the cache is how a kernel waits for another block by hand. */
static void note_polling(struct core *core)
{
    traffic_passed_wait(core);
    traffic_give_way(core);
}

void *belay_global_element(const struct belay_call *call, const void *address, size_t size,
                           unsigned access)
{
    struct core *core = core_enter(call);
    if (access == (BELAY_READ | BELAY_UNCACHED))
        note_polling(core);
    return global_bytes(core, address, size, BELAY_UNIT_S, access);
}

void *belay_local_element(const struct belay_call *call, const struct belay_operand *tensor,
                          uint64_t index, unsigned access)
{
    size_t size = MAX(1, tensor->bits / 8);
    return local_bytes(core_enter(call), tensor, index * tensor->bits / 8, size, BELAY_UNIT_S,
                       access);
}

void raw_access(const void *address, size_t size, unsigned access, const void *pc)
{
    if (!current_block->grid->device)
        return;
    aperture_open(address);
    if (!runtime.options.check)
        return;
    /* Stacks, UB and the program's variables are in no region. */
    const void *unsealed = kernel_unseal(address);
    if (size == 0 || (unsealed == address && !region_find(address)))
        return;
    const struct belay_call call = {.pc = pc};
    struct core *core = core_enter(&call);
    check_global(core, unsealed, size, access);
    traffic_note(core, unsealed, size, BELAY_UNIT_S, access);
}

void belay_flush_cache(const struct belay_call *call, const void *address)
{
    struct core *core = core_enter(call);
    if (core->traffic)
        traffic_flush_cache(core->traffic, address);
    note_polling(core);
}
