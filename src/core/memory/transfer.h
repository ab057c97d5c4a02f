/* Moving and filling bytes that have passed their checks. Large jobs spread over the workers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `height` rows of `width` bytes. A plain copy is one row, and needs no pitches. */
struct copy_rows {
    char *to;
    const char *from;
    size_t width, height;
    size_t to_pitch, from_pitch;
};

static inline bool ranges_overlap(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

/* It learns of the bytes through memcpy, so no faster copy may stand in for that. */
bool sanitizer_watches_memcpy(void);

/* Overlapping ranges are safe. */
void transfer_bytes(void *to, const void *from, size_t size);
void transfer_rows(const struct copy_rows *rows);

/* Repeats the four bytes of `pattern`. Unless they are all alike, `size` is a multiple of four. */
void transfer_fill(void *to, size_t size, uint32_t pattern);
