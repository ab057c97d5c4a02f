#include "tensor/offsets.h"

#include <inttypes.h>

#include "base/simd.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/generate.h"

enum {
    PIECE = 2048
};

static void list_offsets(const void *context, int64_t first, int64_t count, void *values)
{
    const struct view *view = context;
    const int64_t stride = view->strides[view->rank - 1];
    struct cursor run;
    cursor_start(&run, view, first, count);
    for (int64_t *to = values; cursor_next(&run); to += run.length) {
        const int64_t start = run.offset - view->offset, length = run.length;
        for (int64_t i = 0; i < length; i++)
            to[i] = start + i * stride;
    }
}

int64_t *offsets_of_view(struct job *job, const struct view *view)
{
    const struct view compact = view_compact(*view);
    int64_t *offsets = job_allocate(job, view_count(view), sizeof(*offsets));
    const struct view list = view_dense(offsets, ACL_INT64, &compact);
    generate(job, &list, ACL_INT64, list_offsets, &compact);
    return job->failed ? NULL : offsets;
}

struct index_pass {
    struct view index;
    struct indexed_axis along;
    int64_t *offsets;
    bool adds;
    atomic_bool *strays;
};

static inline bool is_outside(int64_t value, const struct indexed_axis *along)
{
    return (value >= along->size) | (value < (along->wraps ? -along->size : 0));
}

SIMD_FUNCTION(read_index, (const void *context, int64_t begin, int64_t end, void *scratch),
              (context, begin, end, scratch))
{
    static const int64_t zeros[PIECE];
    const struct index_pass *pass = context;
    const struct indexed_axis along = pass->along;
    int64_t *values = scratch, strays = 0;
    for (int64_t first = begin; first < end; first += PIECE) {
        const int64_t count = min64(PIECE, end - first);
        elements_load(&pass->index, first, count, ACL_INT64, values);
        SIMD_REDUCE(|, strays)
        for (int64_t i = 0; i < count; i++)
            strays |= is_outside(values[i], &along);
        if (strays) {
            *pass->strays = true;
            return;
        }
        int64_t *offsets = pass->offsets + first;
        const int64_t *sums = pass->adds ? offsets : zeros;
        SIMD_LOOP
        for (int64_t i = 0; i < count; i++)
            offsets[i] = sums[i] + (values[i] + (values[i] < 0 ? along.size : 0)) * along.stride;
    }
}

static COLD void fail_for_stray(struct job *job, const struct view *index,
                                struct indexed_axis along)
{
    for (int64_t i = 0, value; i < view_count(index) && !job->failed; i++) {
        elements_load(index, i, 1, ACL_INT64, &value);
        if (is_outside(value, &along) && along.axis < 0)
            job_fail(job, "%s[%" PRId64 "] is %" PRId64 ", but %s has %" PRId64 " elements",
                     index->name, i, value, along.name, along.size);
        else if (is_outside(value, &along))
            job_fail(job,
                     "%s[%" PRId64 "] is %" PRId64 ", but dimension %d of %s has size %" PRId64,
                     index->name, i, value, along.axis, along.name, along.size);
    }
    job_fail(job, "%s held a value out of range, and was changed while it was read", index->name);
}

int64_t *offsets_of_index(struct job *job, const struct view *index, struct indexed_axis along,
                          int64_t *sums)
{
    const int64_t count = view_count(index);
    atomic_bool strays = false;
    const struct index_pass pass = {view_compact(*index), along,
                                    sums ? sums : job_allocate(job, count, sizeof(*sums)), sums,
                                    &strays};
    job_spread(job, count, 2, sizeof(int64_t[PIECE]), read_index, &pass);
    if (strays)
        fail_for_stray(job, &pass.index, along);
    return job->failed ? NULL : pass.offsets;
}

/* Each piece of the flags counts its own, and then lists them where those before it have ended. */
struct nonzero_pass {
    const uint8_t *flags;
    int64_t count;
    int64_t *starts, *positions;
};

SIMD_FUNCTION(count_flags, (const void *context, int64_t begin, int64_t end, void *scratch),
              (context, begin, end, scratch))
{
    (void)scratch;
    const struct nonzero_pass *pass = context;
    for (int64_t piece = begin; piece < end; piece++) {
        const uint8_t *flags = pass->flags + piece * PIECE;
        const int64_t length = min64(PIECE, pass->count - piece * PIECE);
        uint16_t found = 0;
        SIMD_REDUCE(+, found)
        for (int64_t i = 0; i < length; i++)
            found += flags[i] != 0;
        pass->starts[piece + 1] = found;
    }
}

static void list_flags(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct nonzero_pass *pass = context;
    for (int64_t piece = begin; piece < end; piece++) {
        int64_t *to = pass->positions + pass->starts[piece];
        const int64_t *full = pass->positions + pass->starts[piece + 1];
        const int64_t last = min64((piece + 1) * PIECE, pass->count) - 1;
        /* A racing stream may have changed the flags since they were counted. */
        for (int64_t i = piece * PIECE; to < full && i < last; to += pass->flags[i++] != 0)
            *to = i;
        while (to < full)
            *to++ = last;
    }
}

int64_t *positions_of_nonzeros(struct job *job, const struct view *view, int64_t *count)
{
    const int64_t pieces = divide_up(view_count(view), PIECE);
    struct nonzero_pass pass = {copy_to_array(job, *view, ACL_BOOL), view_count(view),
                                job_allocate(job, pieces + 1, sizeof(int64_t)), NULL};
    *count = 0;
    job_spread(job, pieces, PIECE / 8, 0, count_flags, &pass);
    if (job->failed)
        return NULL;
    pass.starts[0] = 0;
    for (int64_t piece = 0; piece < pieces; piece++)
        pass.starts[piece + 1] += pass.starts[piece];
    *count = pass.starts[pieces];
    pass.positions = job_allocate(job, *count, sizeof(int64_t));
    job_spread(job, pieces, PIECE, 0, list_flags, &pass);
    return job->failed ? NULL : pass.positions;
}

struct position_pass {
    struct view view;
    int64_t *positions;
};

static void locate(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct position_pass *pass = context;
    struct cursor cursor;
    for (int64_t i = begin; i < end; i++) {
        cursor_start(&cursor, &pass->view, pass->positions[i], 1);
        pass->positions[i] = cursor.offset - pass->view.offset;
    }
}

int64_t *offsets_of_positions(struct job *job, const struct view *view, int64_t *positions,
                              int64_t count)
{
    const struct position_pass pass = {view_compact(*view), positions};
    if (pass.view.rank > 1 || pass.view.strides[0] != 1)
        job_spread(job, count, 8, 0, locate, &pass);
    return job->failed ? NULL : positions;
}
