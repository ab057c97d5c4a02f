/*
 * The cube unit's memories and registers. Each memory has a window of its own in the host's address
 * space, so a tensor's pointer says which memory it is in.
 *
 * Under the checker each byte has a shadow, which is not 0 once the byte holds a value. A load
 * moves the shadows as it does the bytes, by running once for each of the two planes.
 */
#pragma once

#include "ascendc/core/access.h"
#include "belay/cube_library.h"

enum {
    FRACTAL = 512,
    FRACTAL_ROWS = 16,
    SUM_FRACTAL = 1024, /* 16 by 16 sums, in L0C */
    MAX_SUMS = 32 << 10,
    L0B_SIZE = 64 << 10,
    CUBE_MEMORIES_SIZE = 776 << 10, /* all together */
    MEMORY_WINDOW = 2 << 20,
    SHADOW_DISTANCE = MEMORY_COUNT * MEMORY_WINDOW,
    MATMUL_TILES = 8,
};

union sums {
    float reals[MAX_SUMS];
    int32_t integers[MAX_SUMS];
};

/* What every block finds afresh. */
struct cube_registers {
    uint64_t settings[BELAY_CUBE_SETTINGS];
    struct belay_image images[2];
    bool is_full[MAX_SUMS * sizeof(float) / SUM_FRACTAL]; /* the unit flags */
    bool serves_matmul; /* so this vector core may use its cube core's L1 */
    bool has_clean_shadows;
    const struct belay_matmul *tile_owners[MATMUL_TILES];
    unsigned next_tile;
};

struct cube {
    char windows[2][MEMORY_COUNT][MEMORY_WINDOW]; /* bytes, then shadows */
    union sums product, part;                     /* scratch */
    union sums tiles[MATMUL_TILES];
    uint8_t sparse_indices[L0B_SIZE / 4];
    struct cube_registers registers;
};

/* Made on first use. */
struct cube *cube_of(struct core *core);
void cube_destroy(struct cube *cube);

/* Faults if the position has no local memory. */
enum memory memory_at(struct core *core, unsigned position);
char *memory_start(struct core *core, enum memory memory);
uint32_t memory_size(const struct core *core, enum memory memory);
const char *memory_name(enum memory memory);

/* Any local tensor that is in none of the cube's memories counts as in UB. */
enum memory memory_of(const struct core *core, const struct belay_operand *tensor);

/* Faults unless the tensor is in one of the set `memories`, on a multiple of `alignment`. */
enum memory require_memory(struct core *core, const struct belay_operand *tensor, const char *role,
                           unsigned memories, size_t alignment);
#define IN(memory) (1U << MEMORY_##memory)

/* local_bytes or global_bytes, for a tensor in any memory. A write marks the shadows, unless the
 * access has ACCESS_KEEPS_CONTENTS. */
char *tensor_bytes(struct core *core, const struct belay_operand *tensor, uint64_t offset,
                   uint64_t size, enum belay_unit unit, unsigned access);

/* Writes to a tensor in any memory. In GM, `atomic` says how elements of `type` are combined. */
void tensor_store(struct core *core, const struct belay_operand *tensor, uint64_t offset,
                  const void *bytes, size_t size, enum belay_unit unit,
                  enum belay_atomic_operation atomic, enum belay_type type);

/* Copies between tensors in any memories, with the shadows. */
void tensor_move(struct core *core, const struct belay_transfer *transfer, uint64_t to,
                 uint64_t from, size_t size, enum belay_unit unit);

/* For `for (plane = 0; plane < planes_end(core); plane += SHADOW_DISTANCE)`. */
static inline size_t planes_end(const struct core *core)
{
    return core->hazards ? 2 * SHADOW_DISTANCE : SHADOW_DISTANCE;
}

/* For a byte of a cube memory. Always true without the checker. */
static inline bool has_value(const struct core *core, const char *byte)
{
    return !core->hazards || byte[SHADOW_DISTANCE];
}

/* Begins a call that only a cube core carries out. NULL on a vector core. */
struct core *cube_enter(const struct belay_call *call);

/* DataCopy with a count or in blocks, where that is no business of a vector core's UB. Returns
 * false, having done nothing, for any other. In copies.c. */
bool cube_takes_copy(struct core *core, const struct belay_copy *copy, bool counts_elements);

/* The elements in a block, which Ascend C calls C0. */
static inline uint32_t block_elements(const struct belay_operand *tensor)
{
    return 8 * UB_BLOCK / tensor->bits;
}
