/* The kernel binary format, which the compiler driver writes and aclrtBinaryLoad reads: this
 * header, then a shared object for the host. docs/building-kernels.md describes it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define KERNEL_IMAGE_MAGIC "\177BELAYKB"

enum {
    KERNEL_IMAGE_VERSION = 1
};

/* Little-endian. Every version keeps the magic and the version where they are. */
struct kernel_image_header {
    char magic[8];
    uint32_t version;
    uint32_t abi_version; /* BELAY_KERNEL_ABI_VERSION of the kernels */
    uint64_t code_size;
    uint64_t checksum; /* FNV-1a of the fields above, then of the code */
};

struct kernel_image {
    const void *code;
    size_t code_size;
};

struct kernel_image_header kernel_image_header(const void *code, size_t code_size);

/* Finds the code in `data`, and returns NULL; or returns why not, as the predicate of a sentence:
 * "is damaged: ...". Bytes after the code are ignored. */
const char *kernel_image_open(const void *data, size_t size, struct kernel_image *image);
