/*
 * A value that streams change and wait for: a latch, a notify, a word of memory. Which change let
 * a wait pass in this run is an accident, so the wait follows only what precedes every change that
 * could have: one that gave a value it accepts, and that it does not know to have been overwritten.
 */
#pragma once

#include "check/order/actor.h"
#include "core/process/hooks.h"

struct history;

/* `clock` is what precedes the first value. */
struct history *history_create(uint64_t value, struct vector_clock *clock);
void history_destroy(void *history);

void history_change(struct history *history, struct actor *actor, uint64_t value, bool accumulates);
void history_pass(struct history *history, struct actor *actor, const struct signal_test *test);

/* Whether, with other timing, a change by this actor could have released the last wait instead. */
bool history_could_have_released(const struct history *history, const struct actor *actor);

/* Whether setting or clearing by this actor could come on either side of the opposite change. */
bool history_could_cancel(const struct history *history, const struct actor *actor, uint64_t value);
