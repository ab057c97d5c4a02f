#include "ascendc/cube/memories.h"

#include <string.h>
#include <sys/mman.h>

#include "ascendc/check/hazards.h"
#include "ascendc/core/atomics.h"

static const struct {
    const char *name;
    uint32_t size;
    uint32_t checker_offset; /* where the checker's marks of it start, after those of UB */
} memories[MEMORY_COUNT] = {
    [MEMORY_UB] = {"UB", 0, 0},
    [MEMORY_L1] = {"L1", 512 << 10, UB_MAX_SIZE},
    [MEMORY_L0A] = {"L0A", 64 << 10, UB_MAX_SIZE + (512 << 10)},
    [MEMORY_L0B] = {"L0B", L0B_SIZE, UB_MAX_SIZE + (576 << 10)},
    [MEMORY_L0C] = {"L0C", sizeof(union sums), UB_MAX_SIZE + (640 << 10)},
    [MEMORY_BIAS] = {"the bias table", 1 << 10, UB_MAX_SIZE + (768 << 10)},
    [MEMORY_SCALES] = {"the fixpipe buffer", 7 << 10, UB_MAX_SIZE + (769 << 10)},
    [MEMORY_GM] = {"GM", 0, 0},
};

struct cube *cube_of(struct core *core)
{
    if (unlikely(!core->cube)) {
        void *mapping = mmap(NULL, sizeof(struct cube), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping == MAP_FAILED)
            block_fail_no_memory(core->block);
        madvise(mapping, sizeof(struct cube), MADV_NOHUGEPAGE); /* most of it is never touched */
        core->cube = mapping;
    }
    if (unlikely(!core->registers.uses_cube)) {
        core->registers.uses_cube = true;
        core->cube->registers = (struct cube_registers){0};
    }
    return core->cube;
}

void cube_destroy(struct cube *cube)
{
    if (cube)
        munmap(cube, sizeof *cube);
}

struct core *cube_enter(const struct belay_call *call)
{
    struct core *core = core_enter(call);
    if (!core->block->grid->kernel->cube_share)
        core_fault(core, "needs a cube core, but this kernel runs only on vector cores; declare it "
                         "__cube__ or __mix__, or in CPU mode call SetKernelMode");
    return is_cube_core(core) ? core : NULL;
}

void belay_set_cube_mode(const struct belay_call *call, enum belay_cube_setting setting,
                         uint64_t value)
{
    struct cube_registers *registers = &cube_of(core_enter(call))->registers;
    registers->settings[setting] = value;
    if (setting == BELAY_CUBE_CLEAR_UNIT_FLAGS)
        memset(registers->is_full, 0, sizeof registers->is_full);
}

enum memory memory_at(struct core *core, unsigned position)
{
    switch (position) {
    case BELAY_POSITION_VECIN:
    case BELAY_POSITION_VECOUT:
    case BELAY_POSITION_VECCALC: return MEMORY_UB;
    case BELAY_POSITION_A1:
    case BELAY_POSITION_B1:
    case BELAY_POSITION_C1:
    case BELAY_POSITION_SPM:
    case BELAY_POSITION_TSCM: return MEMORY_L1;
    case BELAY_POSITION_A2: return MEMORY_L0A;
    case BELAY_POSITION_B2: return MEMORY_L0B;
    case BELAY_POSITION_CO1: return MEMORY_L0C;
    case BELAY_POSITION_C2: return MEMORY_BIAS;
    case BELAY_POSITION_C2PIPE2GM: return MEMORY_SCALES;
    default: core_fault(core, "names position %u, which is none of a core's memories", position);
    }
}

char *memory_start(struct core *core, enum memory memory)
{
    return memory == MEMORY_UB ? core->ub : cube_of(core)->windows[0][memory];
}

uint32_t memory_size(const struct core *core, enum memory memory)
{
    return memory == MEMORY_UB ? core->ub_size : memories[memory].size;
}

const char *memory_name(enum memory memory)
{
    return memories[memory].name;
}

void *belay_local_address(unsigned position, uint32_t offset)
{
    static const struct belay_call call = {.name = "a LocalTensor", .file = "?"};
    if (!current_block)
        return NULL;
    struct core *core = core_enter(&call);
    return (void *)((uintptr_t)memory_start(core, memory_at(core, position)) + offset);
}

enum memory memory_of(const struct core *core, const struct belay_operand *tensor)
{
    if (tensor->is_global)
        return MEMORY_GM;
    uintptr_t window = ((uintptr_t)tensor->data - (uintptr_t)core->cube) / MEMORY_WINDOW;
    return core->cube && window < MEMORY_GM ? (enum memory)window : MEMORY_UB;
}

enum memory require_memory(struct core *core, const struct belay_operand *tensor, const char *role,
                           unsigned allowed, size_t alignment)
{
    enum memory memory = memory_of(core, tensor);
    if (memory == MEMORY_UB)
        local_check_start(core, tensor, role, allowed & IN(UB) ? MIN(alignment, UB_BLOCK) : 1);
    if (!(allowed >> memory & 1))
        core_fault(core, "has its %s in %s, but takes it in %s%s", role, memory_name(memory),
                   memory_name((enum memory)__builtin_ctz(allowed)),
                   allowed & (allowed - 1) ? ", for instance" : "");
    if (memory == MEMORY_UB || memory == MEMORY_GM)
        return memory;
    size_t start = (size_t)((char *)tensor->data - memory_start(core, memory));
    if (start % alignment)
        core_fault(core, "has its %s at offset %zu of %s, which is not a multiple of %zu bytes",
                   role, start, memory_name(memory), alignment);
    return memory;
}

static void check_access(struct core *core, enum memory memory, char *bytes, uint32_t size,
                         enum belay_unit unit, unsigned access)
{
    struct cube *cube = core->cube;
    if (!cube->registers.has_clean_shadows) {
        cube->registers.has_clean_shadows = true;
        for (size_t i = 0; i < MEMORY_COUNT; i++)
            memset(cube->windows[1][i], 0, memories[i].size);
    }
    uint32_t at = (uint32_t)(bytes - cube->windows[0][memory]);
    if (buffer_is_freed(core, memory, at))
        core_finding(core, FINDING_MISUSE,
                     "%s a tensor after FreeTensor, when the queue may hand its buffer out again",
                     access & BELAY_WRITE ? "writes" : "reads");
    if (unit != BELAY_UNIT_S)
        hazards_local(core, memory, memories[memory].checker_offset + at, size, unit, access);
    if (access & BELAY_WRITE && !(access & ACCESS_KEEPS_CONTENTS))
        memset(bytes + SHADOW_DISTANCE, 0xFF, size);
}

static const void *global_address(const struct belay_operand *tensor, uint64_t offset)
{
    return tensor->data ? (const void *)((uintptr_t)tensor->data + offset) : NULL;
}

char *tensor_bytes(struct core *core, const struct belay_operand *tensor, uint64_t offset,
                   uint64_t size, enum belay_unit unit, unsigned access)
{
    enum memory memory = memory_of(core, tensor);
    if (memory == MEMORY_GM)
        return global_bytes(core, global_address(tensor, offset), size, unit, access, NULL);
    if (memory == MEMORY_UB)
        return local_bytes(core, tensor, offset, size, unit, access);

    char *start = memory_start(core, memory);
    uint64_t at = (uint64_t)((char *)tensor->data - start) + offset, room = memories[memory].size;
    if (unlikely(at > room || size > room - at))
        core_fault(core, "%s %llu bytes at offset %lld of %s, which has %u bytes",
                   access & BELAY_WRITE ? "writes" : "reads", (unsigned long long)size,
                   (long long)at, memory_name(memory), memories[memory].size);
    if (unlikely(core->hazards))
        check_access(core, memory, start + at, (uint32_t)size, unit, access);
    return start + at;
}

void tensor_store(struct core *core, const struct belay_operand *tensor, uint64_t offset,
                  const void *bytes, size_t size, enum belay_unit unit,
                  enum belay_atomic_operation atomic, enum belay_type type)
{
    if (!tensor->is_global) {
        memmove(tensor_bytes(core, tensor, offset, size, unit, BELAY_WRITE), bytes, size);
        return;
    }
    char *out = global_bytes(core, global_address(tensor, offset), size, unit,
                             BELAY_WRITE | (atomic ? ACCESS_IS_ATOMIC : 0), bytes);
    if (atomic)
        update_atomically(core, atomic, type, out, bytes, size);
    else
        memcpy(out, bytes, size);
}

static bool has_shadows(const struct core *core, const struct belay_operand *tensor)
{
    enum memory memory = memory_of(core, tensor);
    return core->hazards && memory != MEMORY_UB && memory != MEMORY_GM;
}

void tensor_move(struct core *core, const struct belay_transfer *transfer, uint64_t to,
                 uint64_t from, size_t size, enum belay_unit unit)
{
    const char *in = tensor_bytes(core, &transfer->src, from, size, unit, BELAY_READ);
    if (has_shadows(core, &transfer->src) && has_shadows(core, &transfer->dst)) {
        char *out = tensor_bytes(core, &transfer->dst, to, size, unit, BELAY_WRITE);
        memmove(out, in, size);
        memmove(out + SHADOW_DISTANCE, in + SHADOW_DISTANCE, size);
    } else {
        tensor_store(core, &transfer->dst, to, in, size, unit, core->registers.atomic_operation,
                     core->registers.atomic_type);
    }
}
