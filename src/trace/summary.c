#include "trace/summary.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sync.h"

enum {
    NAME_WIDTH = 40
};

struct total {
    const char *category, *name;
    uint64_t count, time, bytes_read, bytes_written;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool started;
static void *tree; /* of totals, by category and name */
static struct total **totals;
static size_t total_count;

static int compare_names(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    int order = strcmp(a->category, b->category);
    return order ? order : strcmp(a->name, b->name);
}

static struct total *find_or_add_locked(const char *category, const char *name)
{
    struct total key = {.category = category, .name = name};
    struct total **found = tfind(&key, &tree, compare_names);
    if (found)
        return *found;

    struct total **grown = reallocarray(totals, total_count + 1, sizeof(struct total *));
    if (!grown)
        return NULL;
    totals = grown;
    struct total *total = malloc(sizeof(*total) + strlen(name) + 1);
    if (!total)
        return NULL;
    *total =
        (struct total){.category = category, .name = memcpy(total + 1, name, strlen(name) + 1)};
    totals[total_count++] = total;
    tsearch(total, &tree, compare_names);
    return total;
}

void summary_add(const struct slice *slice)
{
    if (!started)
        return;
    pthread_mutex_lock(&mutex);
    struct total *total = find_or_add_locked(slice->category, slice->name);
    if (total) {
        total->count++;
        total->time += slice->duration;
        total->bytes_read += slice->bytes_read;
        total->bytes_written += slice->bytes_written;
    }
    pthread_mutex_unlock(&mutex);
}

static int slowest_first(const void *left, const void *right)
{
    const struct total *a = *(struct total *const *)left, *b = *(struct total *const *)right;
    return (a->time < b->time) - (a->time > b->time);
}

static void print_category(FILE *out, const char *category)
{
    bool has_heading = false;
    for (size_t i = 0; i < total_count; i++) {
        const struct total *total = totals[i];
        if (strcmp(total->category, category) != 0)
            continue;
        if (!has_heading)
            fprintf(out, "\n%-*s %9s %11s %11s %14s %14s\n", NAME_WIDTH + 2, category, "count",
                    "total ms", "mean us", "bytes read", "bytes written");
        has_heading = true;
        fprintf(out, "  %-*s %9" PRIu64 " %11.3f %11.1f %14" PRIu64 " %14" PRIu64 "\n", NAME_WIDTH,
                total->name, total->count, (double)total->time / MILLISECOND,
                (double)total->time / MICROSECOND / (double)total->count, total->bytes_read,
                total->bytes_written);
    }
}

static void print_summary(void)
{
    static const char *const categories[] = {"operator", "kernel", "task", "call"};
    char *text = NULL;
    size_t size = 0;
    FILE *out = started ? open_memstream(&text, &size) : NULL;
    if (!out)
        return;
    fprintf(out, "belay: summary of %s (process %d); times are this CPU's, not an NPU's\n",
            program_invocation_short_name, getpid());
    pthread_mutex_lock(&mutex);
    if (total_count)
        qsort(totals, total_count, sizeof(struct total *), slowest_first);
    for (size_t i = 0; i < countof(categories); i++)
        print_category(out, categories[i]);
    pthread_mutex_unlock(&mutex);

    /* In one piece, so that the summaries of several processes do not interleave. */
    fclose(out);
    fwrite(text, 1, size, stderr);
    free(text);
}

static void stop_in_child(void)
{
    started = false;
}

void summary_start(void)
{
    started = true;
    pthread_atfork(NULL, NULL, stop_in_child);
    atexit(print_summary);
}
