#include "base/id_pool.h"

#include <assert.h>

int id_pool_take(struct id_pool *pool, uint32_t limit)
{
    assert(limit <= ID_POOL_MAX);
    int id = -1;
    spin_lock(&pool->lock);
    if (pool->count < limit) {
        int word = 0;
        while (pool->taken[word] == UINT64_MAX)
            word++;
        int bit = __builtin_ctzll(~pool->taken[word]);
        pool->taken[word] |= UINT64_C(1) << bit;
        pool->count++;
        id = word * 64 + bit;
    }
    spin_unlock(&pool->lock);
    return id;
}

void id_pool_give(struct id_pool *pool, int id)
{
    spin_lock(&pool->lock);
    pool->taken[id / 64] &= ~(UINT64_C(1) << id % 64);
    pool->count--;
    spin_unlock(&pool->lock);
}
