#include "check/order/history.h"

#include <stdlib.h>
#include <string.h>

#include "check/own_heap.h"

/* Forgetting an old change can hide a race, but never invents one. */
enum {
    MAX_CHANGES = 64
};

struct change {
    uint64_t value;
    struct stamp stamp;
    struct vector_clock *clock;
};

struct history {
    struct change *changes; /* oldest first; never empty */
    size_t count, capacity;
    struct vector_clock *all;    /* what precedes any change */
    struct stamp last_pass;      /* the last wait to pass, */
    struct stamp last_cause;     /* and the oldest change that could have released it */
    struct stamp last_change[2]; /* to 0, and to anything else */
};

static void append(struct history *history, struct change change)
{
    if (history->count == MAX_CHANGES) {
        vector_clock_release(history->changes[0].clock);
        memmove(history->changes, history->changes + 1, --history->count * sizeof(change));
    } else if (history->count == history->capacity) {
        history->capacity = MAX(2 * history->capacity, 2);
        history->changes = own_heap_resize(history->changes, history->capacity * sizeof(change));
    }
    history->changes[history->count++] = change;
}

struct history *history_create(uint64_t value, struct vector_clock *clock)
{
    struct history *history = own_heap_new(struct history);
    append(history, (struct change){.value = value, .clock = vector_clock_retain(clock)});
    history->all = vector_clock_retain(clock);
    return history;
}

void history_destroy(void *record)
{
    struct history *history = record;
    for (size_t i = 0; i < history->count; i++)
        vector_clock_release(history->changes[i].clock);
    vector_clock_release(history->all);
    free(history->changes);
    free(history);
}

void history_change(struct history *history, struct actor *actor, uint64_t value, bool accumulates)
{
    if (actor == &host)
        host.stamp.time++;
    struct change change = {value, actor->stamp, NULL};
    history->last_change[value != 0] = actor->stamp;
    actor_release(actor, &change.clock);
    vector_clock_join(&history->all, change.clock);
    const struct change *last = &history->changes[history->count - 1];
    if (accumulates)
        vector_clock_join(&change.clock, last->clock);

    /* Setting what is known to be set already offers a wait nothing new. */
    if (!accumulates && last->value == value && actor_knows(actor, last->stamp))
        vector_clock_release(change.clock);
    else
        append(history, change);
}

void history_pass(struct history *history, struct actor *actor, const struct signal_test *test)
{
    struct vector_clock *certain = NULL;
    bool explained = false;
    for (size_t i = history->count; i-- > 0;) {
        const struct change *change = &history->changes[i];
        if (test->accepts(test->context, change->value)) {
            (explained ? vector_clock_meet : vector_clock_assign)(&certain, change->clock);
            explained = true;
            history->last_cause = change->stamp;
        }
        if (actor_knows(actor, change->stamp))
            break;
    }
    /* Changes that overlap in time may be noted in another order than they took effect. */
    actor_acquire(actor, explained ? certain : history->all);
    vector_clock_release(certain);
    history->last_pass = actor->stamp;
}

bool history_could_have_released(const struct history *history, const struct actor *actor)
{
    return !actor_knows(actor, history->last_pass) && !actor_knows(actor, history->last_cause);
}

bool history_could_cancel(const struct history *history, const struct actor *actor, uint64_t value)
{
    return !actor_knows(actor, history->last_change[!value]);
}
