#include "check/order/vector_clock.h"

#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "check/own_heap.h"

enum {
    FAN_BITS = 4,
    FAN = 1 << FAN_BITS
};

/* A node of height h covers FAN^(h+1) slots. A child is exactly one lower, or NULL. */
struct vector_clock {
    uint32_t references;
    uint32_t height;
    union {
        uint64_t times[FAN];
        struct vector_clock *children[FAN];
    };
};

static unsigned branch(uint32_t slot, uint32_t height)
{
    return slot >> (height * FAN_BITS) & (FAN - 1);
}

static bool covers(const struct vector_clock *clock, uint32_t slot)
{
    return (uint64_t)slot >> ((clock->height + 1) * FAN_BITS) == 0;
}

struct vector_clock *vector_clock_retain(struct vector_clock *clock)
{
    if (clock)
        clock->references++;
    return clock;
}

void vector_clock_release(struct vector_clock *clock)
{
    if (!clock || --clock->references)
        return;
    for (unsigned i = 0; clock->height && i < FAN; i++)
        vector_clock_release(clock->children[i]);
    free(clock);
}

void vector_clock_assign(struct vector_clock **clock, struct vector_clock *other)
{
    struct vector_clock *old = *clock;
    *clock = vector_clock_retain(other);
    vector_clock_release(old);
}

bool vector_clock_knows(const struct vector_clock *clock, struct stamp stamp)
{
    if (clock && !covers(clock, stamp.slot))
        clock = NULL;
    while (clock && clock->height)
        clock = clock->children[branch(stamp.slot, clock->height)];
    return (clock ? clock->times[branch(stamp.slot, 0)] : 0) >= stamp.time;
}

/* A node with the same contents, which takes references to the children. */
static struct vector_clock *copy_of(const struct vector_clock *node)
{
    struct vector_clock *copy = own_heap_resize(NULL, sizeof(*copy));
    *copy = *node;
    copy->references = 1;
    for (unsigned i = 0; copy->height && i < FAN; i++)
        vector_clock_retain(copy->children[i]);
    return copy;
}

static void add_level(struct vector_clock **clock)
{
    struct vector_clock *root = copy_of(&(struct vector_clock){.height = (*clock)->height + 1});
    root->children[0] = *clock;
    *clock = root;
}

static struct vector_clock *make_writable(struct vector_clock **node, uint32_t height)
{
    struct vector_clock *old = *node;
    if (!old) {
        *node = copy_of(&(struct vector_clock){.height = height});
    } else if (old->references > 1) {
        *node = copy_of(old);
        old->references--;
    }
    return *node;
}

void vector_clock_learn(struct vector_clock **clock, struct stamp stamp)
{
    if (vector_clock_knows(*clock, stamp))
        return;
    if (!*clock)
        make_writable(clock, 0);
    while (!covers(*clock, stamp.slot))
        add_level(clock);

    struct vector_clock *node = make_writable(clock, (*clock)->height);
    while (node->height)
        node = make_writable(&node->children[branch(stamp.slot, node->height)], node->height - 1);
    node->times[branch(stamp.slot, 0)] = stamp.time;
}

/* Of two leaves; the usual case along a chain of waits. It is written so that it vectorises. */
static bool is_nowhere_ahead(const struct vector_clock *a, const struct vector_clock *b)
{
    uint64_t differences = 0;
    for (unsigned i = 0; i < FAN; i++)
        differences |= b->times[i] - a->times[i];
    return differences >> 63 == 0;
}

/*
 * Of two nodes of one height. The result is one of them wherever it can be, which keeps nodes
 * shared; otherwise it is new, and has no references yet.
 */
static struct vector_clock *merged(struct vector_clock *a, struct vector_clock *b, bool join)
{
    if (a == b)
        return a;
    if (!a || !b)
        return !join ? NULL : a ? a : b;

    if (!a->height && is_nowhere_ahead(a, b))
        return join ? b : a;

    struct vector_clock result;
    result.height = a->height;
    if (a->height) {
        for (unsigned i = 0; i < FAN; i++)
            result.children[i] = merged(a->children[i], b->children[i], join);
    } else {
        for (unsigned i = 0; i < FAN; i++)
            result.times[i] = (a->times[i] > b->times[i]) == join ? a->times[i] : b->times[i];
    }

    if (memcmp(result.times, b->times, sizeof(result.times)) == 0)
        return b;
    if (memcmp(result.times, a->times, sizeof(result.times)) == 0)
        return a;
    struct vector_clock *node = copy_of(&result);
    node->references = 0;
    return node;
}

static void merge(struct vector_clock **clock, struct vector_clock *other, bool join)
{
    vector_clock_retain(other);
    while (*clock && other && (*clock)->height != other->height)
        add_level((*clock)->height < other->height ? clock : &other);
    vector_clock_assign(clock, merged(*clock, other, join));
    vector_clock_release(other);
}

void vector_clock_join(struct vector_clock **clock, struct vector_clock *other)
{
    merge(clock, other, true);
}

void vector_clock_meet(struct vector_clock **clock, struct vector_clock *other)
{
    merge(clock, other, false);
}
