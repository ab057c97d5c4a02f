/* The host's virtual memory calls, as the allocators need them. Failures leave errno set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum page_use {
    PAGES_HOST,   /* any thread may touch them */
    PAGES_DEVICE, /* only their second view may be touched */
};

size_t pages_host_size(void);

/* Inaccessible, granule-aligned addresses: exactly at `wanted`, unless that is NULL. */
char *pages_reserve(void *wanted, size_t size);

/* Makes addresses that the caller owns inaccessible again, and keeps them. */
bool pages_clear(char *base, size_t size);

/* Shows part of a file at addresses that the caller owns, and again `view` bytes from there. A
 * forked child inherits neither. */
bool pages_map(char *base, ptrdiff_t view, size_t size, int file, size_t offset, enum page_use use);

/* Makes the first view of device pages inaccessible again. */
void pages_close(char *base, size_t size);

/* Whether both ends of a range of the program's own memory can be read, or written. */
bool pages_accessible(const void *address, size_t size, bool write);

/* What ran out, and what raises the limit, given the errno of a call above. */
const char *pages_explain(int error);
