/* Batch normalisation, whole and in the steps that several devices share. A row is a channel. */
#include "operators/batch_norm.h"

#include <math.h>

#include "nn/base/layer_rules.h"
#include "tensor/copy.h"
#include "tensor/norm.h"
#include "tensor/rows.h"
#include "tensor/sums.h"

enum {
    /* With given statistics, a channel of one sample is worth a row if it has so many elements. */
    MIN_PLANE = 32
};

/* A tensor of one element may have any rank. */
static struct view by_channels(const struct view *view)
{
    return view->rank >= 2 ? view_move(*view, 1, 0) : *view;
}

static struct view require_channels(struct plan *plan, const struct view *input)
{
    require_rank(plan, input, 2, TENSOR_MAX_RANK);
    return SHAPE(view_dim(input, 1));
}

/* A row's operands of one value each, which may be absent. */

static double get(const struct row *row, int operand, double otherwise)
{
    return row->in[operand] ? *(const float *)row->in[operand] : otherwise;
}

static void put(const struct row *row, int operand, double value)
{
    if (row->out[operand])
        *(float *)row->out[operand] = (float)value;
}

/* The running statistics are inputs and outputs 1 and 2. Their variance is unbiased. */
static void update_running(const struct row *row, struct moments moments, double count,
                           double momentum)
{
    const double variance = moments.variance * count / (count - 1);
    put(row, 1, momentum * moments.mean + (1 - momentum) * get(row, 1, 0));
    put(row, 2, momentum * variance + (1 - momentum) * get(row, 2, 1));
}

/* The forward pass. */

static void train_channel(const struct row *row)
{
    const struct batch_norm_arguments *a = row->context;
    const struct moments moments =
        row->length ? floats_moments(row->in[0], row->length, true) : (struct moments){0};
    floats_standardize(row->out[0], row->in[0], row->length, (float)moments.mean,
                       (float)(get(row, 3, 1) / sqrt(moments.variance + a->eps)),
                       (float)get(row, 4, 0));
    if (row->length)
        update_running(row, moments, (double)row->length, a->momentum);
    put(row, 3, moments.mean);
    put(row, 4, moments.variance);
}

static void run_training(struct job *job)
{
    const struct batch_norm_arguments *a = job->arguments;
    const struct view x = by_channels(a->input), y = by_channels(a->output);
    /* An empty batch leaves the running statistics alone. */
    const struct view *mean = view_count(&x) ? a->runningMean : &absent_view;
    const struct view *variance = view_count(&x) ? a->runningVar : &absent_view;
    for (enum touch touch = TOUCH_READ; touch <= TOUCH_WRITE; touch++) {
        job_touch(job, mean, touch);
        job_touch(job, variance, touch);
    }
    rows_run(job,
             &(struct rows){.count = x.dims[0],
                            .compute = train_channel,
                            .context = a,
                            .in = ROWS_OPERANDS({.view = &x}, {.view = mean}, {.view = variance},
                                                {.view = a->weight}, {.view = a->bias}),
                            .out = ROWS_OPERANDS({.view = &y}, {.view = mean}, {.view = variance},
                                                 {.view = a->saveMean}, {.view = a->saveInvstd})});
}

struct inference {
    const struct batch_norm_arguments *a;
    const float *mean, *spread, *weight, *bias; /* NULL if absent */
};

static void infer_channel(const struct row *row)
{
    const struct inference *p = row->context;
    const int64_t c = row->index % p->a->input->dims[1];
    const float spread = p->spread ? p->spread[c] : 1;
    const float rstd = view_present(p->a->invstd) ? spread : 1 / sqrtf(spread + (float)p->a->eps);
    floats_standardize(row->out[0], row->in[0], row->length, p->mean ? p->mean[c] : 0,
                       p->weight ? rstd * p->weight[c] : rstd, p->bias ? p->bias[c] : 0);
}

static void run_inference(struct job *job)
{
    const struct batch_norm_arguments *a = job->arguments;
    const bool given = view_present(a->invstd);
    job_touch(job, a->runningMean, TOUCH_READ);
    job_touch(job, a->runningVar, TOUCH_READ);
    const struct inference inference = {
        a, copy_to_array(job, *(given ? a->mean : a->runningMean), ACL_FLOAT),
        copy_to_array(job, *(given ? a->invstd : a->runningVar), ACL_FLOAT),
        copy_to_array(job, *a->weight, ACL_FLOAT), copy_to_array(job, *a->bias, ACL_FLOAT)};
    const bool planes = view_count_axes(a->input, 2, a->input->rank) >= MIN_PLANE;
    const struct view x = planes ? *a->input : by_channels(a->input);
    const struct view y = planes ? *a->output : by_channels(a->output);
    rows_run(job, &(struct rows){.count = view_count_axes(&x, 0, planes ? 2 : 1),
                                 .compute = infer_channel,
                                 .context = &inference,
                                 .in = ROWS_OPERANDS({.view = &x}),
                                 .out = ROWS_OPERANDS({.view = &y})});
    const struct view *const saved[] = {a->saveMean, a->saveInvstd};
    for (size_t i = 0; i < countof(saved); i++) {
        if (view_present(saved[i]) && view_count(saved[i]))
            copy_fill(job, *saved[i], SCALAR_ZERO);
    }
}

job_function *plan_batch_norm(struct plan *plan, struct batch_norm_arguments *a)
{
    const struct view channels = require_channels(plan, a->input);
    REQUIRE_SHAPES(plan, &channels, a->weight, a->bias, a->runningMean, a->runningVar, a->mean,
                   a->invstd);
    if (a->training)
        REQUIRE_SHAPES(plan, &channels, a->saveMean, a->saveInvstd);
    require_shape(plan, a->output, a->input);
    return a->training ? run_training : run_inference;
}

/* Statistics alone. */

static void measure_channel(const struct row *row)
{
    const struct channel_statistics_arguments *a = row->context;
    const struct moments moments = floats_moments(row->in[0], row->length, view_present(a->mean));
    put(row, 0, moments.mean);
    put(row, 1, 1 / sqrt(moments.variance + a->eps));
    if (view_present(a->sum)) {
        put(row, 2, floats_sum(row->in[0], row->length));
        put(row, 3, row->length ? moments.variance * (double)row->length : 0);
    }
}

static void run_channel_statistics(struct job *job)
{
    const struct channel_statistics_arguments *a = job->arguments;
    const struct view x = by_channels(a->input);
    rows_run(job, &(struct rows){.count = x.dims[0],
                                 .compute = measure_channel,
                                 .context = a,
                                 .in = ROWS_OPERANDS({.view = &x}),
                                 .out = ROWS_OPERANDS({.view = a->mean}, {.view = a->invstd},
                                                      {.view = a->sum}, {.view = a->squareSum})});
}

job_function *plan_channel_statistics(struct plan *plan, struct channel_statistics_arguments *a)
{
    const struct view channels = require_channels(plan, a->input);
    REQUIRE_SHAPES(plan, &channels, a->mean, a->invstd, a->sum, a->squareSum);
    return run_channel_statistics;
}

/* The row has a value for each device. */
static void gather_channel(const struct row *row)
{
    const struct gather_statistics_arguments *a = row->context;
    const float *means = row->in[0], *invstds = row->in[3], *counts = row->in[4];
    struct moments all = {0};
    double total = 0;
    for (int64_t i = 0; i < row->length; i++) {
        if (!(counts[i] > 0))
            continue;
        const double share = counts[i] / (total += counts[i]), step = means[i] - all.mean;
        const double variance = 1 / ((double)invstds[i] * invstds[i]) - a->eps;
        all.mean += share * step;
        all.variance = (1 - share) * (all.variance + share * step * step) + share * variance;
    }
    put(row, 0, all.mean);
    update_running(row, all, total, a->momentum);
    put(row, 3, 1 / sqrt(all.variance + a->eps));
}

static void run_gather_statistics(struct job *job)
{
    const struct gather_statistics_arguments *a = job->arguments;
    const struct view means = by_channels(a->mean), invstds = by_channels(a->invstd);
    const struct view counts = view_broadcast(*a->counts, &means, 0);
    rows_run(job,
             &(struct rows){.count = means.dims[0],
                            .compute = gather_channel,
                            .context = a,
                            .in = ROWS_OPERANDS({.view = &means}, {.view = a->runningMean},
                                                {.view = a->runningVar}, {.view = &invstds},
                                                {.view = &counts}),
                            .out = ROWS_OPERANDS({.view = a->meanAll}, {.view = a->runningMean},
                                                 {.view = a->runningVar}, {.view = a->invstdAll})});
}

job_function *plan_gather_statistics(struct plan *plan, struct gather_statistics_arguments *a)
{
    const struct view channels = require_channels(plan, a->input);
    require_rank(plan, a->mean, 2, 2);
    REQUIRE_SHAPES(plan, &SHAPE(view_dim(a->mean, 0), channels.dims[0]), a->mean, a->invstd);
    require_shape(plan, a->counts, &SHAPE(view_dim(a->mean, 0)));
    REQUIRE_SHAPES(plan, &channels, a->runningMean, a->runningVar, a->meanAll, a->invstdAll);
    return run_gather_statistics;
}

/* The same from sums of the elements and of their squares. */
static void gather_channel_sums(const struct row *row)
{
    const struct gather_sums_arguments *a = row->context;
    const float *sums = row->in[0], *squares = row->in[3];
    const int64_t *counts = row->in[4];
    double sum = 0, square = 0, total = 0;
    for (int64_t i = 0; i < row->length; i++) {
        sum += sums[i];
        square += squares[i];
        total += (double)counts[i];
    }
    const struct moments all = {sum / total, (square - sum * sum / total) / total};
    put(row, 0, all.mean);
    update_running(row, all, total, a->momentum);
    put(row, 3, 1 / sqrt(all.variance + a->eps));
}

static void run_gather_sums(struct job *job)
{
    const struct gather_sums_arguments *a = job->arguments;
    const struct view sums = by_channels(a->totalSum), squares = by_channels(a->totalSquareSum);
    const struct view counts = view_broadcast(*a->sampleCount, &sums, 0);
    rows_run(job, &(struct rows){
                      .count = sums.dims[0],
                      .compute = gather_channel_sums,
                      .context = a,
                      .in = ROWS_OPERANDS({.view = &sums}, {.view = a->mean}, {.view = a->variance},
                                          {.view = &squares}, {&counts, ACL_INT64}),
                      .out = ROWS_OPERANDS({.view = a->batchMean}, {.view = a->mean},
                                           {.view = a->variance}, {.view = a->batchInvstd})});
}

job_function *plan_gather_sums(struct plan *plan, struct gather_sums_arguments *a)
{
    require_rank(plan, a->totalSum, 2, 2);
    require_shape(plan, a->totalSquareSum, a->totalSum);
    require_shape(plan, a->sampleCount, &SHAPE(view_dim(a->totalSum, 0)));
    REQUIRE_SHAPES(plan, &SHAPE(view_dim(a->totalSum, 1)), a->mean, a->variance, a->batchMean,
                   a->batchInvstd);
    return run_gather_sums;
}

/* Gradients. */

struct differentiation {
    const struct batch_norm_gradient_arguments *a;
    double
        count; /* of a channel's elements, on all devices; infinite if its statistics are fixed */
};

static void differentiate_channel(const struct row *row)
{
    enum {
        X,
        DY,
        MEAN,
        SPREAD,
        WEIGHT_IN,
        SUM,
        PRODUCTS
    };
    const struct differentiation *p = row->context;
    const float *x = row->in[X], *dy = row->in[DY], mean = (float)get(row, MEAN, 0);
    const double spread = get(row, SPREAD, 1), weight = get(row, WEIGHT_IN, 1);
    const double rstd = view_present(p->a->invstd) ? spread : 1 / sqrt(spread + p->a->eps);
    const double sum = row->in[SUM] ? get(row, SUM, 0) : floats_sum(dy, row->length);
    const double products =
        row->in[SUM] ? get(row, PRODUCTS, 0) : floats_comoment(dy, 0, x, mean, row->length);
    struct norm_slopes slopes =
        norm_slopes(mean, rstd, weight * sum / p->count, weight * products / p->count);
    slopes.factor = (float)(rstd * weight);
    if (row->out[0] && isinf(p->count))
        floats_standardize(row->out[0], dy, row->length, 0, slopes.factor, 0);
    else if (row->out[0])
        floats_norm_gradient(row->out[0], dy, x, row->length, slopes);
    put(row, 1, products * rstd);
    put(row, 2, sum);
    put(row, 3, sum);
    put(row, 4, products);
}

static void run_batch_norm_gradient(struct job *job)
{
    const struct batch_norm_gradient_arguments *a = job->arguments;
    const struct view x = by_channels(a->input), dy = by_channels(a->gradOut);
    const struct view dx = by_channels(a->gradInput);
    const bool given = view_present(a->invstd), summed = view_present(a->counter);
    const struct view *mean = given ? a->mean : a->training ? a->saveMean : a->runningMean;
    const struct view *spread = given ? a->invstd : a->training ? a->saveInvstd : a->runningVar;
    const float *counts = copy_to_array(job, *a->counter, ACL_FLOAT);
    const struct differentiation pass = {a, counts ? floats_sum(counts, view_count(a->counter))
                                            : a->training ? (double)view_count_axes(&x, 1, x.rank)
                                                          : INFINITY};
    job_touch(job, a->gradInput, TOUCH_WRITE);
    job_touch(job, a->gradWeight, TOUCH_WRITE);
    job_touch(job, a->gradBias, TOUCH_WRITE);
    rows_run(job, &(struct rows){.count = x.dims[0],
                                 .compute = differentiate_channel,
                                 .context = &pass,
                                 .in = ROWS_OPERANDS({.view = &x}, {.view = &dy}, {.view = mean},
                                                     {.view = spread}, {.view = a->weight},
                                                     {.view = summed ? a->sumDy : &absent_view},
                                                     {.view = summed ? a->sumDyXmu : &absent_view}),
                                 .out = ROWS_OPERANDS(
                                     {.view = &dx}, {.view = a->gradWeight}, {.view = a->gradBias},
                                     {.view = summed ? &absent_view : a->sumDy},
                                     {.view = summed ? &absent_view : a->sumDyXmu})});
}

job_function *plan_batch_norm_gradient(struct plan *plan, struct batch_norm_gradient_arguments *a)
{
    if (a->outputMask.name)
        require_masked(plan, a->outputMask, &a->gradInput, &a->gradWeight, &a->gradBias);
    REQUIRE(plan, !a->training || (view_present(a->saveMean) && view_present(a->saveInvstd)),
            "training needs saveMean and saveInvstd");
    const struct view channels = require_channels(plan, a->input);
    REQUIRE_SHAPES(plan, a->input, a->gradOut, a->gradInput);
    REQUIRE_SHAPES(plan, &channels, a->weight, a->runningMean, a->runningVar, a->saveMean,
                   a->saveInvstd, a->mean, a->invstd, a->sumDy, a->sumDyXmu, a->gradWeight,
                   a->gradBias);
    return run_batch_norm_gradient;
}
