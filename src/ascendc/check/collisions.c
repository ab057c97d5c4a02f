#include "ascendc/check/collisions.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/process/hooks.h"

enum {
    MAX_LOGGED_WRITES = 1 << 20,
    MERGE_DISTANCE = 4, /* a loop often writes to a few outputs in turn */
};

struct collisions {
    struct grid_extension extension;
    struct write_log log;
};

void write_log_add(struct write_log *log, const struct logged_write *write)
{
    for (size_t back = 1; back <= MIN(log->count, MERGE_DISTANCE); back++) {
        struct logged_write *last = &log->entries[log->count - back];
        if (last->call.pc == write->call.pc && last->writer == write->writer &&
            last->phase == write->phase && last->kind == write->kind && write->begin <= last->end &&
            last->begin <= write->end) {
            last->begin = MIN(last->begin, write->begin);
            last->end = MAX(last->end, write->end);
            return;
        }
    }
    if (log->count == log->capacity) {
        size_t capacity = MAX(16, 2 * log->capacity);
        void *grown =
            capacity <= MAX_LOGGED_WRITES ? realloc(log->entries, capacity * sizeof *write) : NULL;
        if (!grown)
            return;
        log->entries = grown;
        log->capacity = capacity;
    }
    log->entries[log->count++] = *write;
}

static int by_phase_then_address(const void *left, const void *right)
{
    const struct logged_write *a = left, *b = right;
    if (a->phase != b->phase)
        return a->phase < b->phase ? -1 : 1;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return (a->writer > b->writer) - (a->writer < b->writer);
}

/* Of the writes swept so far: the one that reaches furthest, and the furthest by another block. */
struct frontier {
    const struct logged_write *best, *runner_up;
};

static const struct logged_write *rival(const struct frontier *frontier,
                                        const struct logged_write *write, uintptr_t from)
{
    const struct logged_write *other = frontier->best && frontier->best->writer == write->writer
                                           ? frontier->runner_up
                                           : frontier->best;
    return other && other->end > from ? other : NULL;
}

static void advance(struct frontier *frontier, const struct logged_write *write)
{
    const struct logged_write *best = frontier->best;
    if (!best || write->end > best->end) {
        if (best && best->writer != write->writer)
            frontier->runner_up = best;
        frontier->best = write;
    } else if (best->writer != write->writer &&
               (!frontier->runner_up || write->end > frontier->runner_up->end)) {
        frontier->runner_up = write;
    }
}

static const char *describe(const struct logged_write *write, char text[BLOCK_PLACE_MAX])
{
    const char *block = write->writer & 1 ? "cube block" : "block";
    if (write->call.name)
        snprintf(text, BLOCK_PLACE_MAX, "%s %u (%s at %s:%u)", block, write->writer >> 1,
                 write->call.name, write->call.file, write->call.line);
    else
        snprintf(text, BLOCK_PLACE_MAX, "%s %u (through a pointer)", block, write->writer >> 1);
    return text;
}

/* Reports the first collision of each kind, since a tiling mistake repeats at every boundary. */
static void search(const struct grid *grid, struct write_log *log)
{
    qsort(log->entries, log->count, sizeof *log->entries, by_phase_then_address);
    struct frontier plain = {0}, atomic = {0}, cached = {0};
    bool found_bytes = false, found_line = false;
    char first[BLOCK_PLACE_MAX], second[BLOCK_PLACE_MAX];
    for (const struct logged_write *write = log->entries; write < log->entries + log->count;
         write++) {
        if (write > log->entries && write->phase != write[-1].phase)
            plain = atomic = cached = (struct frontier){0};
        const struct logged_write *other = rival(&plain, write, write->begin);
        if (!other && write->kind != WRITE_ATOMIC)
            other = rival(&atomic, write, write->begin);
        if (other && !found_bytes) {
            found_bytes = true;
            report_finding_at(FINDING_KERNEL, write->call.pc,
                              "kernel %s: %s and %s both write the %zu bytes at %p, in no fixed "
                              "order; if a size was rounded up to 32 bytes, use DataCopyPad",
                              grid->kernel->name, describe(other, first), describe(write, second),
                              (size_t)(MIN(other->end, write->end) - write->begin),
                              (void *)write->begin);
        }
        uintptr_t line = write->begin & -(uintptr_t)SCALAR_LINE;
        if (!other && !found_line && write->kind == WRITE_CACHED &&
            (other = rival(&cached, write, line))) {
            found_line = true;
            report_finding_at(
                FINDING_KERNEL, write->call.pc,
                "kernel %s: %s and %s both store into the 64-byte line at %p; each "
                "core writes back its whole line, so stores are lost. Keep the blocks "
                "64 bytes apart, or write with DataCopyPad",
                grid->kernel->name, describe(other, first), describe(write, second), (void *)line);
        }
        advance(write->kind == WRITE_ATOMIC ? &atomic : &plain, write);
        if (write->kind == WRITE_CACHED)
            advance(&cached, write);
    }
}

static void finish(struct grid_extension *extension, struct grid *grid)
{
    struct collisions *collisions = container_of(extension, struct collisions, extension);
    if (collisions->log.count)
        search(grid, &collisions->log);
    free(collisions->log.entries);
    free(collisions);
}

void collisions_collect(struct grid *grid, struct write_log *log)
{
    if (grid->instances > 1 && log->count) {
        pthread_mutex_lock(&grid->mutex);
        struct collisions *collisions =
            grid->extension ? container_of(grid->extension, struct collisions, extension)
                            : calloc(1, sizeof *collisions);
        if (collisions) {
            collisions->extension.finish = finish;
            grid->extension = &collisions->extension;
            for (size_t i = 0; i < log->count; i++)
                write_log_add(&collisions->log, &log->entries[i]);
        }
        pthread_mutex_unlock(&grid->mutex);
    }
    log->count = 0;
}
