#include "tensor/order.h"

#include <math.h>
#include <string.h>

#include "base/compiler.h"
#include "base/simd.h"

enum {
    BLOCK = 64,      /* keys that are made at once */
    FEW_ITEMS = 24,  /* are sorted by insertion */
    SHORT_LIST = 16, /* of the first items is kept in order all along */
    DIGIT_BITS = 11,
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

/* The highest bits in which keys differ, counting from the least key. */
struct digit {
    uint64_t least;
    int shift;
    int64_t values; /* 0 if all keys are equal */
    bool is_last;
};

/* It has about as many values as there are items, so that counting them is no burden. */
static struct digit highest_digit(const struct ranked *items, int64_t count)
{
    int64_t least = items->key, most = least;
    uint64_t differing = 0;
    for (int64_t i = 0; i < count; i++) {
        least = min64(least, items[i].key);
        most = max64(most, items[i].key);
        differing |= items[i].key ^ items->key;
    }
    if (!differing)
        return (struct digit){0};
    const uint64_t range = (uint64_t)most - (uint64_t)least;
    const int bits = MIN(DIGIT_BITS, 64 - __builtin_clzll(count)), low = __builtin_ctzll(differing);
    const int shift = MAX(64 - __builtin_clzll(range) - bits, low);
    return (struct digit){least, shift, (int64_t)(range >> shift) + 1, shift == low};
}

static inline int64_t digit_of(struct ranked item, struct digit digit)
{
    return (int64_t)(((uint64_t)item.key - digit.least) >> digit.shift);
}

static void count_digits(int64_t *counts, const struct ranked *items, int64_t count,
                         struct digit digit)
{
    memset(counts, 0, digit.values * sizeof(*counts));
    for (int64_t i = 0; i < count; i++)
        counts[digit_of(items[i], digit)]++;
}

/* Puts an item among the `count` before it, which are in order. */
static inline void insert(struct ranked *items, int64_t count, struct ranked item)
{
    for (; count && items[count - 1].key > item.key; count--)
        items[count] = items[count - 1];
    items[count] = item;
}

static void insertion_sort(struct ranked *items, int64_t count)
{
    for (int64_t next = 1; next < count; next++)
        insert(items, next, items[next]);
}

/* It starts from the highest digit, so that the parts soon fit in the caches. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each digit. */
static void radix_sort(struct ranked *items, struct ranked *spare, int64_t count)
{
    const struct digit digit = highest_digit(items, count);
    if (!digit.values)
        return;
    int64_t ends[digit.values];
    count_digits(ends, items, count, digit);
    for (int64_t value = 0, start = 0; value < digit.values; value++) {
        start += ends[value];
        ends[value] = start - ends[value];
    }
    for (int64_t i = 0; i < count; i++)
        spare[ends[digit_of(items[i], digit)]++] = items[i];
    memcpy(items, spare, count * sizeof(*items));
    if (digit.is_last)
        return;
    /* Small parts that follow one another are sorted in one go. */
    int64_t sorted = 0;
    for (int64_t value = 0, start = 0; value < digit.values; start = ends[value++]) {
        if (ends[value] - start > FEW_ITEMS) {
            insertion_sort(items + sorted, start - sorted);
            radix_sort(items + start, spare, ends[value] - start);
            sorted = ends[value];
        }
    }
    insertion_sort(items + sorted, count - sorted);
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
        const struct digit digit = highest_digit(items, count);
        if (!digit.values)
            return items[place];
        int64_t counts[DIGITS], value = 0, kept = 0;
        count_digits(counts, items, count, digit);
        while (place >= counts[value])
            place -= counts[value++];
        for (int64_t i = 0; i < count; i++) {
            const struct ranked item = items[i];
            items[kept] = item;
            kept += digit_of(item, digit) == value;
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
            const struct ranked item = {keys[i], first + i};
            if (k > SHORT_LIST) {
                items[held] = item;
                held += item.key <= worst;
            } else if (item.key <= worst) {
                insert(items, held, item);
                held = min64(held + 1, k);
                worst = held == k ? items[k - 1].key : worst;
            }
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
