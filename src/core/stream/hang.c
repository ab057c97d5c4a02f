#include "core/stream/hang.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/ctrl_c.h"
#include "core/stream/epoch.h"
#include "core/stream/extension.h"
#include "core/stream/label.h"
#include "core/stream/other_threads.h"

/*
 * The survey is not atomic, so it proves nothing alone. Two that agree, with no task ended between
 * them, do; they are this far apart so that every polled wait has looked again meanwhile.
 */
#define QUIET_TIME (40 * MILLISECOND)
/* Less is known of a thread that sleeps outside the runtime, so it is watched for longer. */
#define QUIET_TIME_OF_OTHERS SECOND
/* A wait that has seen no progress for this long is described, and goes on. */
#define LONG_WAIT (10 * SECOND)
/* After Ctrl-C the program gets a moment to end a wait itself. */
#define CTRL_C_DELAY SECOND

enum {
    MOST_STREAMS_LISTED = 16
};

struct survey {
    bool can_move;
    uint64_t progress;    /* changes whenever a task or a wait ends */
    uint64_t oldest_poll; /* no polled wait last looked before this */
    unsigned impatient;
};

static void survey_stream(struct stream *stream, void *argument)
{
    struct survey *survey = argument;
    enum stream_state state = stream->state;
    unsigned flags = stream->parking.flags;
    uint64_t deadline = stream->parking.deadline;
    survey->progress += stream->completed;

    if (stream->published != stream->submitted)
        survey->can_move = true;
    if (state == STREAM_IDLE)
        return;
    if (flags & PARK_EXTERNAL || (deadline && deadline != FOREVER))
        survey->can_move = true;
    else if (flags & PARK_POLLED) /* it is runnable for a moment at each poll */
        survey->oldest_poll = MIN(survey->oldest_poll, stream->parking.alarm - LONGEST_POLL);
    else if (state != STREAM_PARKED)
        survey->can_move = true;
}

static void survey_wait(struct wait *wait, void *argument)
{
    struct survey *survey = argument;
    survey->can_move |= wait->timeout != FOREVER || wait->external || wait->is_over(wait, false);
    survey->progress += wait->since;
    survey->impatient += !wait->patient;
}

static bool is_proved_dead(struct wait *wait, uint64_t now)
{
    struct survey survey = {.oldest_poll = FOREVER};
    wait_for_each(survey_wait, &survey);
    if (!survey.can_move)
        epoch_for_each_stream(survey_stream, &survey);
    struct other_threads others = {.may_act = true};
    if (!survey.can_move && !(wait->patient && survey.impatient))
        others = other_threads_survey(wait_has_thread);
    /* A server at rest looks just so, until a signal's handler wakes a thread to stop the others.
     */
    unsigned asleep = others.asleep - (extensions_busy_threads() ? 0 : others.serving);
    if (others.may_act || (wait->for_host && asleep)) {
        wait->quiet_since = 0;
        return false;
    }
    if (!wait->quiet_since || wait->quiet_progress != survey.progress + others.switches) {
        wait->quiet_since = now;
        wait->quiet_progress = survey.progress + others.switches;
    }
    return now - wait->quiet_since >= (asleep ? QUIET_TIME_OF_OTHERS : QUIET_TIME) &&
           survey.oldest_poll > wait->quiet_since;
}

struct listing {
    FILE *out;
    unsigned streams;
};

static void list_wait(struct wait *wait, void *argument)
{
    char what[256] = "work that it is giving time to end";
    if (wait->describe)
        wait->describe(wait, what, sizeof(what));
    fprintf(((struct listing *)argument)->out, "\n  thread %u is in %s, waiting for %s",
            wait->thread_id, wait->call ? wait->call : "the runtime", what);
}

static void list_task(FILE *out, const struct task *task)
{
    char text[256];
    fprintf(out, "is held at task %u, from %s: %s", task->id, task->call,
            task_describe(task, text, sizeof(text)));
    if (task->type->describe_obstacle) {
        task->type->describe_obstacle(task, text, sizeof(text));
        fprintf(out, ", %s", text);
    }
}

/* A polled wait is runnable for a moment at each poll. */
static bool borrow_between_polls(struct stream *stream)
{
    for (uint64_t deadline = deadline_after(GRACE_PERIOD); !stream_borrow(stream); usleep(100))
        if (!(stream->parking.flags & PARK_POLLED) || clock_now() >= deadline)
            return false;
    return true;
}

static void list_stream(struct stream *stream, void *argument)
{
    struct listing *listing = argument;
    if (stream->state == STREAM_IDLE || listing->streams++ >= MOST_STREAMS_LISTED)
        return;

    fprintf(listing->out, "\n  %s ", stream_name(stream).text);
    if (borrow_between_polls(stream)) {
        list_task(listing->out, stream->begun);
        stream_give_back(stream);
    } else if (stream->stopped) {
        fputs("was stopped by aclrtStreamStop", listing->out);
    } else {
        fprintf(listing->out, "is running, with %llu tasks ended",
                (unsigned long long)stream->completed);
    }
}

enum verdict {
    GOES_ON,
    GIVEN_UP, /* the wait fails, with the explanation as its message */
    DEAD,     /* and that is a finding too */
};

/* Says who waits for what. Returns whether the wait is to fail. */
static bool explain(const char *headline, enum verdict verdict)
{
    char *text = NULL;
    size_t size;
    struct listing listing = {open_memstream(&text, &size), 0};
    if (listing.out) {
        fputs(headline, listing.out);
        wait_for_each(list_wait, &listing);
        epoch_for_each_stream(list_stream, &listing);
        if (listing.streams > MOST_STREAMS_LISTED)
            fprintf(listing.out, "\n  and %u more streams", listing.streams - MOST_STREAMS_LISTED);
        fclose(listing.out);
    }

    const char *explanation = text ? text : headline;
    if (verdict != GOES_ON)
        error_note(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "%s", explanation);
    if (verdict == DEAD)
        observe(found, FINDING_DEADLOCK, NULL, explanation);
    if (verdict != DEAD || !runtime.options.check)
        fprintf(stderr, "belay: %s\n", explanation);
    free(text);
    return verdict != GOES_ON;
}

/* How long ago any work last got further, as far as this wait has seen. */
static uint64_t time_still(struct wait *wait, uint64_t now)
{
    uint64_t pulse = work_pulse();
    if (!wait->still_since || wait->pulse != pulse)
        wait->still_since = now;
    wait->pulse = pulse;
    return now - wait->still_since;
}

static bool is_given_up(struct wait *wait, uint64_t now, uint64_t still)
{
    if (!wait->hears_ctrl_c)
        ctrl_c_listen();
    wait->hears_ctrl_c = true;
    uint64_t pressed = ctrl_c_time();
    return pressed && wait->since < pressed + CTRL_C_MEMORY && now >= pressed + CTRL_C_DELAY &&
           still >= CTRL_C_DELAY;
}

bool hang_check(struct wait *wait, uint64_t now)
{
    uint64_t waited = now - wait->since, limit = runtime.options.hang_timeout_ns;
    bool is_untimed = wait->timeout == FOREVER;
    char headline[100];
    if (is_untimed && waited >= QUIET_TIME && is_proved_dead(wait, now))
        return explain(
            "deadlock: every thread is waiting and no task can run, so this wait cannot end", DEAD);
    if (wait->patient)
        return false;
    if (is_untimed && limit && waited >= limit) {
        snprintf(headline, sizeof(headline), "a wait has outlasted the hang timeout of %g s",
                 (double)limit / SECOND);
        return explain(headline, DEAD);
    }
    if (waited < QUIET_TIME)
        return false;

    uint64_t still = time_still(wait, now);
    if (is_given_up(wait, now, still))
        return explain("Ctrl-C has ended a wait that was making no progress", GIVEN_UP);
    if (!is_untimed || still < LONG_WAIT || wait->described ||
        (wait->for_host && !runtime.options.check))
        return false;
    wait->described = true;
    snprintf(headline, sizeof(headline), "a wait has seen no progress for %g s, and may yet end",
             (double)LONG_WAIT / SECOND);
    return explain(headline, GOES_ON);
}

void hang_forget(struct wait *wait)
{
    if (wait->hears_ctrl_c)
        ctrl_c_stop_listening();
}
