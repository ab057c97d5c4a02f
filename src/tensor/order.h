/*
 * Putting numbers in order. Each number becomes a key: an integer that is ordered as the number is.
 * Both zeros have one key, and all NaNs have one that is larger than any other.
 */
#pragma once

#include "tensor/view.h"

/* An array of float, double or int64. If it is `descending`, its keys are complemented. */
struct numbers {
    const void *values;
    aclDataType dtype;
    int64_t count;
    bool descending;
};

void order_keys(int64_t *keys, struct numbers numbers, int64_t first, int64_t count);
bool order_key_is_nan(int64_t key, aclDataType dtype);

struct ranked {
    int64_t key, position;
};

/* Gives each number its key and its position. */
void order_list(struct ranked *items, struct numbers numbers);

/* Sorts stably. `spare` has room for as many items. */
void order_sort(struct ranked *items, struct ranked *spare, int64_t count);

/* The item that a sort would put in this place. It spoils the array. */
struct ranked order_select(struct ranked *items, int64_t count, int64_t place);

/* The first `k` items of the sorted list, where k > 0. `room` has order_room bytes. */
const struct ranked *order_first(struct numbers numbers, int64_t k, void *room);
size_t order_room(int64_t count, int64_t k);
