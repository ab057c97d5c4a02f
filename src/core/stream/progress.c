#include "core/stream/progress.h"

#include "core/stream/epoch.h"
#include "core/stream/extension.h"
#include "core/stream/holdback.h"
#include "core/stream/wait.h"
#include "core/stream/watchdog.h"

/* About what an NPU needs for the shortest task. */
#define TASK_TIME (2 * MICROSECOND)
#define LOOK_INTERVAL (10 * MILLISECOND)

/* How many tasks a stored stream has run beyond one pass, in this execution. */
static uint64_t repeats(const struct stream *stream)
{
    if (stream->mode != STREAM_STORES)
        return 0;
    uint64_t first_pass_ends = stream->first_pass_ends, completed = stream->completed;
    return completed - MIN(completed, first_pass_ends);
}

uint64_t stream_stall(const struct stream *stream)
{
    uint64_t task_stall = stream->task_stall, loop_stall = repeats(stream) * TASK_TIME;
    return stream_is_moving(stream) ? MAX(task_stall, loop_stall) : FOREVER;
}

/* Of the work that was queued up to `epoch`. */
struct motion {
    uint64_t epoch, stream_bits;
    uint64_t least_stall;
    uint64_t ends;   /* changes when a task ends, loops aside */
    uint64_t steps;  /* changes when any does */
    bool unfinished; /* some stream in `stream_bits` has work left */
};

static void add_stream(struct stream *stream, void *argument)
{
    struct motion *motion = argument;
    if (stream->epoch > motion->epoch)
        return;
    uint64_t stall = stream == this_thread->running ? FOREVER : stream_stall(stream);
    motion->least_stall = MIN(motion->least_stall, stall);
    motion->unfinished |= (stream_bit(stream) & motion->stream_bits) != 0;
    motion->ends += repeats(stream) ? 0 : stream->completed + 1;
    motion->steps += stream->completed + 1;
}

static struct motion survey(uint64_t epoch, uint64_t stream_bits)
{
    struct motion motion = {epoch, stream_bits, .least_stall = FOREVER};
    epoch_for_each_stream(add_stream, &motion);
    for_each_extension (extension, is_advancing)
        if (extension->is_advancing())
            motion.least_stall = 0;
    return motion;
}

bool patience_has_run_out(struct patience *patience, uint64_t now)
{
    if (now < patience->next_look)
        return false;
    bool is_first_look = !patience->epoch;
    if (is_first_look) {
        patience->epoch = epoch_advance();
        patience->quiet_since = MAX(patience->next_look - patience->timeout, watchdogs_last_busy());
    }
    struct motion motion = survey(patience->epoch, 0);
    uint64_t stall = is_first_look || motion.ends == patience->ends ? motion.least_stall : 0;
    patience->ends = motion.ends;
    patience->quiet_since = MAX(patience->quiet_since, now - MIN(now, stall));

    uint64_t end = patience->quiet_since + patience->timeout;
    if (now < end)
        patience->next_look = MIN(end, now + MAX(LOOK_INTERVAL, patience->timeout / 16));
    return now >= end;
}

/* Work that passes from stream to stream can slip by one walk, but not without ending a task. */
bool work_is_moving(void)
{
    struct motion first = survey(UINT64_MAX, 0);
    if (first.least_stall != FOREVER || extensions_are_working())
        return true;
    struct motion second = survey(UINT64_MAX, 0);
    return second.least_stall != FOREVER || second.steps != first.steps;
}

uint64_t work_pulse(void)
{
    return survey(UINT64_MAX, 0).steps + watchdogs_last_busy();
}

static bool is_settled(void *argument)
{
    const struct motion *wanted = argument;
    struct motion first = survey(wanted->epoch, wanted->stream_bits);
    if (!first.unfinished || first.least_stall < GRACE_PERIOD)
        return !first.unfinished;
    /* What is left waits, or is stuck; and nothing else is running that might release it. */
    struct motion second = survey(wanted->epoch, 0);
    return second.least_stall >= GRACE_PERIOD &&
           (second.least_stall == FOREVER ? second.steps == first.steps
                                          : second.ends == first.ends);
}

void epoch_settle(uint64_t stream_bits)
{
    if (!stream_bits || !epoch_has_streams() || holdback_is_on() || this_thread->running)
        return;
    wait_grace(is_settled, &(struct motion){epoch_advance(), .stream_bits = stream_bits},
               GRACE_PERIOD);
}
