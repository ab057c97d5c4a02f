/* Small reusable numbers, lowest first. Thread-safe; all zeros is an empty pool. */
#pragma once

#include "base/sync.h"

struct id_pool {
    struct spinlock lock;
    uint64_t *taken; /* a bit for each number, allocated on first use */
    _Atomic uint32_t count;
};

/* Returns -1 when all of [0, limit) are taken. `limit` is the same at every call. */
int id_pool_take(struct id_pool *pool, uint32_t limit);
void id_pool_give(struct id_pool *pool, int id);
