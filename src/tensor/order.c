#include "tensor/order.h"

#include <math.h>
#include <string.h>

#include "base/compiler.h"
#include "base/simd.h"

enum {
    BLOCK = 64,     /* keys that are made at once */
    FEW_ITEMS = 40, /* are sorted by insertion */
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
};

/* The magnitudes of the usual NaNs. Their low bits are zeros, which a sort can skip. */
#define FLOAT_NAN INT32_C(0x7fc00000)
#define DOUBLE_NAN INT64_C(0x7ff8000000000000)

#define REAL_KEYS(real, integer, largest, nan)                                                     \
    SIMD_LOOP                                                                                      \
    for (int64_t i = 0; i < count; i++) {                                                          \
        const real x = ((const real *)numbers.values)[first + i];                                  \
        integer bits;                                                                              \
        memcpy(&bits, (const real *)numbers.values + first + i, sizeof(bits));                     \
        const integer magnitude = bits & (largest), key = bits < 0 ? -magnitude : magnitude;       \
        keys[i] = (isnan(x) ? (nan) : key) ^ (integer)flip;                                        \
    }

/* Also finds the least of them. */
SIMD_FUNCTION(make_keys,
              (int64_t *keys, struct numbers numbers, int64_t first, int64_t count,
               int64_t *least_key),
              (keys, numbers, first, count, least_key))
{
    const int64_t flip = -(int64_t)numbers.descending;
    if (numbers.dtype == ACL_FLOAT) {
        REAL_KEYS(float, int32_t, INT32_MAX, FLOAT_NAN)
    } else if (numbers.dtype == ACL_DOUBLE) {
        REAL_KEYS(double, int64_t, INT64_MAX, DOUBLE_NAN)
    } else {
        SIMD_LOOP
        for (int64_t i = 0; i < count; i++)
            keys[i] = ((const int64_t *)numbers.values)[first + i] ^ flip;
    }
    if (!least_key)
        return;
    int64_t least = INT64_MAX;
    SIMD_REDUCE(min, least)
    for (int64_t i = 0; i < count; i++)
        least = MIN(least, keys[i]);
    *least_key = least;
}

void order_keys(int64_t *keys, struct numbers numbers, int64_t first, int64_t count)
{
    make_keys(keys, numbers, first, count, NULL);
}

bool order_key_is_nan(int64_t key, aclDataType dtype)
{
    return dtype != ACL_INT64 && key == (dtype == ACL_FLOAT ? FLOAT_NAN : DOUBLE_NAN);
}

void order_list(struct ranked *items, struct numbers numbers)
{
    for (int64_t first = 0; first < numbers.count; first += BLOCK) {
        const int64_t count = min64(BLOCK, numbers.count - first);
        int64_t keys[BLOCK];
        order_keys(keys, numbers, first, count);
        for (int64_t i = 0; i < count; i++)
            items[first + i] = (struct ranked){keys[i], first + i};
    }
}

/* Above the least key, the keys differ only in the bits [low, high). */
struct spread {
    uint64_t least;
    int low, high;
};

static struct spread spread_of(const struct ranked *items, int64_t count)
{
    int64_t least = items->key, most = least;
    uint64_t differing = 0;
    for (int64_t i = 0; i < count; i++) {
        least = min64(least, items[i].key);
        most = max64(most, items[i].key);
        differing |= items[i].key ^ items->key;
    }
    if (!differing)
        return (struct spread){0};
    return (struct spread){least, __builtin_ctzll(differing),
                           64 - __builtin_clzll((uint64_t)most - (uint64_t)least)};
}

static inline unsigned digit_of(struct ranked item, uint64_t least, int shift)
{
    return ((uint64_t)item.key - least) >> shift & (DIGITS - 1);
}

static void count_digits(int64_t *counts, const struct ranked *items, int64_t count, uint64_t least,
                         int shift)
{
    memset(counts, 0, DIGITS * sizeof(*counts));
    for (int64_t i = 0; i < count; i++)
        counts[digit_of(items[i], least, shift)]++;
}

static void insertion_sort(struct ranked *items, int64_t count)
{
    for (int64_t next = 1; next < count; next++) {
        const struct ranked item = items[next];
        int64_t place = next;
        for (; place && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* It starts from the highest digit, so that the parts soon fit in the caches. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each digit. */
static void radix_sort(struct ranked *items, struct ranked *spare, int64_t count)
{
    const struct spread spread = spread_of(items, count);
    if (spread.high == spread.low)
        return;
    const int shift = MAX(spread.high - DIGIT_BITS, 0);
    int64_t ends[DIGITS];
    count_digits(ends, items, count, spread.least, shift);
    for (int64_t digit = 0, start = 0; digit < DIGITS; digit++) {
        start += ends[digit];
        ends[digit] = start - ends[digit];
    }
    for (int64_t i = 0; i < count; i++)
        spare[ends[digit_of(items[i], spread.least, shift)]++] = items[i];
    memcpy(items, spare, count * sizeof(*items));
    for (int64_t digit = 0, start = 0; digit < DIGITS && shift > spread.low;
         start = ends[digit++]) {
        if (ends[digit] - start > FEW_ITEMS)
            radix_sort(items + start, spare, ends[digit] - start);
        else
            insertion_sort(items + start, ends[digit] - start);
    }
}

void order_sort(struct ranked *items, struct ranked *spare, int64_t count)
{
    if (count > FEW_ITEMS)
        radix_sort(items, spare, count);
    else
        insertion_sort(items, count);
}

/* Keeps only the items whose highest digit is that of the one sought, until all are equal. */
struct ranked order_select(struct ranked *items, int64_t count, int64_t place)
{
    while (count > FEW_ITEMS) {
        const struct spread spread = spread_of(items, count);
        if (spread.high == spread.low)
            return items[place];
        const int shift = MAX(spread.high - DIGIT_BITS, 0);
        int64_t counts[DIGITS], kept = 0;
        count_digits(counts, items, count, spread.least, shift);
        unsigned digit = 0;
        while (place >= counts[digit])
            place -= counts[digit++];
        for (int64_t i = 0; i < count; i++) {
            const struct ranked item = items[i];
            items[kept] = item;
            kept += digit_of(item, spread.least, shift) == digit;
        }
        count = kept;
    }
    insertion_sort(items, count);
    return items[place];
}

/* Candidates gather until there are twice as many as wanted, and the worse half is dropped. */
static int64_t capacity(int64_t count, int64_t k)
{
    return min64(count, 2 * k + BLOCK);
}

size_t order_room(int64_t count, int64_t k)
{
    return 2 * capacity(count, k) * sizeof(struct ranked);
}

const struct ranked *order_first(struct numbers numbers, int64_t k, void *room)
{
    struct ranked *items = room, *spare = items + capacity(numbers.count, k);
    int64_t held = 0, worst = INT64_MAX; /* the last key that can still get in */
    for (int64_t first = 0; first < numbers.count; first += BLOCK) {
        const int64_t count = min64(BLOCK, numbers.count - first);
        int64_t keys[BLOCK], least;
        make_keys(keys, numbers, first, count, &least);
        for (int64_t i = 0; least <= worst && i < count; i++) {
            items[held] = (struct ranked){keys[i], first + i};
            held += keys[i] <= worst;
        }
        if (held >= 2 * k) {
            order_sort(items, spare, held);
            held = k;
            worst = items[k - 1].key - (items[k - 1].key > INT64_MIN);
        }
    }
    order_sort(items, spare, held);
    return items;
}
