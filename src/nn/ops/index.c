/* Gather and scatter: operators that move the slices that an index names. */
#include "operators/index.h"

#include <inttypes.h>

#include "tensor/copy.h"
#include "tensor/elements.h"

/*
 * Both tensors are seen as [outer, slices, inner]. Slice i of `packed` corresponds to slice
 * index[i] of `indexed`.
 */
struct slices {
    struct view indexed, packed;
    const int64_t *index;
    int64_t outer, inner;
    int64_t indexed_count, packed_count;
};

enum {
    SCATTER_WIDTH = 1024
};

static void gather_slices(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct slices *s = context;
    for (int64_t item = begin; item < end; item++) {
        const int64_t source =
            item / s->packed_count * s->indexed_count + s->index[item % s->packed_count];
        elements_transfer(&s->packed, item * s->inner, &s->indexed, source * s->inner, s->inner);
    }
}

/* An item is a band across all slices, so that no two workers meet at a repeated index. */
static void scatter_slices(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct slices *s = context;
    const int64_t bands = divide_up(s->inner, SCATTER_WIDTH);
    for (int64_t item = begin; item < end; item++) {
        const int64_t outer = item / bands, start = item % bands * SCATTER_WIDTH;
        for (int64_t i = 0; i < s->packed_count; i++)
            elements_transfer(&s->indexed,
                              (outer * s->indexed_count + s->index[i]) * s->inner + start,
                              &s->packed, (outer * s->packed_count + i) * s->inner + start,
                              min64(SCATTER_WIDTH, s->inner - start));
    }
}

static void move_slices(struct job *job, const struct view *indexed, int axis, const int64_t *index,
                        int64_t count, const struct view *packed, enum touch touch)
{
    const struct slices s = {.indexed = view_compact(*indexed),
                             .packed = view_compact(*packed),
                             .index = index,
                             .outer = view_count_axes(indexed, 0, axis),
                             .inner = view_count_axes(indexed, axis + 1, indexed->rank),
                             .indexed_count = view_dim(indexed, axis),
                             .packed_count = count};
    for (int64_t i = 0; i < count; i++) {
        if (index[i] < 0 || index[i] >= s.indexed_count) {
            job_fail(job,
                     "index[%" PRId64 "] is %" PRId64 ", but dimension %d of %s has size %" PRId64,
                     i, index[i], axis, indexed->name, s.indexed_count);
            return;
        }
    }
    for (int64_t i = 0; job->observer && i < count; i++) {
        const struct view slice = indexed->rank ? view_select(*indexed, axis, index[i]) : *indexed;
        job_touch(job, &slice, touch);
    }
    if (touch == TOUCH_READ)
        job_spread(job, s.outer * count, s.inner + 16, 0, gather_slices, &s);
    else
        job_spread(job, s.outer * divide_up(s.inner, SCATTER_WIDTH),
                   count * min64(s.inner, SCATTER_WIDTH), 0, scatter_slices, &s);
}

static void run_slices(struct job *job)
{
    const struct slices_arguments *a = job->arguments;
    const int64_t count = view_count(a->index);
    /* Always a copy: a racing stream could change an index between its check and its use. */
    int64_t *index = job_allocate(job, count, sizeof(*index));
    copy_view(job, view_dense(index, ACL_INT64, a->index), *a->index);
    if (!job->failed)
        move_slices(job, a->self, (int)a->dim, index, count, a->packed,
                    a->stores ? TOUCH_WRITE : TOUCH_READ);
}

/* `packed` is `self`, with the shape of the index in the place of dimension `dim`. */
job_function *plan_slices(struct plan *plan, struct slices_arguments *a)
{
    if (a->by_vector)
        require_rank(plan, a->index, 0, 1);
    const struct view index = a->by_vector ? SHAPE(view_count(a->index)) : *a->index;
    a->dim = require_axis(plan, a->self, a->dim);
    struct view shape = {0};
    for (int i = 0; i < a->dim; i++)
        shape_append(&shape, a->self->dims[i]);
    for (int i = 0; i < index.rank; i++)
        shape_append(&shape, index.dims[i]);
    for (int64_t i = a->dim + 1; i < a->self->rank; i++)
        shape_append(&shape, a->self->dims[i]);
    require_shape(plan, a->packed, &shape);
    return run_slices;
}

static void run_index_fill(struct job *job)
{
    const struct index_fill_arguments *a = job->arguments;
    const int64_t size = view_dim(a->self, (int)a->dim), count = a->index.count;
    int64_t *index = job_allocate(job, count, sizeof(*index));
    if (!index)
        return;
    for (int64_t i = 0; i < count; i++)
        index[i] = a->index.values[i] + (a->index.values[i] < 0 ? size : 0);
    const struct view values = view_constant(&a->value, &SHAPE(view_count(a->self) / size, count));
    move_slices(job, a->self, (int)a->dim, index, count, &values, TOUCH_WRITE);
}

job_function *plan_index_fill(struct plan *plan, struct index_fill_arguments *a)
{
    a->dim = require_axis(plan, a->self, a->dim);
    a->value = scalar_as(a->value, a->self->dtype);
    const int64_t size = view_dim(a->self, (int)a->dim);
    require_ints_within(plan, a->index, -size, size - 1);
    return run_index_fill;
}

/* Nonzero. Each piece of the input counts its elements, and then writes its own rows. */

enum {
    NONZERO_PIECE = 4096
};

struct nonzero_pass {
    const struct view *self;
    const uint8_t *flags;
    int64_t count;
    int64_t *first_rows; /* of each piece; while counting, of the piece after it */
    struct view out;
};

static void count_nonzeros(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct nonzero_pass *pass = context;
    for (int64_t piece = begin; piece < end; piece++) {
        const uint8_t *flags = pass->flags + piece * NONZERO_PIECE;
        int64_t found = 0;
        for (int64_t i = min64(NONZERO_PIECE, pass->count - piece * NONZERO_PIECE); i--;)
            found += flags[i] != 0;
        pass->first_rows[piece + 1] = found;
    }
}

static void write_positions(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct nonzero_pass *pass = context;
    const int rank = pass->self->rank;
    for (int64_t piece = begin; piece < end; piece++) {
        const int64_t first = piece * NONZERO_PIECE;
        /* A racing stream could set more flags than were counted. */
        const int64_t length = (pass->first_rows[piece + 1] - pass->first_rows[piece]) * rank;
        int64_t *positions = scratch, done = 0;
        for (int64_t i = first; i < min64(first + NONZERO_PIECE, pass->count) && done < length;
             i++) {
            if (!pass->flags[i])
                continue;
            for (int64_t axis = rank, rest = i; axis--; rest /= pass->self->dims[axis])
                positions[done + axis] = rest % pass->self->dims[axis];
            done += rank;
        }
        elements_write(&pass->out, pass->first_rows[piece] * rank, done, ACL_INT64, positions);
    }
}

static void run_nonzero(struct job *job)
{
    const struct nonzero_arguments *a = job->arguments;
    const int64_t count = view_count(a->self), pieces = divide_up(count, NONZERO_PIECE);
    const struct nonzero_pass pass = {a->self, copy_to_array(job, *a->self, ACL_BOOL), count,
                                      job_allocate(job, pieces + 1, sizeof(int64_t)),
                                      view_compact(*a->out)};
    job_spread(job, pieces, NONZERO_PIECE, 0, count_nonzeros, &pass);
    if (job->failed)
        return;
    pass.first_rows[0] = 0;
    for (int64_t piece = 0; piece < pieces; piece++)
        pass.first_rows[piece + 1] += pass.first_rows[piece];
    const struct view found = view_narrow(*a->out, 0, 0, pass.first_rows[pieces]);
    job_touch(job, &found, TOUCH_WRITE);
    job_spread(job, pieces, NONZERO_PIECE, a->self->rank * sizeof(int64_t[NONZERO_PIECE]),
               write_positions, &pass);
    job_return_shape(job, &found);
}

job_function *plan_nonzero(struct plan *plan, struct nonzero_arguments *a)
{
    require_rank(plan, a->out, 2, 2);
    require_shape(plan, a->out, &SHAPE(view_count(a->self), a->self->rank));
    return run_nonzero;
}
