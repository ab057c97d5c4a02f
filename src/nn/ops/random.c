/* Operators that fill a tensor with random numbers. */
#include "operators/random.h"

#include <inttypes.h>
#include <math.h>

#include "base/simd.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/generate.h"
#include "tensor/random.h"

#define KEY_OF(a) random_key((a)->seedTensor, (a)->offsetTensor, (a)->seed, (a)->offset)

struct uniform {
    struct random_key key;
    double from, to;
    aclDataType dtype;
};

/* A value that would be rounded to `to` becomes `from`, so that the range stays half open. */
SIMD_FUNCTION(uniform_floats, (const void *context, int64_t first, int64_t count, void *values),
              (context, first, count, values))
{
    const struct uniform *u = context;
    const double from = u->from, range = u->to - u->from;
    const float end = (float)scalar_double(scalar_as(scalar_of_double(u->to), u->dtype));
    float *x = values;
    random_floats(u->key, first, count, x);
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        x[i] = (float)(from + x[i] * range);
    if (u->dtype != ACL_FLOAT) {
        uint16_t rounded[GENERATE_BLOCK];
        convert(rounded, u->dtype, x, ACL_FLOAT, count);
        convert(x, ACL_FLOAT, rounded, u->dtype, count);
    }
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        x[i] = x[i] == end ? (float)from : x[i];
}

static void uniform_doubles(const void *context, int64_t first, int64_t count, void *values)
{
    const struct uniform *u = context;
    double *x = values;
    random_doubles(u->key, first, count, x);
    for (int64_t i = 0; i < count; i++) {
        const double value = u->from + x[i] * (u->to - u->from);
        x[i] = value == u->to ? u->from : value;
    }
}

static void run_uniform(struct job *job)
{
    const struct uniform_arguments *a = job->arguments;
    const struct uniform uniform = {KEY_OF(a), a->from, a->to, a->self->dtype};
    if (dtype_in(a->self->dtype, FLOATS))
        generate(job, a->self, ACL_FLOAT, uniform_floats, &uniform);
    else
        generate(job, a->self, ACL_DOUBLE, uniform_doubles, &uniform);
}

job_function *plan_uniform(struct plan *plan, struct uniform_arguments *a)
{
    REQUIRE(plan, a->from <= a->to, "from is %g, but must not exceed to, which is %g", a->from,
            a->to);
    return run_uniform;
}

/* A distribution with up to two parameters, which may differ from one element to the next. */
struct distribution {
    struct random_key key;
    struct view parameters[2];
};

/* The tensor if there is one, and otherwise the scalar, for each element of `out`. */
static struct view parameter(const struct view *tensor, const struct scalar *scalar,
                             const struct view *out)
{
    return view_compact(view_present(tensor) ? view_broadcast(*tensor, out, 0)
                                             : view_constant(scalar, out));
}

static void require_parameter(struct plan *plan, const struct view *tensor, const struct view *out)
{
    const struct view shape = require_broadcast(plan, out, tensor, 0);
    require_shape(plan, out, &shape);
}

SIMD_FUNCTION(normals, (const void *context, int64_t first, int64_t count, void *values),
              (context, first, count, values))
{
    const struct distribution *d = context;
    float buffers[2][GENERATE_BLOCK], *x = values;
    const float *mean = elements_read(&d->parameters[0], first, count, ACL_FLOAT, buffers[0]);
    const float *std = elements_read(&d->parameters[1], first, count, ACL_FLOAT, buffers[1]);
    random_normals(d->key, first, count, x);
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        x[i] = mean[i] + std[i] * x[i];
}

static void double_normals(const void *context, int64_t first, int64_t count, void *values)
{
    const struct distribution *d = context;
    float standard[GENERATE_BLOCK];
    double std[GENERATE_BLOCK], *x = values;
    elements_load(&d->parameters[0], first, count, ACL_DOUBLE, x);
    elements_load(&d->parameters[1], first, count, ACL_DOUBLE, std);
    random_normals(d->key, first, count, standard);
    for (int64_t i = 0; i < count; i++)
        x[i] += std[i] * standard[i];
}

static void run_normal(struct job *job)
{
    const struct normal_arguments *a = job->arguments;
    const struct scalar mean = {ACL_FLOAT, {.f32 = a->mean}}, std = {ACL_FLOAT, {.f32 = a->std}};
    const struct distribution normal = {
        KEY_OF(a), {parameter(a->means, &mean, a->out), parameter(a->stds, &std, a->out)}};
    if (a->out->dtype == ACL_DOUBLE)
        generate(job, a->out, ACL_DOUBLE, double_normals, &normal);
    else
        generate(job, a->out, ACL_FLOAT, normals, &normal);
}

job_function *plan_normal(struct plan *plan, struct normal_arguments *a)
{
    REQUIRE(plan, a->std >= 0, "std is %g, but must not be negative", a->std);
    require_parameter(plan, a->means, a->out);
    require_parameter(plan, a->stds, a->out);
    return run_normal;
}

SIMD_FUNCTION(trials, (const void *context, int64_t first, int64_t count, void *values),
              (context, first, count, values))
{
    const struct distribution *d = context;
    float buffer[GENERATE_BLOCK], *x = values;
    const float *chance = elements_read(&d->parameters[0], first, count, ACL_FLOAT, buffer);
    random_floats(d->key, first, count, x);
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        x[i] = x[i] < chance[i] ? 1 : 0;
}

static void run_bernoulli(struct job *job)
{
    const struct bernoulli_arguments *a = job->arguments;
    const struct distribution bernoulli = {{a->seed, a->offset},
                                           {parameter(a->probs, &a->prob, a->self)}};
    generate(job, a->self, ACL_FLOAT, trials, &bernoulli);
}

job_function *plan_bernoulli(struct plan *plan, struct bernoulli_arguments *a)
{
    const double chance = scalar_double(a->prob);
    REQUIRE(plan, chance >= 0 && chance <= 1, "prob is %g, but must be from 0 to 1", chance);
    a->prob = scalar_as(a->prob, ACL_FLOAT);
    require_parameter(plan, a->probs, a->self);
    return run_bernoulli;
}

struct exponential {
    struct random_key key;
    double rate;
    float least; /* samplers divide by these numbers, so none may be 0 */
};

static void exponentials(const void *context, int64_t first, int64_t count, void *values)
{
    const struct exponential *e = context;
    float *x = values;
    random_floats(e->key, first, count, x);
    for (int64_t i = 0; i < count; i++)
        x[i] = fmaxf((float)(-logf(1 - x[i]) / e->rate), e->least);
}

static void run_exponential(struct job *job)
{
    const struct exponential_arguments *a = job->arguments;
    const struct exponential exponential = {KEY_OF(a), a->lambda,
                                            a->self->dtype == ACL_FLOAT16 ? 0x1p-24F : 0x1p-126F};
    generate(job, a->self, ACL_FLOAT, exponentials, &exponential);
}

job_function *plan_exponential(struct plan *plan, struct exponential_arguments *a)
{
    REQUIRE(plan, a->lambda > 0, "lambda is %g, but must be positive", a->lambda);
    REQUIRE(plan, view_present(a->seedTensor) || a->count == view_count(a->self),
            "count is %" PRId64 ", but selfRef has %" PRId64 " elements", a->count,
            view_count(a->self));
    return run_exponential;
}

struct integers {
    struct random_key key;
    uint64_t from, range;
    uint64_t exact; /* a float type has every whole number below this power of two; otherwise 0 */
};

/* Rounding to the nearest float could leave the range. So round down, unless that passes `from`. */
static uint64_t representable(const struct integers *integers, uint64_t x)
{
    const uint64_t gaps = ((int64_t)x < 0 ? ~x : x) >> __builtin_ctzll(integers->exact);
    if (!gaps)
        return x;
    const uint64_t step = UINT64_C(1) << (64 - __builtin_clzll(gaps)), below = x & -step;
    const bool goes_up = (int64_t)below < (int64_t)integers->from && below + step != 1ULL << 63;
    return goes_up ? below + step : below;
}

static void integers_in_range(const void *context, int64_t first, int64_t count, void *values)
{
    const struct integers *integers = context;
    uint64_t *x = values;
    random_long_words(integers->key, first, count, x);
    for (int64_t i = 0; i < count; i++)
        x[i] = integers->from + random_below(x[i], integers->range);
    for (int64_t i = 0; integers->exact && i < count; i++)
        x[i] = representable(integers, x[i]);
}

/* How many whole numbers the type has in a row from 0. */
static uint64_t countable(aclDataType dtype)
{
    switch (dtype) {
    case ACL_BOOL: return 2;
    case ACL_BF16: return (1 << 8) + 1;
    case ACL_FLOAT16: return (1 << 11) + 1;
    case ACL_FLOAT: return (1 << 24) + 1;
    case ACL_DOUBLE: return (UINT64_C(1) << 53) + 1;
    default: return UINT64_C(1) << (dtype_bits(dtype) - (dtype != ACL_UINT8));
    }
}

static void run_random_integers(struct job *job)
{
    const struct random_integers_arguments *a = job->arguments;
    const uint64_t span = countable(a->self->dtype);
    const struct integers integers = {KEY_OF(a), a->from,
                                      a->spans_type ? span : (uint64_t)a->to - (uint64_t)a->from,
                                      dtype_in(a->self->dtype, ALL_FLOATS) ? span - 1 : 0};
    generate(job, a->self, ACL_INT64, integers_in_range, &integers);
}

job_function *plan_random_integers(struct plan *plan, struct random_integers_arguments *a)
{
    REQUIRE(plan, a->spans_type || a->from < a->to,
            "from is %" PRId64 ", but must be less than to, which is %" PRId64, a->from, a->to);
    return run_random_integers;
}

/* The shuffle of Fisher and Yates, in which each place's random word gives way to its number. */
static void run_permutation(struct job *job)
{
    const struct permutation_arguments *a = job->arguments;
    uint64_t *order = job_allocate(job, a->n, sizeof(*order));
    if (!order)
        return;
    random_long_words((struct random_key){a->seed, a->offset}, 0, a->n, order);
    for (int64_t i = 0; i < a->n; i++) {
        const uint64_t other = random_below(order[i], i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    copy_view(job, *a->out, view_dense(order, ACL_INT64, a->out));
}

job_function *plan_permutation(struct plan *plan, struct permutation_arguments *a)
{
    require_shape(plan, a->out, &SHAPE(a->n));
    return run_permutation;
}
