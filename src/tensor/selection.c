#include "tensor/selection.h"

#include <string.h>

#include "base/simd.h"
#include "tensor/copy.h"
#include "tensor/elements.h"

enum {
    /* The most elements that move at once. Longer runs are cut into bands of this width. */
    CHUNK = 1024,
    /* A scatter has only bands and outer positions to share out, so its bands may be narrower. */
    SCATTER_BAND = 512,
};

struct selection selection_along(struct view tensor, int first, int end, const int64_t *offsets,
                                 int64_t count)
{
    for (int axis = MIN(end, tensor.rank) - 1; axis >= first; axis--)
        tensor = view_select(tensor, axis, 0);
    return (struct selection){tensor, first, offsets, count, false};
}

struct selection selection_by_index(struct job *job, const struct view *tensor, int axis,
                                    const struct view *index, bool wraps)
{
    const int64_t *offsets = offsets_of_index(job, index, indexed_axis(tensor, axis, wraps), NULL);
    return selection_along(*tensor, axis, axis + 1, offsets, view_count(index));
}

/* The selection as runs of neighbouring elements: [outer_count, count, inner_count] of them. */
struct transfer {
    const struct selection *selection;
    struct view packed;
    const int64_t *outer, *inner; /* offsets */
    int64_t outer_count, inner_count, run;
    int64_t band, bands;
    bool gathers;
    enum combination how;
};

/* The offsets of `count` runs from the `first`, each with `shift` added. */
static void list_runs(const struct transfer *t, int64_t first, int64_t count, int64_t shift,
                      int64_t *to)
{
    const struct selection *s = t->selection;
    int64_t inner = first % t->inner_count, i = first / t->inner_count % s->count;
    for (int64_t outer = first / t->inner_count / s->count; count; outer++, i = 0) {
        const int64_t *offsets = s->offsets + (s->varies ? outer * s->count : 0);
        const int64_t start = shift + t->outer[outer];
        if (t->inner_count == 1) {
            const int64_t length = min64(count, s->count - i);
            SIMD_LOOP
            for (int64_t k = 0; k < length; k++)
                to[k] = start + offsets[i + k];
            to += length, count -= length;
            continue;
        }
        for (; i < s->count && count; i++, inner = 0) {
            for (; inner < t->inner_count && count; count--)
                *to++ = start + offsets[i] + t->inner[inner++];
        }
    }
}

/* Moves one band of the runs [begin, end). */
static void move_runs(const struct transfer *t, int64_t begin, int64_t end, int64_t band,
                      void *scratch)
{
    const struct view *slice = &t->selection->slice;
    const int64_t left = band * t->band, width = min64(t->band, t->run - left);
    const int64_t step = t->bands == 1 ? CHUNK / width : 1;
    int64_t *offsets = scratch;
    void *buffer = offsets + CHUNK;
    for (int64_t at = begin; at < end; at += step) {
        const struct runs runs = {slice->base, slice->dtype, offsets, min64(step, end - at), width};
        const int64_t first = at * t->run + left, count = runs.count * width;
        list_runs(t, at, runs.count, slice->offset + left, offsets);
        if (t->gathers) {
            void *values = elements_in_place(&t->packed, first, count, runs.dtype, buffer);
            runs_gather(runs, values);
            elements_write(&t->packed, first, count, runs.dtype, values);
        } else {
            runs_combine(t->how, runs, elements_read(&t->packed, first, count, runs.dtype, buffer));
        }
    }
}

static void gather_items(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct transfer *t = context;
    if (t->bands == 1)
        move_runs(t, begin, end, 0, scratch);
    for (int64_t item = begin; t->bands > 1 && item < end; item++)
        move_runs(t, item / t->bands, item / t->bands + 1, item % t->bands, scratch);
}

/* An item is a band across all slices, so that no two workers meet at a repeated offset. */
static void scatter_items(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct transfer *t = context;
    const int64_t runs = t->selection->count * t->inner_count;
    if (t->bands == 1)
        move_runs(t, begin * runs, end * runs, 0, scratch);
    for (int64_t item = begin; t->bands > 1 && item < end; item++)
        move_runs(t, item / t->bands * runs, (item / t->bands + 1) * runs, item % t->bands,
                  scratch);
}

/* Offsets that lie equally far apart are reported together. */
static void touch_offsets(struct job *job, struct view slice, const int64_t *offsets, int64_t count,
                          enum touch touch)
{
    const int64_t origin = slice.offset;
    slice = view_insert(slice, 0, 1);
    for (int64_t first = 0, end; first < count; first = end) {
        const int64_t step = first + 1 < count ? offsets[first + 1] - offsets[first] : 0;
        for (end = first + 1; end < count && offsets[end] - offsets[end - 1] == step;)
            end++;
        slice.offset = origin + offsets[first];
        slice.dims[0] = end - first;
        slice.strides[0] = step;
        job_touch(job, &slice, touch);
    }
}

static void touch_selection(struct job *job, const struct transfer *t, enum touch touch)
{
    const struct selection *s = t->selection;
    for (int64_t i = 0; i < (s->varies ? t->outer_count : 1); i++) {
        const int rank = s->slice.rank - (s->varies ? s->outer_rank : 0);
        touch_offsets(job, view_inner(s->slice, rank, i), s->offsets + i * s->count, s->count,
                      touch);
    }
}

static void transfer(struct job *job, const struct selection *s, struct view packed, bool gathers,
                     enum combination how)
{
    if (job->failed || !s->count || !view_count(&s->slice))
        return;
    struct view outer = s->slice;
    struct view inner = view_compact(view_inner(outer, outer.rank - s->outer_rank, 0));
    outer.rank = s->outer_rank;
    const int64_t run = inner.strides[inner.rank - 1] == 1 ? inner.dims[--inner.rank] : 1;
    const int64_t band = min64(run, gathers || run >= job->threads * CHUNK ? CHUNK : SCATTER_BAND);
    const struct transfer t = {.selection = s,
                               .packed = view_compact(packed),
                               .outer = offsets_of_view(job, &outer),
                               .inner = offsets_of_view(job, &inner),
                               .outer_count = view_count(&outer),
                               .inner_count = view_count(&inner),
                               .run = run,
                               .band = band,
                               .bands = divide_up(run, band),
                               .gathers = gathers,
                               .how = how};
    if (job->observer && s->slice.visible)
        touch_selection(job, &t, gathers ? TOUCH_READ : TOUCH_WRITE);
    const int64_t runs = s->count * t.inner_count;
    const size_t scratch = CHUNK * (sizeof(int64_t) + dtype_size(s->slice.dtype));
    if (gathers)
        job_spread(job, t.outer_count * runs * t.bands, band + 1, scratch, gather_items, &t);
    else
        job_spread(job, t.outer_count * t.bands, runs * (band + 1), scratch, scatter_items, &t);
}

void selection_gather(struct job *job, const struct selection *from, struct view packed)
{
    transfer(job, from, packed, true, COMBINE_REPLACE);
}

/* Sums and products of 16-bit floats, which would stall if they were rounded after each term. */

struct repeats {
    const struct selection *selection;
    int bits;        /* of a position in the hash table */
    int64_t stride;  /* of a slice among the totals */
    int64_t *places; /* for each offset, that of the last slice to share it */
    atomic_bool *found;
};

static void find_repeats(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct repeats *r = context;
    const int64_t count = r->selection->count;
    const uint64_t size = UINT64_C(1) << r->bits;
    int64_t *table = scratch;
    bool found = false;
    for (int64_t row = begin; row < end; row++) {
        const int64_t *offsets = r->selection->offsets + row * count;
        memset(table, -1, size * sizeof(*table));
        for (int64_t i = count; i--;) {
            uint64_t slot = (uint64_t)offsets[i] * UINT64_C(0x9e3779b97f4a7c15) >> (64 - r->bits);
            while (table[slot] >= 0 && offsets[table[slot]] != offsets[i])
                slot = (slot + 1) & (size - 1);
            if (table[slot] < 0)
                table[slot] = i;
            found |= table[slot] != i;
            r->places[row * count + i] = table[slot] * r->stride;
        }
    }
    if (found)
        *r->found = true;
}

/* If any offset repeats, returns the slices in float32, with the result in the last of each. */
static struct view total_repeats(struct job *job, struct selection s, struct view terms,
                                 enum combination how)
{
    const int64_t outer = view_count_axes(&s.slice, 0, s.outer_rank), rows = s.varies ? outer : 1;
    const int64_t inner = view_count_axes(&s.slice, s.outer_rank, s.slice.rank);
    atomic_bool found = false;
    const struct repeats repeats = {&s, 65 - __builtin_clzll(s.count), inner,
                                    job_allocate(job, rows * s.count, sizeof(int64_t)), &found};
    job_spread(job, rows, 8 * s.count, sizeof(int64_t) << repeats.bits, find_repeats, &repeats);
    if (!found)
        return VIEW_ABSENT;
    const struct view shape = SHAPE(outer, s.count, inner);
    const struct view totals =
        view_dense(job_allocate(job, view_count(&shape), sizeof(float)), ACL_FLOAT, &shape);
    struct selection places = selection_along(totals, 1, 2, repeats.places, s.count);
    places.varies = s.varies;
    s.slice.visible = NULL; /* the write that follows is reported */
    selection_gather(job, &s, totals);
    transfer(job, &places, terms, false, how);
    return totals;
}

void selection_scatter(struct job *job, const struct selection *to, struct view packed,
                       enum combination how)
{
    const bool rounds =
        dtype_in(to->slice.dtype, HALVES) && (how == COMBINE_SUM || how == COMBINE_PRODUCT);
    const struct view totals = rounds && !job->failed && to->count > 1 && view_count(&to->slice)
                                   ? total_repeats(job, *to, packed, how)
                                   : VIEW_ABSENT;
    if (view_present(&totals))
        transfer(job, to, totals, false, COMBINE_REPLACE);
    else
        transfer(job, to, packed, false, how);
}

static uintptr_t first_byte(const struct view *view)
{
    return (uintptr_t)view->base + view->offset * dtype_size(view->dtype);
}

void scatter_start(struct job *job, const struct view *out, const struct view *self)
{
    if (job->failed || (first_byte(out) == first_byte(self) &&
                        !memcmp(out->strides, self->strides, out->rank * sizeof(int64_t))))
        return;
    job_touch(job, self, TOUCH_READ);
    job_touch(job, out, TOUCH_WRITE);
    copy_view(job, *out, *self);
}

struct view scatter_sums_start(struct job *job, const struct view *out)
{
    struct view sums = *out;
    if (dtype_in(out->dtype, HALVES))
        sums = view_dense(job_allocate(job, view_count(out), sizeof(float)), ACL_FLOAT, out);
    sums.visible = NULL;
    copy_fill(job, sums, SCALAR_ZERO);
    return sums;
}

void scatter_sums_finish(struct job *job, const struct view *out, const struct selection *places,
                         struct view sums, struct view terms)
{
    selection_scatter(job, places, terms, COMBINE_SUM);
    if (sums.dtype != out->dtype)
        copy_view(job, *out, sums);
}
