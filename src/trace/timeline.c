#include "trace/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json_text.h"
#include "base/sync.h"
#include "trace/trace_file.h"

enum {
    /* A device is drawn as a process and a stream as its thread, with ids that Linux never uses. */
    FIRST_DEVICE_ID = 10000000,
    IDS_PER_DEVICE = 100000,
    QUOTED_MAX = 512,
};

/* Has room for any one group of events, since every string in them is cut to QUOTED_MAX. */
struct events {
    size_t size;
    char text[4 * QUOTED_MAX + 1024];
};
_Static_assert(sizeof(struct events) <= TRACE_FILE_LONGEST_APPEND, "a group must fit in a page");

static struct output {
    struct trace_file file;
    void *named_tracks; /* a tsearch tree of thread ids */
} outputs[TIMELINE_OUTPUTS];

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint open_count;
static _Atomic uint64_t arrow_count;
static uint32_t own_pid;

static uint32_t process_of(struct track track)
{
    return track.device == TRACK_HOST ? own_pid
                                      : FIRST_DEVICE_ID + (uint32_t)track.device * IDS_PER_DEVICE;
}

static uint32_t thread_of(struct track track)
{
    return track.device == TRACK_HOST ? track.id : process_of(track) + 1 + track.id;
}

static PRINTF_LIKE(2, 3) void add(struct events *events, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    events->size += (size_t)vsnprintf(events->text + events->size,
                                      sizeof(events->text) - events->size, format, arguments);
    va_end(arguments);
}

static void add_string(struct events *events, const char *opening, const char *text)
{
    char quoted[QUOTED_MAX];
    add(events, "%s%s", opening, json_quote(text, quoted, sizeof(quoted)));
}

/* Leaves the object open for the caller's further members. */
static void begin_event(struct events *events, char phase, const char *name, struct moment moment)
{
    char quoted[QUOTED_MAX];
    add(events, ",\n{\"ph\":\"%c\",\"name\":%s,\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ".%03u",
        phase, json_quote(name, quoted, sizeof(quoted)), process_of(moment.track),
        thread_of(moment.track), moment.time / MICROSECOND, (unsigned)(moment.time % MICROSECOND));
}

static void add_name(struct events *events, const char *what, struct track track, const char *name)
{
    begin_event(events, 'M', what, (struct moment){.track = track});
    add_string(events, ",\"args\":{\"name\":", name);
    add(events, "}}");
}

static void add_track_names(struct events *events, struct track track)
{
    char name[64];
    if (track.device != TRACK_HOST) {
        snprintf(name, sizeof(name), "NPU %d", track.device);
        add_name(events, "process_name", track, name);
        snprintf(name, sizeof(name), "stream %u", track.id);
        add_name(events, "thread_name", track, name);
        return;
    }
    size_t size;
    snprintf(name, sizeof(name), "/proc/self/task/%u/comm", track.id);
    char *given = file_read(name, sizeof(name), &size);
    if (given)
        given[strcspn(given, "\n")] = '\0';
    add_name(events, "thread_name", track, given ? given : "thread");
    free(given);
}

static int compare_ids(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static void keep(void *id)
{
    (void)id;
}

static void close_locked(struct output *output)
{
    if (!output->file.path)
        return;
    trace_file_close(&output->file);
    tdestroy(output->named_tracks, keep);
    output->named_tracks = NULL;
    open_count--;
}

static void append_locked(struct output *output, const struct events *events)
{
    if (!output->file.path || trace_file_append(&output->file, events->text, events->size))
        return;
    fprintf(stderr, "belay: cannot write the trace %s: %s; it ends here, and the program goes on\n",
            output->file.path, strerror(errno));
    close_locked(output);
}

static void name_track_locked(struct output *output, struct track track)
{
    const void *id = (const void *)(uintptr_t)thread_of(track);
    if (!output->file.path || tfind(id, &output->named_tracks, compare_ids))
        return;
    tsearch(id, &output->named_tracks, compare_ids);
    struct events names = {0};
    add_track_names(&names, track);
    append_locked(output, &names);
}

static void emit(const struct events *events, struct track track)
{
    pthread_mutex_lock(&mutex);
    for (struct output *output = outputs; output < outputs + TIMELINE_OUTPUTS; output++) {
        name_track_locked(output, track);
        append_locked(output, events);
    }
    pthread_mutex_unlock(&mutex);
}

/* The child shares the descriptors, and must leave the files to its parent. */
static void stop_in_child(void)
{
    open_count = 0;
}

bool timeline_open(enum timeline_output output, const char *path)
{
    pthread_mutex_lock(&mutex);
    if (!own_pid) {
        own_pid = (uint32_t)getpid();
        pthread_atfork(NULL, NULL, stop_in_child);
    }
    bool opened = trace_file_open(&outputs[output].file, path);
    open_count += opened;
    pthread_mutex_unlock(&mutex);
    return opened;
}

void timeline_close(enum timeline_output output)
{
    pthread_mutex_lock(&mutex);
    close_locked(&outputs[output]);
    pthread_mutex_unlock(&mutex);
}

bool timeline_is_open(void)
{
    return open_count != 0;
}

static void add_arrow(struct events *events, const char *name, struct moment from, struct moment to)
{
    uint64_t id = ++arrow_count;
    begin_event(events, 's', name, from);
    add(events, ",\"cat\":\"arrow\",\"id\":%" PRIu64 "}", id);
    begin_event(events, 'f', name, to);
    add(events, ",\"cat\":\"arrow\",\"id\":%" PRIu64 ",\"bp\":\"e\"}", id);
}

void timeline_slice(const struct slice *slice, const struct moment *cause)
{
    if (!timeline_is_open())
        return;
    struct events events = {0};
    begin_event(&events, 'X', slice->name, slice->start);
    add(&events, ",\"dur\":%" PRIu64 ".%03u,\"cat\":\"%s\",\"args\":{\"result\":%d",
        slice->duration / MICROSECOND, (unsigned)(slice->duration % MICROSECOND), slice->category,
        slice->result);
    if (slice->start.track.device != TRACK_HOST)
        add(&events, ",\"task\":%u", slice->task_id);
    if (slice->bytes_read || slice->bytes_written)
        add(&events, ",\"bytes_read\":%" PRIu64 ",\"bytes_written\":%" PRIu64, slice->bytes_read,
            slice->bytes_written);
    if (slice->detail)
        add_string(&events, ",\"detail\":", slice->detail);
    add(&events, "}}");
    if (cause)
        add_arrow(&events, "queued", *cause, slice->start);
    emit(&events, slice->start.track);
}

void timeline_arrow(struct moment from, struct moment to)
{
    if (!timeline_is_open())
        return;
    struct events events = {0};
    add_arrow(&events, "signalled", from, to);
    emit(&events, to.track);
}

void timeline_annotation(struct moment moment, enum annotation_kind kind, uint32_t id,
                         const char *domain, const char *text)
{
    if (!timeline_is_open())
        return;
    struct events events = {0};
    begin_event(&events, (char)kind, text, moment);
    add_string(&events, ",\"cat\":", domain);
    if (kind == ANNOTATION_MARK)
        add(&events, ",\"s\":\"t\"}");
    else
        add(&events, ",\"id2\":{\"local\":\"0x%x\"}}", id);
    emit(&events, moment.track);
}

void timeline_memory(int device, uint64_t bytes)
{
    if (!timeline_is_open())
        return;
    struct events events = {0};
    struct moment now = {{.device = device}, clock_now()};
    begin_event(&events, 'C', "memory", now);
    add(&events, ",\"args\":{\"bytes\":%" PRIu64 "}}", bytes);
    emit(&events, now.track);
}
