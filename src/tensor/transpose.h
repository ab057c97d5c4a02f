/* Transposing a block of elements that fits in the caches. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * to[column][row] = from[row][column], for elements of `size` bytes at any alignment. A pitch is
 * the number of elements from one row of its array to the next.
 */
void transpose(void *to, int64_t to_pitch, const void *from, int64_t from_pitch, int64_t rows,
               int64_t columns, size_t size);
