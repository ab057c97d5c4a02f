/*
 * The checker's view of what one block does to GM. It passes the accesses on to the observers, in
 * runs; follows the core's scalar cache; and logs them, for ascendc/check/collisions.h.
 */
#pragma once

#include "ascendc/core/core.h"

struct traffic *traffic_create(void);
void traffic_destroy(struct traffic *traffic);
void traffic_begin(struct traffic *traffic);
void traffic_end(struct core *core);

/* `local` is the other end of a copy, in UB, and otherwise NULL. */
void traffic_note(struct core *core, const void *address, size_t size, enum belay_unit unit,
                  unsigned access, const void *local);

/* The scalar unit reads this byte of UB. */
void traffic_note_local_load(struct core *core, const void *local);

/* The line at `address`, or every line if that is NULL. */
void traffic_flush_cache(struct traffic *traffic, const void *address);

/* The rest work with or without the checker. */

/* The block is about to let others know that its writes are done. */
void traffic_publish(struct core *core);

/* It signals other blocks, perhaps while its copies to GM are still under way. */
void traffic_signal(struct core *core, bool follows_writes);

/* It has passed a barrier of all blocks, or else a wait for one of them. */
void traffic_passed_barrier(struct core *core);
void traffic_passed_wait(struct core *core);

/* It may be polling a flag in GM, so the other blocks of its worker get a turn. */
void traffic_give_way(struct core *core);
