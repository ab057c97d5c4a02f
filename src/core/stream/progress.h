/*
 * Telling work that is slow from work that is stuck. A CPU may be a thousand times slower than an
 * NPU, so no timeout or grace period runs while work is getting further.
 *
 * Queued tasks are finite, and always count as progress. Only two things can go on for ever: one
 * task, and a loop in a model. Each is therefore charged the least time that it would have taken on
 * an NPU. That is its *stall*, and a timeout runs as fast as the least stall grows.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stream;

/* A stream's stall, or FOREVER if it is waiting or has nothing to do. */
uint64_t stream_stall(const struct stream *stream);

/* A timeout that counts only time without progress. Set the first two fields and zero the rest. */
struct patience {
    uint64_t timeout;
    uint64_t next_look; /* at first, when a plain timeout would expire */

    /* From then on. Later work is ignored, or a busy thread could put the end off for ever. */
    uint64_t epoch;
    uint64_t quiet_since, ends;
};

/* Cheap until `next_look`, which it moves on. */
bool patience_has_run_out(struct patience *patience, uint64_t now);

/* How long stuck work is given before it is dropped or overtaken. */
#define GRACE_PERIOD SECOND

/* Whether any task or callback can get further without the program's help. */
bool work_is_moving(void);

/* A number that changes as work gets further. */
uint64_t work_pulse(void);

/*
 * For blocking copies: lets what is already queued on those streams (see stream_bit) get as far as
 * it can without the host. It is not synchronisation, and does nothing under a schedule that holds
 * work back.
 */
void epoch_settle(uint64_t stream_bits);
