/* Operators between complex numbers and their real parts. They work on views of the two parts. */
#include "operators/complex.h"

#include "nn/base/elementwise.h"
#include "nn/ops/formulas.h"
#include "tensor/copy.h"
#include "tensor/map_kernel.h"

enum part {
    REAL_PART,
    IMAGINARY_PART
};

static aclDataType part_type(aclDataType dtype)
{
    return dtype == ACL_COMPLEX128 ? ACL_DOUBLE : dtype == ACL_COMPLEX64 ? ACL_FLOAT : ACL_FLOAT16;
}

static struct view part_of(const struct view *whole, enum part part)
{
    struct view view = *whole;
    view.dtype = part_type(view.dtype);
    view.offset = 2 * view.offset + part;
    for (int axis = 0; axis < view.rank; axis++)
        view.strides[axis] *= 2;
    return view;
}

static void map_pair(struct job *job, const struct formula *formula, struct view out,
                     struct view first, struct view second)
{
    map_run(job, &(struct map){formula, first.dtype, 0}, &out,
            (const struct view *const[]){&first, &second});
}

/* From parts. */

FORMULA(along_real_axis, ALL_FUSED, (size, angle), (LET(c, COS, angle), (size * c)))
FORMULA(along_imaginary_axis, ALL_FUSED, (size, angle), (LET(s, SIN, angle), (size * s)))

static void require_parts(struct plan *plan, const struct view *first, const struct view *second,
                          const struct view *out)
{
    const struct view shape = require_broadcast(plan, first, second, 0);
    require_dtype(plan, first, part_type(out->dtype));
    require_shape(plan, out, &shape);
}

static void run_cartesian(struct job *job)
{
    const struct cartesian_arguments *a = job->arguments;
    copy_view(job, part_of(a->out, REAL_PART), view_broadcast(*a->real, a->out, 0));
    copy_view(job, part_of(a->out, IMAGINARY_PART), view_broadcast(*a->imag, a->out, 0));
}

job_function *plan_cartesian(struct plan *plan, struct cartesian_arguments *a)
{
    require_parts(plan, a->real, a->imag, a->out);
    return run_cartesian;
}

static void run_polar(struct job *job)
{
    const struct polar_arguments *a = job->arguments;
    map_pair(job, &formula_along_real_axis, part_of(a->out, REAL_PART), *a->input, *a->angle);
    map_pair(job, &formula_along_imaginary_axis, part_of(a->out, IMAGINARY_PART), *a->input,
             *a->angle);
}

job_function *plan_polar(struct plan *plan, struct polar_arguments *a)
{
    require_parts(plan, a->input, a->angle, a->out);
    return run_polar;
}

/* To a size or an angle, which real numbers have too. */

FORMULA(hypotenuse, MATHS, (y, x), (LET(size, HYPOT, y, x), size))
FORMULA(real_angle, ALL_FLOAT, (x), WHEN(x < 0, REAL_CONSTANT(M_PI), WHEN(IS_NAN(x), x, 0)))

static void describe_real_measure(const void *arguments, struct map_call *call)
{
    const struct measure_arguments *a = arguments;
    MAP_CALL(call, a->is_angle ? &formula_real_angle : &formula_magnitude, MAP_OPERAND(a->out),
             MAP_OPERAND(a->self));
}

static void run_measure(struct job *job)
{
    const struct measure_arguments *a = job->arguments;
    map_pair(job, a->is_angle ? &formula_atan2 : &formula_hypotenuse, *a->out,
             part_of(a->self, IMAGINARY_PART), part_of(a->self, REAL_PART));
}

job_function *plan_measure(struct plan *plan, struct measure_arguments *a)
{
    if (dtype_in(a->self->dtype, COMPLEXES)) {
        require_dtype(plan, a->out, part_type(a->self->dtype));
        require_shape(plan, a->out, a->self);
        return run_measure;
    }
    if (!a->is_angle)
        require_dtype(plan, a->out, a->self->dtype);
    return plan_map(plan, describe_real_measure, a);
}
