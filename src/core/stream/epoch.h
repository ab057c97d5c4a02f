/*
 * Epochs keep lucky programs lucky. Each task is stamped with the epoch in which it was queued, so
 * memory that was freed in epoch E may be reused once epoch_oldest() is above E.
 */
#pragma once

#include "core/stream/stream.h"

extern _Atomic uint64_t epoch_now;

/* Ends the current epoch and returns it. Every task queued so far has that epoch or an older one.
 */
uint64_t epoch_advance(void);

/* The epoch of the oldest unfinished task, or UINT64_MAX. One load when nothing has been queued. */
uint64_t epoch_oldest(void);

/* Regions collect the bits of the streams that may touch them. Several streams share a bit. */
static inline uint64_t stream_bit(const struct stream *stream)
{
    /* A stored task may be launched from any stream. */
    if (load_relaxed(&stream->mode) != STREAM_QUEUES)
        return UINT64_MAX;
    return UINT64_C(1) << (unsigned)stream->id % 64;
}

/* False only if no stream has unfinished work. */
bool epoch_has_streams(void);

/* Called as an idle stream takes work, under its lock. */
void epoch_track_locked(struct stream *stream);

/* Every stream that has unfinished work, and perhaps a few more. */
void epoch_for_each_stream(void (*visit)(struct stream *stream, void *argument), void *argument);
