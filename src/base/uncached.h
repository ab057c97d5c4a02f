/* Writing around the CPU's caches, for more bytes than they hold. */
#pragma once

#include <stddef.h>

/*
 * A memcpy that spares reading the destination first. glibc's does so only for sizes that it
 * derives from the whole processor's cache, which on a large server is hundreds of megabytes.
 */
void copy_uncached(void *to, const void *from, size_t size);

/* The same in two steps. Between them, other threads may see later stores before the copy's. */
void begin_uncached_copy(void *to, const void *from, size_t size);
void finish_uncached_copies(void);
