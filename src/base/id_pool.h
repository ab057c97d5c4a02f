/* Small reusable numbers, lowest first. Thread-safe; all zeros is an empty pool. */
#pragma once

#include "base/sync.h"

#define ID_POOL_MAX 65536 /* a device's events */

/* Pools are static, so the bits that are never used take no memory. */
struct id_pool {
    struct spinlock lock;
    _Atomic uint32_t count;
    uint64_t taken[ID_POOL_MAX / 64];
};

/* Returns -1 when all of [0, limit) are taken. `limit` is the same at every call. */
int id_pool_take(struct id_pool *pool, uint32_t limit);
void id_pool_give(struct id_pool *pool, int id);
