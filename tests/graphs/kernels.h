/* The kernels of kernels.asc, for C. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What ADD and MULTIPLY take. Block i changes words[i]. */
struct operands {
    int32_t *words;
    int64_t amount;
};

/* ADD and MULTIPLY are vector kernels, whose keys in the program's binary are 1 and 2. */
enum kernel {
    ADD,
    MULTIPLY,
    CUBE,
    MIXED,
};

const void *symbol_of(enum kernel kernel);

void launch_add(void *stream, int32_t *words, int64_t amount);
void launch_slow_add(void *stream, int32_t *word);
void launch_multiply(void *stream, int32_t *words, int64_t amount);

/* Adds 1 to *counter, and sets *condition to whether it is still below `limit`. */
void launch_count_up(void *stream, int32_t *counter, int32_t limit, uint64_t *condition);

#ifdef __cplusplus
}
#endif
