#include "tensor/reduce.h"

#include "tensor/elements.h"

enum {
    BLOCK = 512,
    /* Long rows are shared out in segments of one size, so no result depends on the workers. */
    SEGMENT = 128 * BLOCK,
};

struct reduction_pass {
    const struct reduction *reduction;
    struct view in, out;
    int64_t length, segments; /* of a row */
    struct partial *partials; /* one for each segment, if a row has several */
};

static void merge_at(const struct reducer *reducer, struct partial *total, struct partial next,
                     int64_t start)
{
    next.position += start;
    if (start)
        reducer->merge(total, next);
    else
        *total = next;
}

static void write_result(const struct reduction_pass *pass, int64_t row, struct partial total)
{
    const struct scalar result = pass->reduction->finish(pass->reduction, total, pass->length);
    elements_write(&pass->out, row, 1, result.dtype, &result.value);
}

static void reduce_segments(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct reduction_pass *pass = context;
    const struct reduction *reduction = pass->reduction;
    const struct reducer *reducer = reduction->reducer;
    for (int64_t item = begin; item < end; item++) {
        const int64_t row = item / pass->segments, start = item % pass->segments * SEGMENT;
        const int64_t length = min64(SEGMENT, pass->length - start);
        struct partial total = {0};
        for (int64_t at = 0; at == 0 || at < length; at += BLOCK) {
            const int64_t count = min64(BLOCK, length - at);
            const void *values =
                elements_read_via(&pass->in, row * pass->length + start + at, count,
                                  reduction->dtype, reducer->working, scratch);
            merge_at(reducer, &total, reducer->fold(values, count, reduction->p), at);
        }
        if (pass->partials)
            pass->partials[item] = total;
        else
            write_result(pass, row, total);
    }
}

void reduce_run(struct job *job, const struct reduction *reduction, const struct view *out,
                struct view in)
{
    for (int axis = in.rank - 1, place = axis; axis >= 0; axis--) {
        if (reduction->axes >> axis & 1)
            in = view_move(in, axis, place--);
    }
    const int64_t rows = view_count(out), length = view_count(&in) / rows;
    struct reduction_pass pass = {.reduction = reduction,
                                  .in = view_compact(in),
                                  .out = view_compact(*out),
                                  .length = length,
                                  .segments = max64(1, divide_up(length, SEGMENT))};
    if (pass.segments > 1)
        pass.partials = job_allocate(job, rows * pass.segments, sizeof(*pass.partials));
    job_spread(job, rows * pass.segments, min64(length, SEGMENT) + 32, BLOCK * sizeof(union number),
               reduce_segments, &pass);
    for (int64_t row = 0; pass.partials && !job->failed && row < rows; row++) {
        struct partial total = {0};
        for (int64_t i = 0; i < pass.segments; i++)
            merge_at(reduction->reducer, &total, pass.partials[row * pass.segments + i],
                     i * SEGMENT);
        write_result(&pass, row, total);
    }
}
