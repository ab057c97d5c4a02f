/* Every byte that the library touches, in UB or in GM, is asked for here first. */
#pragma once

#include "ascendc/core/core.h"

/* Beside those of enum belay_access. */
enum {
    ACCESS_IS_RAW = 1 << 5,
    ACCESS_KEEPS_CONTENTS = 1 << 6, /* the caller says which of the bytes get a value */
    ACCESS_IS_ATOMIC = 1 << 7,
};

/* A block that keeps reading may be polling for another, which needs its turn on the worker. */
enum {
    READS_PER_TURN = 1024,
};

/* Faults unless the tensor has a buffer and starts on a multiple of `alignment`. */
void local_check_start(struct core *core, const struct belay_operand *tensor, const char *role,
                       size_t alignment);

/* The `size` bytes at `offset` in a local tensor, which `unit` is about to read or write. */
void *local_bytes(struct core *core, const struct belay_operand *tensor, uint64_t offset,
                  uint64_t size, enum belay_unit unit, unsigned access);

/* Where to read or write the `size` bytes that the kernel knows as `address`. `local` is the
 * other end of a copy, in UB, and otherwise NULL. */
void *global_bytes(struct core *core, const void *address, size_t size, enum belay_unit unit,
                   unsigned access, const void *local);

/* A load or store by the instrumented code at `pc` of the running block, to any address outside its
 * stack and its windows. Where later ones need no such call, it opens a window. */
void raw_access(const void *address, size_t size, unsigned access, const void *pc);

/* Some instructions use the last 8 KiB of UB as scratch, whoever has data there. */
void local_clobber_scratch(struct core *core);
