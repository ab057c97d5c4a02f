/*
 * A file in Chrome's trace format. Each append overwrites the closing brackets and writes them
 * again in the same system call, so the file is strict JSON whenever and however the process ends.
 * The caller serialises the calls on one file.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct trace_file {
    char *path; /* NULL when closed */
    int fd;
    off_t end;   /* where the closing brackets start */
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
