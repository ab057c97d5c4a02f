/* Losses with a term for each element, and their gradients. */
#include "operators/loss.h"

#include <math.h>

#include "base/simd.h"
#include "base/vmath.h"
#include "nn/base/index_rules.h"
#include "nn/base/layer_rules.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/sums.h"

enum {
    BLOCK = 512
};

enum input {
    SELF,
    TARGET,
    POSITIVE, /* the weight of the positive term */
    FACTOR,   /* this and the next multiply every term */
    GRADIENT,
    INPUTS
};

/* A block of each input, and room for the terms and for steps on the way to them. */
struct block {
    const struct loss_arguments *a;
    const float *in[INPUTS];
    int64_t count;
    float out[BLOCK], first[BLOCK], second[BLOCK], buffers[INPUTS][BLOCK];
};

struct terms {
    void (*compute)(struct block *block);
};

#define TERMS(name)                                                                                \
    static void compute_##name(struct block *b);                                                   \
    const struct terms name = {compute_##name};                                                    \
    SIMD_FUNCTION(compute_##name, (struct block * b), (b))

/* Fills an array of the block from x (self), y (target) and earlier steps. */
#define STEP(array, expression)                                                                    \
    {                                                                                              \
        const float *xs = b->in[SELF], *ys = b->in[TARGET];                                        \
        const int64_t count = b->count;                                                            \
        SIMD_LOOP                                                                                  \
        for (int64_t i = 0; i < count; i++) {                                                      \
            __attribute__((unused)) const float x = xs[i], y = ys[i];                              \
            b->array[i] = (expression);                                                            \
        }                                                                                          \
    }

static void apply(const struct block *b, enum vmath_function function, float *array)
{
    vmath_apply(function, array, array, b->count);
}

/* A NaN passes through. */
static inline float at_least(float value, float least)
{
    return value < least ? least : value;
}

/* Turns `first` into log(1 + exp(first)), without overflow. */
static inline void soften(struct block *b)
{
    STEP(second, -fabsf(b->first[i]))
    apply(b, VMATH_EXP, b->second);
    apply(b, VMATH_LOG1P, b->second);
    STEP(first, at_least(b->first[i], 0) + b->second[i])
}

TERMS(squared_error){STEP(out, (x - y) * (x - y))}

TERMS(squared_error_slope){STEP(out, 2 * (x - y))}

TERMS(smooth_error)
{
    const float beta = b->a->beta;
    STEP(out, fabsf(x - y) < beta ? (x - y) * (x - y) / (2 * beta) : fabsf(x - y) - beta / 2)
}

TERMS(smooth_error_slope)
{
    const float beta = b->a->beta;
    STEP(out, fabsf(x - y) < beta ? (x - y) / beta : x > y ? 1 : x < y ? -1 : x - y)
}

TERMS(soft_margin)
{
    STEP(first, -x * y)
    soften(b);
    STEP(out, b->first[i])
}

TERMS(soft_margin_slope)
{
    STEP(first, (x * y))
    apply(b, VMATH_EXP, b->first);
    STEP(out, -y / (1 + b->first[i]))
}

TERMS(binary_entropy)
{
    vmath_apply(VMATH_LOG, b->first, b->in[SELF], b->count);
    STEP(second, -x)
    apply(b, VMATH_LOG1P, b->second);
    STEP(out, (y - 1) * at_least(b->second[i], -100) - y * at_least(b->first[i], -100))
}

TERMS(binary_entropy_slope){STEP(out, (x - y) / at_least((1 - x) * x, 1e-12F))}

TERMS(logit_entropy)
{
    const float *positive = b->in[POSITIVE];
    STEP(first, -x)
    soften(b);
    STEP(out, (1 - y) * x + (1 + (positive[i] - 1) * y) * b->first[i])
}

TERMS(logit_entropy_slope)
{
    const float *positive = b->in[POSITIVE];
    STEP(first, -x)
    apply(b, VMATH_EXP, b->first);
    STEP(out, (positive[i] * y + 1 - y) / (1 + b->first[i]) - positive[i] * y)
}

/* Puts the target's probabilities in `first`, and their logarithms in `second`. */
static inline void read_distribution(struct block *b)
{
    STEP(first, y)
    STEP(second, y)
    if (b->a->logTarget)
        apply(b, VMATH_EXP, b->first);
    else
        apply(b, VMATH_LOG, b->second);
}

TERMS(divergence)
{
    read_distribution(b);
    STEP(out, b->first[i] == 0 ? 0 : b->first[i] * (b->second[i] - x))
}

TERMS(divergence_slope)
{
    read_distribution(b);
    STEP(out, -b->first[i])
}

TERMS(divergence_target_slope)
{
    read_distribution(b);
    if (b->a->logTarget)
        STEP(out, b->first[i] * (y + 1 - x))
    else
        STEP(out, y == 0 ? 0 : b->second[i] + 1 - x)
}

struct loss_pass {
    const struct loss_arguments *a;
    struct view in[INPUTS], out;
    int64_t count;
    float scale;
    double *sums; /* of each block, if the terms are combined */
};

SIMD_FUNCTION(weigh, (struct block * b, const float *factors, float scale), (b, factors, scale))
{
    STEP(out, b->out[i] * (factors[i] * scale))
}

static void compute_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct loss_pass *pass = context;
    struct block *b = scratch;
    b->a = pass->a;
    for (int i = 0; i < BLOCK; i++)
        b->buffers[POSITIVE][i] = 1;
    for (int64_t index = begin; index < end; index++) {
        const int64_t first = index * BLOCK;
        b->count = min64(BLOCK, pass->count - first);
        for (int i = 0; i < INPUTS; i++)
            b->in[i] = view_present(&pass->in[i])
                           ? elements_read(&pass->in[i], first, b->count, ACL_FLOAT, b->buffers[i])
                           : b->buffers[i];
        pass->a->terms->compute(b);
        if (view_present(&pass->in[FACTOR]))
            weigh(b, b->in[FACTOR], 1);
        if (view_present(&pass->in[GRADIENT]))
            weigh(b, b->in[GRADIENT], pass->scale);
        if (pass->sums)
            pass->sums[index] = floats_sum(b->out, b->count);
        else
            elements_write(&pass->out, first, b->count, ACL_FLOAT, b->out);
    }
}

static void run_loss(struct job *job)
{
    const struct loss_arguments *a = job->arguments;
    const struct view *shape = job->state;
    struct loss_pass pass = {
        .a = a,
        .in = {*a->self, *a->target, *a->posWeight, *a->weight, *a->gradOutput},
        .count = view_count(shape)};
    for (int i = 0; i < INPUTS; i++)
        pass.in[i] = view_compact(view_broadcast(pass.in[i], shape, 0));
    const double divisor = a->reduction == LOSS_MEAN ? (double)pass.count : 1;
    const int64_t blocks = divide_up(pass.count, BLOCK);
    pass.scale = (float)(1 / divisor);
    const bool combines = a->reduction != LOSS_NONE && !view_present(a->gradOutput);
    /* The gradient for an input that was broadcast is the sum over its copies. */
    const bool has_copies = !combines && view_count(a->out) != pass.count;
    const struct view out = has_copies ? sums_allocate(job, shape) : *a->out;
    pass.out = view_compact(out);
    pass.sums = combines ? job_allocate(job, blocks, sizeof(*pass.sums)) : NULL;
    if (!job->failed)
        job_spread(job, blocks, 4 * BLOCK, sizeof(struct block), compute_blocks, &pass);
    if (has_copies)
        sums_of_copies(job, a->out, &out);
    if (!pass.sums || job->failed)
        return;
    double total = 0;
    for (int64_t index = 0; index < blocks; index++)
        total += pass.sums[index];
    copy_fill(job, *a->out, scalar_of_double(total / divisor));
}

job_function *plan_loss(struct plan *plan, struct loss_arguments *a)
{
    struct view shape = require_broadcast(plan, a->self, a->target, 0);
    shape.name = "the loss";
    require_broadcasts_to(plan, a->weight, &shape);
    require_broadcasts_to(plan, a->posWeight, &shape);
    REQUIRE(plan, a->beta >= 0, "beta is %g, but must not be negative", a->beta);
    if (view_present(a->gradOutput)) {
        require_reduced(plan, a->reduction, &absent_view, &shape);
        shape = require_broadcast(plan, &shape, a->gradOutput, 0);
        const bool of_target = a->terms == &divergence_target_slope;
        const struct view *input = of_target ? a->target : a->self;
        require_shape(plan, a->out, view_same_shape(a->out, input) ? input : &shape);
    } else {
        require_reduced(plan, a->reduction, a->out, &shape);
    }
    /* Each of two inputs may be large along an axis where the other is 1. */
    require_countable(plan, &shape);
    PLAN_KEEP(plan, shape);
    return run_loss;
}
