#pragma once

#include <cstdint>

struct Walk {
    uint64_t number, steps;
};

void launch_is_unfinished(void *stream, Walk *walk, uint64_t *answer);
void launch_is_odd(void *stream, Walk *walk, uint64_t *answer);
void launch_halve(void *stream, Walk *walk);
void launch_triple(void *stream, Walk *walk);
