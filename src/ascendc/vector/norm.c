/* Layer and RMS normalisation, their gradients, and Welford's running variance. */
#include "tensor/norm.h"

#include <math.h>

#include "ascendc/vector/rows.h"
#include "tensor/sums.h"

/* A row that is as long as the pitch, so that storing it clears the padding. */
static float *padded_row(struct core *core, const struct belay_norm *norm)
{
    return row_from(core, &(struct belay_operand){0}, norm->shape.pitch, 0);
}

static struct moments given_moments(struct core *core, const struct belay_norm *norm, uint64_t row)
{
    return (struct moments){row_get(core, &norm->mean, row), row_get(core, &norm->variance, row)};
}

static float rstd_of(const struct belay_norm *norm, struct moments moments)
{
    return (float)(1 / sqrt(moments.variance + norm->epsilon));
}

static void normalize(struct core *core, const struct belay_norm *norm, enum belay_norm_kind kind)
{
    uint32_t columns = norm->shape.columns;
    uint64_t pitch = norm->shape.pitch;
    const float *gamma = row_from(core, &norm->gamma, columns, 1);
    const float *beta = row_from(core, &norm->beta, columns, -0.0F);
    float *x = padded_row(core, norm), *other = row_create(core, columns);
    for (uint64_t r = 0; r < norm->shape.rows; r++) {
        row_load(core, &norm->x, r * pitch, columns, x);
        if (norm->other.bits) {
            row_load(core, &norm->other, r * pitch, columns, other);
            for (uint32_t i = 0; i < columns; i++)
                x[i] = norm->alpha * x[i] + other[i];
        }
        bool is_given = kind == BELAY_NORM_FROM_STATISTICS;
        struct moments moments = is_given ? given_moments(core, norm, r)
                                          : floats_moments(x, columns, kind != BELAY_NORM_RMS);
        float mean = (float)moments.mean, rstd = rstd_of(norm, moments);
        for (uint32_t i = 0; i < columns; i++)
            x[i] = (x[i] - mean) * rstd * gamma[i] + beta[i];
        row_store(core, &norm->dst, r * pitch, pitch, x);
        row_put(core, &norm->rstd, r, rstd);
        if (!is_given) {
            row_put(core, &norm->mean, r, mean);
            row_put(core, &norm->variance, r, (float)moments.variance);
        }
    }
}

static void input_gradient(struct core *core, const struct belay_norm *norm)
{
    uint32_t columns = norm->shape.columns;
    uint64_t pitch = norm->shape.pitch;
    const float *gamma = row_from(core, &norm->gamma, columns, 1);
    float *x = padded_row(core, norm), *dy = row_create(core, columns),
          *dx = padded_row(core, norm);
    for (uint64_t r = 0; r < norm->shape.rows; r++) {
        row_load(core, &norm->x, r * pitch, columns, x);
        row_load(core, &norm->other, r * pitch, columns, dy);
        for (uint32_t i = 0; i < columns; i++)
            dy[i] *= gamma[i];
        struct moments moments = given_moments(core, norm, r);
        float mean = (float)moments.mean, rstd = rstd_of(norm, moments);
        floats_norm_gradient(dx, dy, x, columns,
                             norm_slopes(mean, rstd, floats_sum(dy, columns) / columns,
                                         floats_comoment(dy, 0, x, mean, columns) / columns));
        floats_standardize(x, x, columns, mean, rstd, 0);
        row_store(core, &norm->dst, r * pitch, pitch, dx);
        row_store(core, &norm->normalized, r * pitch, pitch, x);
    }
}

static void parameter_gradients(struct core *core, const struct belay_norm *norm)
{
    uint32_t columns = norm->shape.columns;
    uint64_t pitch = norm->shape.pitch;
    float *gamma = padded_row(core, norm), *beta = padded_row(core, norm);
    float *normalized = row_create(core, columns), *dy = row_create(core, columns);
    for (uint64_t r = 0; r < norm->shape.rows; r++) {
        row_load(core, &norm->normalized, r * pitch, columns, normalized);
        row_load(core, &norm->other, r * pitch, columns, dy);
        for (uint32_t i = 0; i < columns; i++) {
            gamma[i] += dy[i] * normalized[i];
            beta[i] += dy[i];
        }
    }
    row_store(core, &norm->gamma, 0, pitch, gamma);
    row_store(core, &norm->beta, 0, pitch, beta);
}

void belay_run_norm(const struct belay_call *call, const struct belay_norm *norm,
                    enum belay_norm_kind kind)
{
    struct core *core = rows_enter(call);
    if (!core)
        return;
    if (!norm->shape.columns)
        core_fault(core, "is told that its rows have no elements; was the tiling filled in?");
    if (!rows_in(core, &norm->shape))
        return;
    if (kind == BELAY_NORM_GRADIENT)
        input_gradient(core, norm);
    else if (kind == BELAY_NORM_PARAMETER_GRADIENT)
        parameter_gradients(core, norm);
    else
        normalize(core, norm, kind);
}

void belay_welford_update(const struct belay_call *call, const struct belay_welford *welford,
                          const struct belay_operand *x, uint32_t copied_end)
{
    struct core *core = rows_enter(call);
    if (!core)
        return;
    uint32_t end = MAX(welford->count, copied_end);
    const float *samples = row_from(core, x, welford->count, 0);
    float *mean = row_from(core, &welford->in_mean, end, 0);
    float *spread = row_from(core, &welford->in_spread, end, 0);
    for (uint32_t i = 0; i < welford->count; i++) {
        float distance = samples[i] - mean[i];
        mean[i] += distance * welford->reciprocal;
        spread[i] += distance * (samples[i] - mean[i]);
    }
    row_store(core, &welford->mean, 0, end, mean);
    row_store(core, &welford->spread, 0, end, spread);
}

void belay_welford_finish(const struct belay_call *call, const struct belay_welford *welford,
                          const struct belay_operand *counts, uint32_t head_length, uint32_t head,
                          uint32_t tail)
{
    struct core *core = rows_enter(call);
    if (!core)
        return;
    uint32_t count = welford->count;
    const float *means = row_from(core, &welford->in_mean, count, 0);
    const float *spreads = row_from(core, &welford->in_spread, count, 0);
    float *weights = row_from(core, counts, count, (float)tail);
    if (!counts->bits)
        row_fill(weights, MIN(head_length, count), (float)head);
    double mean = welford->reciprocal * floats_comoment(weights, 0, means, 0, count);
    double spread = floats_sum(spreads, count);
    for (uint32_t i = 0; i < count; i++)
        spread += weights[i] * (means[i] - mean) * (means[i] - mean);
    row_put(core, &welford->mean, 0, (float)mean);
    row_put(core, &welford->spread, 0, (float)(spread * welford->reciprocal));
}
