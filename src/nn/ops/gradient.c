/* The gradients of the activations. `dy` is that of the output, `x` the input and `y` the output.
 */
#include "operators/gradient.h"

#include <string.h>

#include "nn/base/elementwise.h"
#include "nn/ops/gates.h"
#include "tensor/map_kernel.h"

FORMULA(threshold_gradient, REAL, (dy, x, limit), WHEN(x <= limit, 0, dy), .compares = true)
FORMULA(leaky_relu_gradient, ALL_FLOAT, (dy, x, slope), WHEN(x > 0, dy, (dy * slope)))
FORMULA(hard_tanh_gradient, FLOAT, (dy, x, least, most), WHEN((x <= least) | (x >= most), 0, dy),
        .compares = true)
FORMULA(hard_sigmoid_gradient, FLOAT, (dy, x), WHEN(ABS(x) < 3, dy * (1.0F / 6), 0))
/* With `x` as `dy`, this is Hardshrink itself. */
FORMULA(shrink_gradient, FLOAT, (dy, x, limit), WHEN(ABS(x) <= limit, 0, dy), .compares = true)

/* These differ only at the two corners. */
#define HARD_SWISH_SLOPE (x * (1.0F / 3) + 0.5F)
FORMULA(closed_hard_swish_gradient, FLOAT, (dy, x),
        WHEN(x < -3, 0, WHEN(x <= 3, (dy * HARD_SWISH_SLOPE), dy)))
FORMULA(open_hard_swish_gradient, FLOAT, (dy, x),
        WHEN(x <= -3, 0, WHEN(x < 3, (dy * HARD_SWISH_SLOPE), dy)))

FORMULA(sigmoid_gradient, ALL_FLOAT, (dy, y), (dy * (1 - y) * y))
FORMULA(tanh_gradient, ALL_FLOAT, (dy, y), (dy * (1 - y * y)))

/* A negative `eps` stands for none. */
FORMULA(logit_gradient, FLOAT, (x, dy, eps),
        WHEN((x < AT_LEAST(eps, 0)) | (x > 1 - AT_LEAST(eps, 0)), WHEN(eps < 0, NAN, 0),
             dy / (x * (1 - x))))

FORMULA(elu_gradient, FUSED, (dy, alpha, scale, input_scale, is_result, x),
        (LET(e, EXP, (input_scale * AT_MOST(x, 0))),
         dy *WHEN(x <= 0, input_scale *WHEN(is_result != 0, x + alpha * scale, (alpha * scale * e)),
                  scale)))
FORMULA(softplus_gradient, FUSED, (dy, x, beta, limit),
        (LET(e, EXP, -beta *x), WHEN((beta * x) > limit, dy, dy / (1 + e))))
FORMULA(log_sigmoid_gradient, FUSED, (dy, x), (LET(e, EXP, x), dy / (1 + e)))

/* The second term is 1 - gate^2, in a form that does not cancel. */
FORMULA(mish_gradient, FUSED, (dy, x),
        (LET(e, EXP, MISH_ARGUMENT(x)),
         dy *(MISH_GATE(e) +
              MISH_ARGUMENT(x) * 4 * e * (e + 1) / ((e * (e + 2) + 2) * (e * (e + 2) + 2)))))

/* The slope of x * sigmoid(z), where e is exp(-z) and `rate` is x times the slope of z. */
#define GATED_SLOPE(rate) (1 / (1 + e) * (1 + (rate) * (1 - 1 / (1 + e))))

FORMULA(silu_gradient, BINARY_FUSED, (dy, x), (LET(e, EXP, -x), (dy * GATED_SLOPE(x))))
FORMULA(fast_gelu_gradient, FUSED, (dy, x),
        (LET(e, EXP, (-FAST_GELU_SLOPE * x)), (dy * GATED_SLOPE(FAST_GELU_SLOPE * x))))
FORMULA(gelu_tanh_gradient, BINARY_FUSED, (dy, x),
        (LET(e, EXP, GELU_EXPONENT),
         (dy * GATED_SLOPE(x * (-GELU_SLOPE - 3 * GELU_SLOPE * GELU_CUBIC * (x * x))))))
FORMULA(gelu_erf_gradient, BINARY_FUSED, (dy, x),
        (LET(gate, NORMAL_CDF, x), LET(bell, EXP, -0.5F * x * x),
         dy *(gate + x * bell * (float)(M_2_SQRTPI * M_SQRT1_2 / 2))))

static bool is_exact(const char *approximate)
{
    return !strcmp(approximate, "none");
}

static void describe_gelu_gradient(const void *arguments, struct map_call *call)
{
    const struct gelu_gradient_arguments *a = arguments;
    MAP_CALL(call,
             is_exact(a->approximate) ? &formula_gelu_erf_gradient : &formula_gelu_tanh_gradient,
             MAP_OPERAND(a->gradInput), MAP_OPERAND(a->gradOutput), MAP_OPERAND(a->self));
}

job_function *plan_gelu_gradient(struct plan *plan, struct gelu_gradient_arguments *a)
{
    REQUIRE(plan, is_exact(a->approximate) || !strcmp(a->approximate, "tanh"),
            "approximate is \"%s\", but must be \"none\" or \"tanh\"", a->approximate);
    return plan_map(plan, describe_gelu_gradient, a);
}
