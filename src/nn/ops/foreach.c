/* The operators on lists of tensors that are no formula. */
#include "operators/foreach.h"

#include "nn/base/elementwise.h"
#include "tensor/copy.h"
#include "tensor/reductions.h"

static void run_copy_each(struct job *job)
{
    const struct copy_each_arguments *a = job->arguments;
    for (int64_t i = 0; i < a->x.count; i++)
        copy_view(job, a->out.values[i], a->x.values[i]);
}

job_function *plan_copy_each(struct plan *plan, struct copy_each_arguments *a)
{
    require_members_like(plan, a->out, a->x);
    return run_copy_each;
}

static void run_zero_each(struct job *job)
{
    const struct zero_each_arguments *a = job->arguments;
    for (int64_t i = 0; i < a->x.count; i++)
        copy_fill(job, a->x.values[i], SCALAR_ZERO);
}

job_function *plan_zero_each(struct plan *plan, struct zero_each_arguments *a)
{
    (void)plan, (void)a;
    return run_zero_each;
}

static void run_norm_of_each(struct job *job)
{
    const struct norm_of_each_arguments *a = job->arguments;
    for (int64_t i = 0; i < a->x.count; i++) {
        const struct view *x = &a->x.values[i];
        const struct reduction norm =
            reduction_norm(x->dtype, (1U << x->rank) - 1, scalar_double(a->scalar));
        reduce_run(job, &norm, &a->out.values[i], &absent_view, *x);
    }
}

job_function *plan_norm_of_each(struct plan *plan, struct norm_of_each_arguments *a)
{
    const double p = scalar_double(a->scalar);
    REQUIRE(plan, p == 1 || p == 2, "scalar is %g, but must be 1 or 2", p);
    require_member_count(plan, a->out, a->x);
    for (int64_t i = 0; i < a->out.count; i++)
        require_shape(plan, &a->out.values[i], &SHAPE(1));
    return run_norm_of_each;
}
