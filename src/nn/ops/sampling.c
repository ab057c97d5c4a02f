/* Drawing positions at random, by their weights. */
#include "operators/sampling.h"

#include <inttypes.h>
#include <math.h>

#include "tensor/order.h"
#include "tensor/random.h"
#include "tensor/rows.h"

struct sampling {
    struct random_key key;
    int64_t samples;
    bool are_independent;
    _Atomic int64_t *first_bad_row;
};

/* Each sample is a random point on a line, of which each position has a stretch. */
static void draw_independently(const struct row *row, const struct sampling *s, const double *ends)
{
    double *points = (double *)row->scratch + row->length;
    random_doubles(s->key, row->index * s->samples, s->samples, points);
    const double total = ends[row->length - 1], last = nextafter(total, 0);
    for (int64_t i = 0; i < s->samples; i++) {
        const double point = fmin(points[i] * total, last);
        int64_t low = 0;
        for (int64_t left = row->length; left > 1; left -= left / 2)
            low += ends[low + left / 2 - 1] <= point ? left / 2 : 0;
        ((int64_t *)row->out[0])[i] = low;
    }
}

/* Each position waits a random time, at the rate of its weight, and the first to finish are drawn.
 */
static void draw_by_race(const struct row *row, const struct sampling *s)
{
    const double *weights = row->in[0];
    double *times = row->scratch;
    random_doubles(s->key, row->index * row->length, row->length, times);
    for (int64_t i = 0; i < row->length; i++)
        times[i] = weights[i] > 0 ? -log(1 - times[i]) / weights[i] : INFINITY;
    const struct ranked *first = order_first(
        (struct numbers){times, ACL_DOUBLE, row->length, false}, s->samples, times + row->length);
    for (int64_t i = 0; i < s->samples; i++)
        ((int64_t *)row->out[0])[i] = first[i].position;
}

static void sample_row(const struct row *row)
{
    const struct sampling *s = row->context;
    const double *weights = row->in[0];
    double *ends = row->scratch, total = 0;
    bool has_negative = false;
    for (int64_t i = 0; i < row->length; i++) {
        ends[i] = total += weights[i];
        has_negative |= weights[i] < 0;
    }
    if (s->are_independent)
        draw_independently(row, s, ends);
    else
        draw_by_race(row, s);
    if (!has_negative && total > 0 && isfinite(total))
        return;
    int64_t first = *s->first_bad_row;
    while (row->index < first &&
           !atomic_compare_exchange_weak(s->first_bad_row, &first, row->index))
        continue;
}

static void run_multinomial(struct job *job)
{
    const struct multinomial_arguments *a = job->arguments;
    const int64_t length = view_dim(a->self, -1), rows = view_dim(a->self, -2);
    _Atomic int64_t first_bad_row = rows;
    const struct sampling sampling = {
        random_key(a->seedTensor, a->offsetTensor, a->seed, a->offset), a->numsamples,
        a->replacement || a->numsamples == 1, &first_bad_row};
    const size_t more = sampling.are_independent ? a->numsamples * sizeof(double)
                                                 : order_room(length, a->numsamples);
    rows_run(job, &(struct rows){.count = rows,
                                 .compute = sample_row,
                                 .context = &sampling,
                                 .scratch_size = length * sizeof(double) + more,
                                 .in = ROWS_OPERANDS({a->self, ACL_DOUBLE}),
                                 .out = ROWS_OPERANDS({a->out, ACL_INT64})});
    if (first_bad_row < rows)
        job_fail(job,
                 "row %" PRId64 " of self gives no chances: it has only zeros, or a value that is "
                 "negative, infinite or NaN",
                 (int64_t)first_bad_row);
}

job_function *plan_multinomial(struct plan *plan, struct multinomial_arguments *a)
{
    const int64_t length = view_dim(a->self, -1);
    require_rank(plan, a->self, 1, 2);
    REQUIRE(plan, a->numsamples > 0 && length && (a->replacement || a->numsamples <= length),
            "numsamples is %" PRId64 ", which cannot be drawn from %" PRId64 " positions",
            a->numsamples, length);
    require_shape(plan, a->out,
                  a->self->rank == 2 ? &SHAPE(a->self->dims[0], a->numsamples)
                                     : &SHAPE(a->numsamples));
    return run_multinomial;
}
