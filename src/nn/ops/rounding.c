/* Rounding to whole numbers, to decimal places and to the levels of a quantiser. */
#include "operators/rounding.h"

#include <inttypes.h>

#include "nn/base/elementwise.h"
#include "tensor/copy.h"
#include "tensor/map_kernel.h"

KERNEL(unchanged, int64_t, (x), x)

#define ROUNDING(name, expression)                                                                 \
    ALL_FLOAT_KERNELS(name, (x), expression)                                                       \
    FORMULA_OF(name, (x), ALL_FLOAT_FORMS(name), .i64 = unchanged)

ROUNDING(down, FLOOR(x))
ROUNDING(up, CEIL(x))
ROUNDING(truncated, TRUNC(x))
ROUNDING(nearest_even, ROUND(x))
FORMULA(fraction, ALL_FLOAT, (x), x - TRUNC(x))

/* Decimal places. Both multiply by a whole power of ten, since its inverse is not exact. */

FORMULA(nearest_fraction, ALL_FLOAT, (x, unit), ROUND(x *unit) / unit)
FORMULA(nearest_multiple, ALL_FLOAT, (x, unit), ROUND(x / unit) * unit)

static void describe_decimals(const void *arguments, struct map_call *call)
{
    const struct decimals_arguments *a = arguments;
    const struct map_operand out = MAP_OPERAND(a->out), x = MAP_OPERAND(a->self);
    if (a->decimals)
        MAP_CALL(call, a->decimals > 0 ? &formula_nearest_fraction : &formula_nearest_multiple, out,
                 x, MAP_OPERAND(pow(10, fabs((double)a->decimals))));
    else
        MAP_CALL(call, &formula_nearest_even, out, x);
}

job_function *plan_decimals(struct plan *plan, struct decimals_arguments *a)
{
    REQUIRE(plan, !a->decimals || dtype_in(a->self->dtype, ALL_FLOATS),
            "decimals is %" PRId64 ", but must be 0 for integers", a->decimals);
    return plan_map(plan, describe_decimals, a);
}

/* Lists, rounded by a numbered mode. */

FORMULA(nearest_outward, FLOAT, (x),
        WHEN(ABS(x - TRUNC(x)) == 0.5F, x + COPYSIGN(0.5F, x), ROUND(x)))

#define BAD_MODE                                                                                   \
    "roundMode is %" PRId64 ", but must be 1 (nearest even), 2 (floor), 3 (ceiling), 4 (nearest, " \
    "away from 0), 5 (truncate) or 7 (fraction)"

static const struct formula *rounding_of(int64_t mode)
{
    static const struct formula *const formulas[] = {
        [1] = &formula_nearest_even,    [2] = &formula_down,      [3] = &formula_up,
        [4] = &formula_nearest_outward, [5] = &formula_truncated, [7] = &formula_fraction};
    return (uint64_t)mode < countof(formulas) ? formulas[mode] : NULL;
}

static void describe_round_list(const void *arguments, struct map_call *call)
{
    const struct round_list_arguments *a = arguments;
    MAP_CALL(call, rounding_of(a->roundMode.value.i64), MAP_OPERAND(a->out), MAP_OPERAND(a->x));
}

job_function *plan_round_list(struct plan *plan, struct round_list_arguments *a)
{
    a->roundMode = scalar_as(a->roundMode, ACL_INT64);
    const int64_t mode = a->roundMode.value.i64;
    return REQUIRE(plan, rounding_of(mode), BAD_MODE, mode) ? plan_map(plan, describe_round_list, a)
                                                            : NULL;
}

/* The mode is on the device, so any formula must stand in for the plan. */
static void describe_any_rounding(const void *arguments, struct map_call *call)
{
    const struct round_list_by_tensor_arguments *a = arguments;
    MAP_CALL(call, &formula_nearest_even, MAP_OPERAND(a->out), MAP_OPERAND(a->x));
}

static void run_round_list_by_tensor(struct job *job)
{
    const struct round_list_by_tensor_arguments *a = job->arguments;
    const int64_t *mode = copy_to_array(job, *a->roundMode, ACL_INT64);
    struct map_call call;
    describe_any_rounding(a, &call);
    if (mode && (call.formula = rounding_of(*mode)))
        map_call_run(job, &call);
    else if (mode)
        job_fail(job, BAD_MODE, *mode);
}

job_function *plan_round_list_by_tensor(struct plan *plan, struct round_list_by_tensor_arguments *a)
{
    require_shape(plan, a->roundMode, &SHAPE(1));
    plan_map(plan, describe_any_rounding, a);
    return run_round_list_by_tensor;
}

/* Fake quantisation: to the nearest level and back. */

#define LEVEL (ROUND(x * (1 / scale)) + zero)

FORMULA(fake_quantized, FLOAT, (x, scale, zero, least, most),
        (AT_MOST(AT_LEAST(LEVEL, least), most) - zero) * scale)
FORMULA(within_levels, FLOAT, (x, scale, zero, least, most),
        WHEN((LEVEL >= least) & (LEVEL <= most), 1, 0))

static void run_fake_quantize(struct job *job)
{
    const struct fake_quantize_arguments *a = job->arguments;
    if (a->fakeQuantEnabled < 1) {
        copy_view(job, *a->out, *a->self);
        copy_fill(job, *a->mask, scalar_of_int64(1));
        return;
    }
    const struct scalar least = scalar_of_int64(a->quantMin), most = scalar_of_int64(a->quantMax);
    const struct view scale = along_axis(a->scale, a->self, (int)a->axis),
                      zero = along_axis(a->zeroPoint, a->self, (int)a->axis),
                      bounds[] = {view_constant(&least, a->self), view_constant(&most, a->self)};
    MAP_FLOATS(job, &formula_fake_quantized, a->out, a->self, &scale, &zero, bounds, bounds + 1);
    MAP_FLOATS(job, &formula_within_levels, a->mask, a->self, &scale, &zero, bounds, bounds + 1);
}

job_function *plan_fake_quantize(struct plan *plan, struct fake_quantize_arguments *a)
{
    a->axis = require_axis(plan, a->self, a->axis);
    const struct view channels = SHAPE(a->by_channel ? view_dim(a->self, (int)a->axis) : 1);
    require_shape(plan, a->scale, &channels);
    require_shape(plan, a->zeroPoint, &channels);
    REQUIRE(plan, a->quantMin <= a->quantMax, "quantMin, %" PRId64 ", is above quantMax, %" PRId64,
            a->quantMin, a->quantMax);
    require_shape(plan, a->out, a->self);
    require_shape(plan, a->mask, a->self);
    return run_fake_quantize;
}

FORMULA(quantized, FLOAT, (x, scale, zero), ROUND(x / scale + zero))

static void run_quantize(struct job *job)
{
    const struct quantize_arguments *a = job->arguments;
    const struct scalar none = SCALAR_ZERO;
    const struct view scale = along_axis(a->scales, a->x, a->axis);
    const struct view zero = view_present(a->zeroPoints) ? along_axis(a->zeroPoints, a->x, a->axis)
                                                         : view_constant(&none, a->x);
    MAP_FLOATS(job, &formula_quantized, a->out, a->x, &scale, &zero);
}

job_function *plan_quantize(struct plan *plan, struct quantize_arguments *a)
{
    const bool by_channel = view_count(a->scales) != 1;
    a->axis = by_channel ? require_axis(plan, a->x, a->axis) : 0;
    const struct view channels = SHAPE(by_channel ? view_dim(a->x, a->axis) : 1);
    require_shape(plan, a->scales, &channels);
    require_shape(plan, a->zeroPoints, &channels);
    require_dtype(plan, a->out, a->dtype);
    require_shape(plan, a->out, a->x);
    return run_quantize;
}
