/* Leaky rectifiers whose slopes are learned or random. */
#include "operators/rectifier.h"

#include <inttypes.h>

#include "nn/base/elementwise.h"
#include "nn/ops/formulas.h"
#include "tensor/elements.h"
#include "tensor/map_kernel.h"
#include "tensor/random.h"
#include "tensor/reductions.h"

/* Learned: one slope, or one for each position of axis 1. */

FORMULA(slope_gradient, FLOAT, (dy, x), WHEN(x > 0, 0, (dy * x)))

static void require_slopes(struct plan *plan, const struct view *weight, const struct view *x)
{
    const int64_t count = view_count(weight), channels = view_dim(x, 1);
    REQUIRE(plan, (count == 1 || count == channels) && view_compact(*weight).rank == 1,
            "weight has shape %s, but must have one element, or one for each of %" PRId64
            " channels",
            view_shape_text(weight).text, channels);
}

static void run_prelu(struct job *job)
{
    const struct prelu_arguments *a = job->arguments;
    const struct view slopes = along_axis(a->weight, a->self, 1);
    MAP_FLOATS(job, &formula_leaky_relu, a->out, a->self, &slopes);
}

job_function *plan_prelu(struct plan *plan, struct prelu_arguments *a)
{
    require_slopes(plan, a->weight, a->self);
    require_shape(plan, a->out, a->self);
    return run_prelu;
}

static void run_prelu_gradient(struct job *job)
{
    const struct prelu_gradient_arguments *a = job->arguments;
    const struct view slopes = along_axis(a->weight, a->self, 1);
    MAP_FLOATS(job, &formula_leaky_relu_gradient, a->gradInput, a->gradOutput, a->self, &slopes);
    float *memory = job_allocate(job, view_count(a->self), sizeof(*memory));
    if (!memory || !view_count(a->gradWeight))
        return;
    const struct view terms = view_dense(memory, ACL_FLOAT, a->self);
    MAP_FLOATS(job, &formula_slope_gradient, &terms, a->gradOutput, a->self);
    const unsigned all = (1U << terms.rank) - 1;
    reduce_sum(job, a->gradWeight, terms, view_count(a->weight) == 1 ? all : all & ~(1U << 1));
}

job_function *plan_prelu_gradient(struct plan *plan, struct prelu_gradient_arguments *a)
{
    require_slopes(plan, a->weight, a->self);
    require_shape(plan, a->gradOutput, a->self);
    require_shape(plan, a->gradInput, a->self);
    require_shape(plan, a->gradWeight, a->weight);
    return run_prelu_gradient;
}

/* Random. In training, `noise` receives the factor by which each element was multiplied. */

static void draw_slopes(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct random_relu_arguments *a = context;
    const struct view x = view_compact(*a->self), noise = view_compact(*a->noise);
    const struct random_key key = {(uint64_t)a->seed, (uint64_t)a->offset};
    const float lower = a->lower.value.f32, range = a->upper.value.f32 - lower;
    float buffer[MAP_BLOCK], slopes[MAP_BLOCK];
    for (int64_t first = begin; first < end; first += MAP_BLOCK) {
        const int64_t count = min64(MAP_BLOCK, end - first);
        const float *values = elements_read(&x, first, count, ACL_FLOAT, buffer);
        random_floats(key, first, count, slopes);
        SIMD_LOOP
        for (int64_t i = 0; i < count; i++)
            slopes[i] = values[i] <= 0 ? lower + range * slopes[i] : 1;
        elements_write(&noise, first, count, ACL_FLOAT, slopes);
    }
}

static void run_random_relu(struct job *job)
{
    const struct random_relu_arguments *a = job->arguments;
    job_touch(job, a->noise, TOUCH_WRITE);
    job_spread(job, view_count(a->self), 4, 0, draw_slopes, a);
    MAP_FLOATS(job, &formula_product, a->out, a->self, a->noise);
}

static void describe_mean_slope(const void *arguments, struct map_call *call)
{
    const struct random_relu_arguments *a = arguments;
    MAP_CALL(call, &formula_leaky_relu, MAP_OPERAND(a->out), MAP_OPERAND(a->self),
             MAP_OPERAND((a->lower.value.f32 + a->upper.value.f32) / 2));
}

job_function *plan_random_relu(struct plan *plan, struct random_relu_arguments *a)
{
    a->lower = scalar_as(a->lower, ACL_FLOAT);
    a->upper = scalar_as(a->upper, ACL_FLOAT);
    REQUIRE(plan, a->lower.value.f32 <= a->upper.value.f32, "lower, %g, is above upper, %g",
            a->lower.value.f32, a->upper.value.f32);
    if (!a->training)
        return plan_map(plan, describe_mean_slope, a);
    require_shape(plan, a->noise, a->self);
    require_shape(plan, a->out, a->self);
    plan_in_place(plan, a->out);
    return run_random_relu;
}
