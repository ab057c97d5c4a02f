#include "tensor/transpose.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

/* Every processor has vectors of this size, and instructions that interleave two of them. */
typedef uint8_t vector __attribute__((vector_size(16)));

#define SHUFFLE(type, a, b, ...)                                                                   \
    ((vector)__builtin_shufflevector((type __attribute__((vector_size(16))))(a),                   \
                                     (type __attribute__((vector_size(16))))(b), __VA_ARGS__))

/* The elements of `a` and `b` in turn. */
INLINE void interleave(vector out[2], vector a, vector b, int64_t size)
{
    switch (size) {
    case 1:
        out[0] = SHUFFLE(uint8_t, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        out[1] =
            SHUFFLE(uint8_t, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
        break;
    case 2:
        out[0] = SHUFFLE(uint16_t, a, b, 0, 8, 1, 9, 2, 10, 3, 11);
        out[1] = SHUFFLE(uint16_t, a, b, 4, 12, 5, 13, 6, 14, 7, 15);
        break;
    case 4:
        out[0] = SHUFFLE(uint32_t, a, b, 0, 4, 1, 5);
        out[1] = SHUFFLE(uint32_t, a, b, 2, 6, 3, 7);
        break;
    default:
        out[0] = SHUFFLE(uint64_t, a, b, 0, 2);
        out[1] = SHUFFLE(uint64_t, a, b, 1, 3);
        break;
    }
}

/* A square that is one vector wide. Interleaving its halves log2(side) times transposes it. */
INLINE void transpose_square(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                             int64_t size)
{
    const int64_t side = (int64_t)sizeof(vector) / size;
    vector rows[sizeof(vector)], mixed[sizeof(vector)];
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        memcpy(&rows[i], from + i * from_pitch * size, sizeof(vector));
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctzll(side); round++) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < side / 2; i++)
            interleave(&mixed[2 * i], rows[i], rows[i + side / 2], size);
#pragma GCC unroll 16
        for (int64_t i = 0; i < side; i++)
            rows[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        memcpy(to + i * to_pitch * size, &rows[i], sizeof(vector));
}

INLINE void transpose_sized(char *to, int64_t to_pitch, const char *from, int64_t from_pitch,
                            int64_t rows, int64_t columns, int64_t size)
{
    const int64_t side = (int64_t)sizeof(vector) / size;
    const int64_t whole_rows = rows - rows % side, whole_columns = columns - columns % side;
    /* Four squares fill a cache line of `to`, so that no line is needed again after many others. */
    for (int64_t top = 0; top < whole_rows; top += 4 * side) {
        const int64_t bottom = top + 4 * side < whole_rows ? top + 4 * side : whole_rows;
        for (int64_t column = 0; column < whole_columns; column += side) {
            for (int64_t row = top; row < bottom; row += side)
                transpose_square(to + (column * to_pitch + row) * size, to_pitch,
                                 from + (row * from_pitch + column) * size, from_pitch, size);
        }
    }
    for (int64_t column = whole_rows < rows ? 0 : whole_columns; column < columns; column++) {
        for (int64_t row = column < whole_columns ? whole_rows : 0; row < rows; row++)
            memcpy(to + (column * to_pitch + row) * size, from + (row * from_pitch + column) * size,
                   size);
    }
}

void transpose(void *to, int64_t to_pitch, const void *from, int64_t from_pitch, int64_t rows,
               int64_t columns, size_t size)
{
    switch (size) {
    case 1: transpose_sized(to, to_pitch, from, from_pitch, rows, columns, 1); break;
    case 2: transpose_sized(to, to_pitch, from, from_pitch, rows, columns, 2); break;
    case 4: transpose_sized(to, to_pitch, from, from_pitch, rows, columns, 4); break;
    case 8: transpose_sized(to, to_pitch, from, from_pitch, rows, columns, 8); break;
    default: transpose_sized(to, to_pitch, from, from_pitch, rows, columns, 16); break;
    }
}
