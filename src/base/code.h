/* Host code in this process: loading it from memory, and measuring it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/kept_fd.h"

struct loaded_code {
    void *library;
    struct kept_fd file;
    char path[64]; /* by which the loader, and a debugger, know it */
};

/* Loads a shared object and runs its constructors. Returns NULL, or else why it could not. */
const char *code_load(struct loaded_code *code, const void *bytes, size_t size);

/* Harmless on a zeroed record, or after a failed load. */
void code_unload(struct loaded_code *code);

/* The bytes of machine code in the function at `entry`, or 0 if it has no unwind information. */
size_t code_function_size(const void *entry);

struct code_segment {
    uintptr_t begin, end;
};

/* The loaded segment that holds `address`; all zero if none does. */
struct code_segment code_segment_of(uintptr_t address);
