/* Fused optimiser steps, and the loss scaling of mixed-precision training. */
#include "operators/optimizer.h"

#include <string.h>

#include "base/simd.h"
#include "nn/base/elementwise.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/update.h"

static double value_of(const struct view *one_element)
{
    const struct view view = view_compact(*one_element);
    double value;
    elements_load(&view, 0, 1, ACL_DOUBLE, &value);
    return value;
}

static void require_one_element(struct plan *plan, const struct view *view)
{
    require_shape(plan, view, &SHAPE(1));
}

/* Loss scaling. */

struct unscaling {
    float factor;
    atomic_bool *found;
};

SIMD_FUNCTION(unscale_kernel, (const void *context, float *const arrays[], int64_t count),
              (context, arrays, count))
{
    const struct unscaling *unscaling = context;
    const float factor = unscaling->factor;
    float *gradients = arrays[0];
    int found = 0;
    SIMD_REDUCE(|, found)
    for (int64_t i = 0; i < count; i++) {
        found |= !(fabsf(gradients[i]) < INFINITY);
        gradients[i] *= factor;
    }
    if (found)
        *unscaling->found = true;
}

/* Returns whether any gradient was infinite or NaN. */
static bool unscale(struct job *job, struct tensors gradients, double factor)
{
    atomic_bool found = false;
    const struct unscaling unscaling = {(float)factor, &found};
    for (int64_t i = 0; i < gradients.count; i++)
        UPDATE(job, unscale_kernel, &unscaling, {&gradients.values[i], true, true});
    return found;
}

static void run_unscale(struct job *job)
{
    const struct unscale_arguments *a = job->arguments;
    if (unscale(job, a->scaledGrads, value_of(a->invScale)))
        copy_fill(job, *a->foundInf, scalar_of_int64(1));
}

job_function *plan_unscale(struct plan *plan, struct unscale_arguments *a)
{
    require_one_element(plan, a->foundInf);
    require_one_element(plan, a->invScale);
    return run_unscale;
}

static void run_update_scale(struct job *job)
{
    const struct update_scale_arguments *a = job->arguments;
    double scale = value_of(a->currentScale);
    int64_t good_steps = (int64_t)value_of(a->growthTracker) + 1;
    if (value_of(a->foundInf) != 0) {
        scale *= a->backoffFactor;
        good_steps = 0;
    } else if (good_steps == a->growthInterval) {
        const struct scalar grown =
            scalar_as(scalar_of_double(scale * a->growthFactor), a->updatedScale->dtype);
        scale = isfinite(scalar_double(grown)) ? scalar_double(grown) : scale;
        good_steps = 0;
    }
    copy_fill(job, *a->updatedScale, scalar_of_double(scale));
    copy_fill(job, *a->updatedGrowthTracker, scalar_of_int64(good_steps));
}

job_function *plan_update_scale(struct plan *plan, struct update_scale_arguments *a)
{
    const struct view *const tensors[] = {a->currentScale, a->growthTracker, a->foundInf,
                                          a->updatedScale, a->updatedGrowthTracker};
    for (size_t i = 0; i < countof(tensors); i++)
        require_one_element(plan, tensors[i]);
    return run_update_scale;
}

/* Adam and AdamW. */

struct adam {
    double lr, beta1, beta2, eps;
    double weight_decay, penalty; /* AdamW shrinks the weights; Adam adds them to the gradients */
    double beta1_power, beta2_power; /* for the step that is being taken */
    bool maximize;
};

SIMD_FUNCTION(adam_kernel, (const void *context, float *const arrays[], int64_t count),
              (context, arrays, count))
{
    const struct adam *adam = context;
    const float beta1 = (float)adam->beta1, beta2 = (float)adam->beta2, eps = (float)adam->eps;
    const float sign = adam->maximize ? -1 : 1, kept = (float)(1 - adam->lr * adam->weight_decay);
    const float share1 = (float)(1 - adam->beta1), share2 = (float)(1 - adam->beta2);
    const float penalty = (float)adam->penalty, rate = (float)(adam->lr / (1 - adam->beta1_power));
    const float unbias = (float)(1 / sqrt(1 - adam->beta2_power));
    float *weights = arrays[0], *means = arrays[1], *squares = arrays[2];
    const float *gradients = arrays[3];
    float *peaks = arrays[4] ? arrays[4] : squares; /* without AMSGrad, the latest value counts */
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++) {
        const float gradient = sign * gradients[i] + penalty * weights[i];
        const float mean = means[i] = beta1 * means[i] + share1 * gradient;
        const float square = squares[i] = beta2 * squares[i] + share2 * gradient * gradient;
        const float peak = peaks[i] = peaks[i] > square ? peaks[i] : square;
        weights[i] = kept * weights[i] - rate * mean / (sqrtf(peak) * unbias + eps);
    }
}

/* `peaks` is absent without AMSGrad. */
static void adam_step(struct job *job, const struct adam *adam, const struct view *weights,
                      const struct view *means, const struct view *squares,
                      const struct view *gradients, const struct view *peaks)
{
    UPDATE(job, adam_kernel, adam, {weights, true, true}, {means, true, true},
           {squares, true, true}, {gradients, true, false}, {peaks, true, true});
}

/* Returns the peaks to use. */
static const struct view *require_adam(struct plan *plan, const struct view *weights,
                                       const struct view *means, const struct view *squares,
                                       const struct view *gradients, const struct view *peaks,
                                       bool amsgrad)
{
    require_shape(plan, means, weights);
    require_shape(plan, squares, weights);
    require_shape(plan, gradients, weights);
    if (!amsgrad)
        return &absent_view;
    REQUIRE(plan, view_present(peaks), "amsgrad is true, but maxGradNormOptional is NULL");
    require_shape(plan, peaks, weights);
    return peaks;
}

static void run_adam_by_powers(struct job *job)
{
    const struct adam_by_powers_arguments *a = job->arguments;
    struct adam adam = {.lr = value_of(a->lr),
                        .beta1 = value_of(a->beta1),
                        .beta2 = value_of(a->beta2),
                        .weight_decay = value_of(a->weightDecay),
                        .eps = value_of(a->eps),
                        .maximize = a->maximize};
    adam.beta1_power = value_of(a->beta1Power) * adam.beta1;
    adam.beta2_power = value_of(a->beta2Power) * adam.beta2;
    adam_step(job, &adam, a->var, a->m, a->v, a->grad, a->maxGradNorm);
}

job_function *plan_adam_by_powers(struct plan *plan, struct adam_by_powers_arguments *a)
{
    a->maxGradNorm = require_adam(plan, a->var, a->m, a->v, a->grad, a->maxGradNorm, a->amsgrad);
    const struct view *const settings[] = {a->beta1Power, a->beta2Power, a->lr, a->weightDecay,
                                           a->beta1,      a->beta2,      a->eps};
    for (size_t i = 0; i < countof(settings); i++)
        require_one_element(plan, settings[i]);
    return run_adam_by_powers;
}

static void run_adam_by_step(struct job *job)
{
    const struct adam_by_step_arguments *a = job->arguments;
    const double step = value_of(a->step) + 1;
    const struct adam adam = {.lr = a->lr,
                              .beta1 = a->beta1,
                              .beta2 = a->beta2,
                              .weight_decay = a->weightDecay,
                              .eps = a->eps,
                              .beta1_power = pow(a->beta1, step),
                              .beta2_power = pow(a->beta2, step),
                              .maximize = a->maximize};
    adam_step(job, &adam, a->var, a->m, a->v, a->grad, a->maxGradNorm);
}

job_function *plan_adam_by_step(struct plan *plan, struct adam_by_step_arguments *a)
{
    a->maxGradNorm = require_adam(plan, a->var, a->m, a->v, a->grad, a->maxGradNorm, a->amsgrad);
    require_one_element(plan, a->step);
    return run_adam_by_step;
}

static const struct view *member_of(struct tensors list, int64_t i)
{
    return list.count ? &list.values[i] : &absent_view;
}

static void run_adam_of_each(struct job *job)
{
    const struct adam_of_each_arguments *a = job->arguments;
    if (view_present(a->foundInf) && value_of(a->foundInf) == 1)
        return;
    if (view_present(a->gradScale))
        unscale(job, a->grads, 1 / value_of(a->gradScale));
    for (int64_t i = 0; i < a->params.count; i++) {
        /* torch_npu passes the number of steps already taken. */
        const double step = value_of(&a->stateSteps.values[i]) + 1;
        const struct adam adam = {.lr = a->lr,
                                  .beta1 = a->beta1,
                                  .beta2 = a->beta2,
                                  .penalty = a->weightDecay,
                                  .eps = a->eps,
                                  .beta1_power = pow(a->beta1, step),
                                  .beta2_power = pow(a->beta2, step),
                                  .maximize = a->maximize};
        adam_step(job, &adam, &a->params.values[i], &a->expAvgs.values[i], &a->expAvgSqs.values[i],
                  &a->grads.values[i], member_of(a->maxExpAvgSqs, i));
    }
}

job_function *plan_adam_of_each(struct plan *plan, struct adam_of_each_arguments *a)
{
    require_members_like(plan, a->grads, a->params);
    require_members_like(plan, a->expAvgs, a->params);
    require_members_like(plan, a->expAvgSqs, a->params);
    if (a->amsgrad)
        require_members_like(plan, a->maxExpAvgSqs, a->params);
    require_member_count(plan, a->stateSteps, a->params);
    for (int64_t i = 0; i < a->stateSteps.count; i++)
        require_one_element(plan, &a->stateSteps.values[i]);
    require_one_element(plan, a->gradScale);
    require_one_element(plan, a->foundInf);
    return run_adam_of_each;
}

/* Stochastic gradient descent with momentum. */

SIMD_FUNCTION(descent_kernel, (const void *context, float *const arrays[], int64_t count),
              (context, arrays, count))
{
    const struct descend_arguments a = *(const struct descend_arguments *)context;
    const float sign = a.maximize ? -1 : 1;
    const float *gradients = arrays[1];
    float unkept[UPDATE_BLOCK], *weights = arrays[0], *velocities = arrays[2] ? arrays[2] : unkept;
    const bool starts = a.isFirstStep || !arrays[2];
    const float share = starts ? 1 : 1 - a.dampening;
    if (starts)
        memset(velocities, 0, count * sizeof(*velocities));
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++) {
        const float gradient = sign * gradients[i] + a.weightDecay * weights[i];
        const float velocity = velocities[i] = a.momentum * velocities[i] + share * gradient;
        weights[i] -= a.lr * (a.nesterov ? gradient + a.momentum * velocity : velocity);
    }
}

static void run_descend(struct job *job)
{
    const struct descend_arguments *a = job->arguments;
    if (view_present(a->gradScale))
        unscale(job, a->grads, 1 / value_of(a->gradScale));
    for (int64_t i = 0; i < a->params.count; i++)
        UPDATE(job, descent_kernel, a, {&a->params.values[i], true, true},
               {&a->grads.values[i], true, false},
               {member_of(a->momentumBufferList, i), !a->isFirstStep, true});
}

job_function *plan_descend(struct plan *plan, struct descend_arguments *a)
{
    require_members_like(plan, a->grads, a->params);
    struct tensors *velocities = &a->momentumBufferList;
    if (a->momentum == 0)
        velocities->count = 0;
    else if (require_given(plan, velocities->name, velocities->values))
        require_members_like(plan, *velocities, a->params);
    for (int64_t i = 0; i < velocities->count; i++)
        require_given(plan, velocities->name, view_present(&velocities->values[i]) ? a : NULL);
    require_one_element(plan, a->gradScale);
    return run_descend;
}
