/* Events of the timeline, written at once to every open output. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum timeline_output {
    TIMELINE_OPTION,   /* --trace */
    TIMELINE_PROFILER, /* between aclprofStart and aclprofStop */
    TIMELINE_OUTPUTS
};

enum {
    TRACK_HOST = -1
};

struct track {
    int device;  /* or TRACK_HOST */
    uint32_t id; /* of the stream or the thread */
};

struct moment {
    struct track track;
    uint64_t time;
};

/* A call or a task. */
struct slice {
    struct moment start;
    uint64_t duration;
    const char *category, *name;
    const char *detail; /* may be NULL */
    uint32_t task_id;   /* on a stream's track */
    uint64_t bytes_read, bytes_written;
    int result;
};

/* On failure errno has the cause. An output that later fails says so on stderr and closes. */
bool timeline_open(enum timeline_output output, const char *path);
void timeline_close(enum timeline_output output);
bool timeline_is_open(void);

/* `cause`, unless NULL, is where an arrow to the slice starts. */
void timeline_slice(const struct slice *slice, const struct moment *cause);

/* Both ends must lie inside slices, which may be written later. */
void timeline_arrow(struct moment from, struct moment to);

/* Each is the phase letter that the format gives it. */
enum annotation_kind {
    ANNOTATION_MARK = 'i',
    ANNOTATION_RANGE_START = 'b',
    ANNOTATION_RANGE_END = 'e',
};

/* The two ends of a range share `id`, `domain` and `text`. */
void timeline_annotation(struct moment moment, enum annotation_kind kind, uint32_t id,
                         const char *domain, const char *text);

void timeline_memory(int device, uint64_t bytes);
