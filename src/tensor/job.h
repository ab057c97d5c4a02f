/* A job: one run of an operator, and the services that its code uses. */
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"
#include "tensor/view.h"

enum touch {
    TOUCH_READ,
    TOUCH_WRITE
};

struct job {
    /* Set by whoever starts the job. */
    const void *arguments, *state;
    const struct view *operands; /* see job_bind */
    unsigned threads;
    /* Calls body(context, i) for each i below `count`, on up to `threads` threads at once. */
    void (*run_parallel)(size_t count, void (*body)(void *context, size_t index), void *context);
    void (*observer)(const struct view *view, enum touch touch); /* NULL if nobody listens */

    atomic_bool failed; /* or was interrupted; either way the remaining work is skipped */
    char failure[512];
    struct job_block *blocks;
};

typedef void job_function(struct job *job);

/*
 * Calls `work` on parts of [0, count), on as many workers as the work deserves, and returns when
 * all is done. `cost` is roughly the number of elements that one item touches. Each call gets
 * `scratch_size` bytes of its own. Nothing is called once the job has failed.
 */
typedef void job_work(const void *context, int64_t begin, int64_t end, void *scratch);
void job_spread(struct job *job, int64_t count, int64_t cost, size_t scratch_size, job_work *work,
                const void *context);

/* The rest is for the job's own thread. */

/* Fails the job, as a kernel faults. The first reason stays. */
PRINTF_LIKE(2, 3) void job_fail(struct job *job, const char *format, ...);

/* Memory that lasts until the job ends. Returns NULL, and fails the job, if there is none. */
void *job_allocate(struct job *job, int64_t count, size_t size);
void job_release(struct job *job);

/* A view that was derived from an operand before the job began, with that operand's memory. */
static inline struct view job_bind(const struct job *job, struct view view)
{
    view.base = job->operands[view.operand].base;
    view.visible = job->operands[view.operand].visible;
    return view;
}

/* Tells the observer that the job reads or writes a view's elements, or a range of them. */
void job_touch(struct job *job, const struct view *view, enum touch touch);
void job_touch_range(struct job *job, const struct view *view, int64_t first, int64_t count,
                     enum touch touch);
