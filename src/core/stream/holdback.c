#include "core/stream/holdback.h"

#include "core/stream/epoch.h"
#include "core/stream/extension.h"
#include "core/stream/monitor.h"

/* A host that watches memory instead of waiting still gets its result, after this long. */
#define LONGEST_HOLD SECOND
/* A task that is stuck for this long is left running while others are chosen, since it may need
 * them. */
#define LONGEST_STEP (250 * MILLISECOND)

static bool is_holding(const struct stream *stream)
{
    return stream->published != stream->submitted;
}

static void release(struct stream *stream, void *unused)
{
    (void)unused;
    stream_publish(stream, UINT64_MAX);
}

void holdback_release_all(void)
{
    if (holdback_is_on())
        epoch_for_each_stream(release, NULL);
}

struct survey {
    bool holding, moving;
};

static void count(struct stream *stream, void *argument)
{
    struct survey *survey = argument;
    survey->holding |= is_holding(stream);
    survey->moving |= stream_is_moving(stream) && stream->given_up_on != stream->completed + 1;
}

static struct survey survey_streams(void)
{
    struct survey survey = {.moving = extensions_busy_threads() > 0};
    epoch_for_each_stream(count, &survey);
    return survey;
}

/* Random. */

/* SplitMix64's output function. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static uint64_t draw(void)
{
    static _Atomic uint64_t draws;
    return mix(mix(runtime.options.seed) + ++draws * 0x9e3779b97f4a7c15);
}

/* Each candidate gets a ticket from the draw and its serial, so the list's order plays no part. */
struct lottery {
    uint64_t draw, best;
    struct stream *winner;
};

static void enter(struct stream *stream, void *argument)
{
    struct lottery *lottery = argument;
    uint64_t ticket = mix(lottery->draw ^ stream->object.serial);
    if (!is_holding(stream) || stream->state != STREAM_IDLE ||
        (lottery->winner && ticket < lottery->best))
        return;
    /* The list's own reference keeps the old winner alive while it is being walked. */
    if (lottery->winner)
        object_release(&lottery->winner->object);
    object_retain(&stream->object);
    lottery->winner = stream;
    lottery->best = ticket;
}

static bool is_still(void *unused)
{
    (void)unused;
    return !survey_streams().moving;
}

static void give_up_on(struct stream *stream, void *unused)
{
    (void)unused;
    if (stream_is_runnable(stream))
        stream->given_up_on = stream->completed + 1;
}

/* Runs one held task. Returns false if there is none to choose. */
static bool step(void)
{
    struct lottery lottery = {.draw = draw()};
    epoch_for_each_stream(enter, &lottery);
    if (!lottery.winner)
        return false;
    stream_publish(lottery.winner, lottery.winner->published + 1);
    object_release(&lottery.winner->object);
    if (!wait_grace(is_still, NULL, LONGEST_STEP))
        epoch_for_each_stream(give_up_on, NULL);
    return true;
}

static bool is_random(void)
{
    return runtime.options.schedule == SCHEDULE_RANDOM;
}

void holdback_after_submit(void)
{
    monitor_rouse();
    while (is_random() && draw() % 3 == 0 && step())
        continue;
}

void holdback_before_wait(struct wait *wait)
{
    if (!is_random() || wait->patient)
        return;
    while (!wait->is_over(wait, false)) {
        if (!step()) {
            holdback_release_all();
            return;
        }
    }
}

/* Lazy. */

void holdback_demand(struct stream *stream, uint64_t count)
{
    if (runtime.options.schedule == SCHEDULE_LAZY)
        stream_publish(stream, count);
}

void holdback_query(struct stream *stream, uint64_t count)
{
    if (is_random()) {
        step();
    } else if (stream && stream->published < count) {
        stream_publish(stream, count);
    } else if (is_still(NULL)) {
        holdback_release_all();
    }
}

/* Which stream will record a notify or store a value cannot be known, so then all must run. */
bool holdback_while_waiting(const struct wait *wait)
{
    if (!holdback_is_on() || wait->patient)
        return false;
    struct survey survey = survey_streams();
    if (survey.holding && !survey.moving)
        holdback_release_all();
    return survey.holding;
}

struct expiry {
    uint64_t now, next;
};

static void release_if_overdue(struct stream *stream, void *argument)
{
    struct expiry *expiry = argument;
    if (!is_holding(stream))
        return;
    uint64_t due = stream->held_since + LONGEST_HOLD;
    if (due <= expiry->now)
        release(stream, NULL);
    else
        expiry->next = MIN(expiry->next, due);
}

uint64_t holdback_tick(uint64_t now)
{
    struct expiry expiry = {now, FOREVER};
    if (holdback_is_on())
        epoch_for_each_stream(release_if_overdue, &expiry);
    return expiry.next;
}
