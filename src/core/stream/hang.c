#include "core/stream/hang.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/user_tsan.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/epoch.h"
#include "core/stream/extension.h"
#include "core/stream/label.h"

/*
 * The survey is not atomic, so it proves nothing alone. Two that agree, with no task ended between
 * them, do; they are this far apart so that every polled wait has looked again meanwhile.
 */
#define QUIET_TIME (40 * MILLISECOND)
/* Under the checker, a wait this long is described, and goes on. */
#define LONG_WAIT (10 * SECOND)

enum {
    MOST_STREAMS_LISTED = 16
};

struct survey {
    bool can_move;
    uint64_t progress;    /* changes whenever a task or a wait ends */
    uint64_t oldest_poll; /* no polled wait last looked before this */
    unsigned blocked, impatient;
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
    survey->blocked++;
    survey->impatient += !wait->patient;
}

/* ThreadSanitizer keeps a thread or two, which unlike any of Belay's block even SIGILL. */
static bool is_sanitizers(const char *thread)
{
    char path[sizeof("/proc/self/task//status") + NAME_MAX], line[128];
    snprintf(path, sizeof(path), "/proc/self/task/%s/status", thread);
    FILE *status = fopen(path, "re");
    bool blocks_faults = false;
    while (status && fgets(line, sizeof(line), status))
        if (strncmp(line, "SigBlk:", 7) == 0)
            blocks_faults = strtoull(line + 7, NULL, 16) >> (SIGILL - 1) & 1;
    if (status)
        fclose(status);
    return blocks_faults;
}

/* Without /proc nothing can be proved, which is the safe way to be wrong. */
static unsigned count_program_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return UINT32_MAX;
    unsigned count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.' && !(tsan_is_loaded() && is_sanitizers(entry->d_name));
    closedir(tasks);
    return count - spawned_thread_count() + extensions_busy_threads();
}

static bool is_proved_dead(struct wait *wait, uint64_t now)
{
    struct survey survey = {.oldest_poll = FOREVER};
    wait_for_each(survey_wait, &survey);
    if (!survey.can_move)
        epoch_for_each_stream(survey_stream, &survey);
    if (survey.can_move || (wait->patient && survey.impatient) ||
        survey.blocked < count_program_threads()) {
        wait->quiet_since = 0;
        return false;
    }
    if (!wait->quiet_since || wait->quiet_progress != survey.progress) {
        wait->quiet_since = now;
        wait->quiet_progress = survey.progress;
    }
    return now - wait->quiet_since >= QUIET_TIME && survey.oldest_poll > wait->quiet_since;
}

static void survey_motion(struct stream *stream, void *argument)
{
    struct survey *survey = argument;
    survey->can_move |= stream_is_moving(stream);
    survey->progress += stream->completed + 1;
}

/* Work that passes from stream to stream can slip by one walk, but not without ending a task. */
bool work_is_moving(void)
{
    struct survey first = {0}, second = {0};
    epoch_for_each_stream(survey_motion, &first);
    if (first.can_move || extensions_are_working())
        return true;
    epoch_for_each_stream(survey_motion, &second);
    return second.can_move || second.progress != first.progress;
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

/* Says who waits for what. A wait that `fails` leaves that as its message, and as a finding. */
static void explain(const char *headline, bool fails)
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
    if (fails) {
        error_note(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "%s", explanation);
        observe(found, FINDING_DEADLOCK, NULL, explanation);
    }
    if (!fails || !runtime.options.check)
        fprintf(stderr, "belay: %s\n", explanation);
    free(text);
}

bool hang_check(struct wait *wait, uint64_t now)
{
    uint64_t waited = now - wait->since, limit = runtime.options.hang_timeout_ns;
    if (waited >= QUIET_TIME && is_proved_dead(wait, now)) {
        explain("deadlock: every thread is waiting and no task can run, so this wait cannot end",
                true);
        return true;
    }
    if (wait->patient)
        return false;

    char headline[100];
    if (limit && waited >= limit) {
        snprintf(headline, sizeof(headline), "a wait has outlasted the hang timeout of %g s",
                 (double)limit / SECOND);
        explain(headline, true);
        return true;
    }
    if (runtime.options.check && waited >= LONG_WAIT && !wait->described) {
        wait->described = true;
        snprintf(headline, sizeof(headline), "a wait has lasted %g s, and may yet end",
                 (double)LONG_WAIT / SECOND);
        explain(headline, false);
    }
    return false;
}
