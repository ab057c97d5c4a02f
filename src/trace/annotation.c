#include "trace/annotation.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trace/trace.h"

enum {
    TEXT_MAX = 256
};

struct annotation {
    enum annotation_kind kind;
    uint32_t id;
    const char *domain;
    char text[TEXT_MAX];
};

struct range {
    struct list link;
    enum range_family family;
    struct track track; /* of the thread that opened it */
    aclrtStream stream;
    struct annotation annotation;
};

struct marker {
    struct task task;
    struct annotation annotation;
};

struct interned {
    uint64_t id;
    char text[];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list ranges = LIST_INIT(ranges); /* newest first */
static uint32_t last_range_id;
static void *strings; /* a tsearch tree */

static void draw(const struct annotation *annotation, struct moment moment)
{
    timeline_annotation(moment, annotation->kind, annotation->id, annotation->domain,
                        annotation->text);
}

static aclError run_marker(struct task *task, struct stream *stream)
{
    (void)stream;
    draw(&container_of(task, struct marker, task)->annotation, trace_now());
    return ACL_SUCCESS;
}

static void describe_marker(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "the marker \"%s\"", ((const struct marker *)task)->annotation.text);
}

static aclError submit_marker(const struct annotation *annotation, struct stream *stream)
{
    static const struct task_type type = {
        .name = "PROFILER_TRACE_EX",
        .size = sizeof(struct marker),
        .run = run_marker,
        .describe = describe_marker,
    };
    struct marker marker = {{.type = &type, .quick = true}, *annotation};
    return stream_submit(stream, &marker.task, NULL, 0);
}

aclError annotation_mark(const char *domain, const char *text, struct stream *stream)
{
    struct annotation annotation = {.kind = ANNOTATION_MARK, .domain = domain};
    snprintf(annotation.text, TEXT_MAX, "%s", text);
    draw(&annotation, trace_now());
    return stream ? submit_marker(&annotation, stream) : ACL_SUCCESS;
}

struct stream *annotation_stream(aclrtStream handle)
{
    struct stream *stream = object_find(&stream_type, handle);
    bool takes_marker = stream && stream->mode == STREAM_QUEUES && !stream_is_unwaitable(stream) &&
                        stream->context == context_peek();
    return takes_marker ? stream : NULL;
}

static void draw_range_edge(const struct range *range)
{
    draw(&range->annotation, (struct moment){range->track, clock_now()});
    struct stream *stream = annotation_stream(range->stream);
    if (stream)
        submit_marker(&range->annotation, stream);
}

uint32_t annotation_start(enum range_family family, const char *domain, const char *text,
                          struct stream *stream)
{
    struct range *range = malloc(sizeof(*range));
    if (!range)
        return 0;
    *range = (struct range){
        .family = family,
        .track = {TRACK_HOST, this_thread->id},
        .stream = stream ? stream->object.handle : NULL,
        .annotation = {.kind = ANNOTATION_RANGE_START, .domain = domain},
    };
    snprintf(range->annotation.text, TEXT_MAX, "%s", text);

    pthread_mutex_lock(&mutex);
    last_range_id = last_range_id % UINT32_MAX + 1;
    range->annotation.id = last_range_id;
    struct range copy = *range; /* another thread may stop it from here on */
    list_prepend(&ranges, &range->link);
    pthread_mutex_unlock(&mutex);
    draw_range_edge(&copy);
    return copy.annotation.id;
}

/* With an `id` of 0, the calling thread's newest. */
static bool stop_range(enum range_family family, uint64_t id)
{
    struct range *found = NULL;
    pthread_mutex_lock(&mutex);
    list_for_each (struct range, range, &ranges, link) {
        if (range->family == family &&
            (id ? range->annotation.id == id : range->track.id == this_thread->id)) {
            found = range;
            list_remove(&range->link);
            break;
        }
    }
    pthread_mutex_unlock(&mutex);
    if (!found)
        return false;
    found->annotation.kind = ANNOTATION_RANGE_END;
    draw_range_edge(found);
    free(found);
    return true;
}

bool annotation_stop(enum range_family family, uint64_t id)
{
    return id && stop_range(family, id);
}

bool annotation_pop(enum range_family family)
{
    return stop_range(family, 0);
}

static int compare_ids(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

uint64_t annotation_intern(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (const char *at = text; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3;
    hash %= UINT64_MAX;

    struct interned *string = malloc(sizeof(*string) + strlen(text) + 1);
    if (!string)
        return UINT64_MAX;
    string->id = hash;
    memcpy(string->text, text, strlen(text) + 1);
    pthread_mutex_lock(&mutex);
    struct interned **kept = tsearch(string, &strings, compare_ids);
    if (!kept || *kept != string)
        free(string);
    pthread_mutex_unlock(&mutex);
    return kept ? hash : UINT64_MAX;
}

const char *annotation_text(uint64_t id)
{
    pthread_mutex_lock(&mutex);
    struct interned **found = tfind(&id, &strings, compare_ids);
    const char *text = found ? (*found)->text : NULL;
    pthread_mutex_unlock(&mutex);
    return text;
}
