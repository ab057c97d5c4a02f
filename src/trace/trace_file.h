/*
 * A file in Chrome's trace format, which is strict JSON whenever and however the process ends. Its
 * last page ends with the closing brackets, and events replace the spaces before them. A kill can
 * cut a write short only between pages, so no write that matters crosses one.
 * The caller serialises the calls on one file.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/kept_fd.h"

enum {
    TRACE_FILE_PAGE = 4096, /* divides every size of page that Linux has */
    TRACE_FILE_LONGEST_APPEND = TRACE_FILE_PAGE - 16,
};

struct trace_file {
    char *path; /* absolute; NULL when closed */
    struct kept_fd descriptor;
    off_t end;   /* of the events */
    off_t size;  /* where the closing brackets end */
    off_t limit; /* RLIMIT_FSIZE, past which a write would kill the process */
};

/*
 * Replaces the file at `path`, unless another process of this run wrote or is writing it; then
 * the process id goes into the name. On failure errno has the cause.
 */
bool trace_file_open(struct trace_file *file, const char *path);

/* `events` are objects, each preceded by ",\n". On failure the file keeps what it had. */
bool trace_file_append(struct trace_file *file, const char *events, size_t size);

void trace_file_close(struct trace_file *file);
