/* Matrix products, and the preparation of their weights. */
#include <inttypes.h>
#include <math.h>

#include "aclnnop/aclnn_batch_matmul.h"
#include "aclnnop/aclnn_matmul.h"
#include "aclnnop/aclnn_mm.h"
#include "aclnnop/aclnn_mv.h"
#include "aclnnop/aclnn_trans_matmul_weight.h"
#include "aclnnop/aclnn_weight_quant_batch_matmul_v2.h"
#include "core/process/error.h"
#include "nn/base/descriptor.h"
#include "tensor/map_kernel.h"
#include "tensor/product.h"

enum {
    MATMUL_MAX_RANK = 6
};

/* A vector is a row on the left, and a column on the right. */
static struct view as_left_matrix(struct view a)
{
    return a.rank == 1 ? view_insert(a, 0, 1) : a;
}

static struct view as_right_matrix(struct view b)
{
    return b.rank == 1 ? view_insert(b, 1, 1) : b;
}

static void run_matmul(struct job *job)
{
    const struct view *a = &job->operands[0], *b = &job->operands[1], *shape = job->attributes;
    struct view c = view_broadcast(job->operands[2], shape, 0);
    if (b->rank == 1)
        c = view_insert(c, c.rank, 1);
    if (a->rank == 1)
        c = view_insert(c, c.rank - 1, 1);
    product_run(job, (struct product){.a = as_left_matrix(*a), .b = as_right_matrix(*b), .c = c});
}

static void require_inner_sizes(struct plan *plan, const struct view *a, const struct view *b)
{
    REQUIRE(plan, view_dim(a, -1) == view_dim(b, b->rank == 1 ? -1 : -2),
            "%s has shape %s and %s has shape %s, whose inner sizes differ", a->name,
            view_shape_text(a).text, b->name, view_shape_text(b).text);
}

static aclnnStatus finish_matmul(struct plan *plan, const struct view *a, const struct view *b,
                                 const struct view *c, int8_t cube_math_type)
{
    plan_cube(plan, cube_math_type, dtype_promote(a->dtype, b->dtype));
    require_inner_sizes(plan, a, b);
    struct view shape = plan_broadcast(plan, a, b, 2);
    if (a->rank > 1)
        shape_append(&shape, view_dim(a, -2));
    if (b->rank > 1)
        shape_append(&shape, view_dim(b, -1));
    plan_shape(plan, c, &shape);
    return plan_finish(plan, run_matmul, &shape, sizeof(shape));
}

#define MATMUL_OPERATOR(name, least_rank, most_rank)                                               \
    OPERATOR(name, const aclTensor *self, const aclTensor *mat2, aclTensor *out,                   \
             int8_t cubeMathType)                                                                  \
    {                                                                                              \
        struct plan plan = plan_begin(workspaceSize, executor);                                    \
        const struct view a = TENSOR(&plan, self, IN, FLOATS);                                     \
        const struct view b = TENSOR(&plan, mat2, IN | WEIGHT, FLOATS);                            \
        const struct view c = TENSOR(&plan, out, OUT, FLOATS);                                     \
        plan_rank(&plan, &a, least_rank, most_rank);                                               \
        plan_rank(&plan, &b, least_rank, most_rank);                                               \
        return finish_matmul(&plan, &a, &b, &c, cubeMathType);                                     \
    }

MATMUL_OPERATOR(aclnnMm, 2, 2)
MATMUL_OPERATOR(aclnnBatchMatMul, 3, 3)
MATMUL_OPERATOR(aclnnMatmul, 1, MATMUL_MAX_RANK)

OPERATOR(aclnnMv, const aclTensor *self, const aclTensor *vec, aclTensor *out, int8_t cubeMathType)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view a = TENSOR(&plan, self, IN, FLOATS), b = TENSOR(&plan, vec, IN, FLOATS);
    const struct view c = TENSOR(&plan, out, OUT, FLOATS);
    plan_dtype(&plan, &b, a.dtype);
    plan_dtype(&plan, &c, a.dtype);
    plan_rank(&plan, &a, 2, 2);
    plan_rank(&plan, &b, 1, 1);
    return finish_matmul(&plan, &a, &b, &c, cubeMathType);
}

/* Quantised weights. */

enum quantized_operand {
    X,
    WEIGHTS,
    SCALE,
    OFFSET,
    OUT_SCALE,
    OUT_OFFSET,
    BIAS,
    Y
};

enum {
    QUANTIZED_MAX_SIZE = 65535,
    GROUP_MULTIPLE = 32,
};

F32_KERNEL(plus, x + y)
F32_KERNEL(times, (x * y))
F32_KERNEL(nearest, nearbyintf(x))
F32_KERNEL(same, x)

static void run_quantized_matmul(struct job *job)
{
    const struct view *v = job->operands;
    const int64_t group = *(const int64_t *)job->attributes;
    const struct view groups = SHAPE(divide_up(v[WEIGHTS].dims[0], group), v[WEIGHTS].dims[1]);
    struct product product = {.a = v[X],
                              .b = v[WEIGHTS],
                              .c = view_broadcast(v[Y], &SHAPE(v[X].dims[0], groups.dims[1]), 0),
                              .group = group,
                              .scale = view_broadcast(v[SCALE], &groups, 0),
                              .offset = view_broadcast(v[OFFSET], &groups, 0)};
    if (!view_present(&v[BIAS]) && !view_present(&v[OUT_SCALE])) {
        product_run(job, product);
        return;
    }
    const struct view y = product.c;
    const struct view sums =
        view_dense(job_allocate(job, view_count(&y), sizeof(float)), ACL_FLOAT, &y);
    product.c = sums;
    product_run(job, product);
    if (view_present(&v[BIAS]))
        map_floats(job, &(struct formula){.f32 = plus_f32}, sums, sums, v[BIAS]);
    if (view_present(&v[OUT_SCALE]))
        map_floats(job, &(struct formula){.f32 = times_f32}, sums, sums, v[OUT_SCALE]);
    if (view_present(&v[OUT_OFFSET]))
        map_floats(job, &(struct formula){.f32 = plus_f32}, sums, sums, v[OUT_OFFSET]);
    map_floats(job, &(struct formula){.f32 = y.dtype == ACL_INT8 ? nearest_f32 : same_f32}, y, sums,
               sums);
}

/* One value for each column, or one for all. */
static void require_per_column(struct plan *plan, const struct view *view, int64_t columns)
{
    if (view_count(view) != 1)
        plan_shape(plan, view, view->rank == 2 ? &SHAPE(1, columns) : &SHAPE(columns));
}

OPERATOR(aclnnWeightQuantBatchMatmulV2, const aclTensor *x, const aclTensor *weight,
         const aclTensor *antiquantScale, const aclTensor *antiquantOffsetOptional,
         const aclTensor *quantScaleOptional, const aclTensor *quantOffsetOptional,
         const aclTensor *biasOptional, int antiquantGroupSize, const aclTensor *y)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view a = TENSOR(&plan, x, IN, HALVES);
    const struct view b = TENSOR(&plan, weight, IN | WEIGHT, DTYPE(ACL_INT8) | DTYPE(ACL_INT4));
    const struct view scale = TENSOR(&plan, antiquantScale, IN, HALVES);
    const struct view offset = TENSOR(&plan, antiquantOffsetOptional, IN | OPTIONAL, HALVES);
    const struct view out_scale =
        TENSOR(&plan, quantScaleOptional, IN | OPTIONAL, DTYPE(ACL_FLOAT));
    const struct view out_offset =
        TENSOR(&plan, quantOffsetOptional, IN | OPTIONAL, DTYPE(ACL_FLOAT));
    const struct view bias = TENSOR(&plan, biasOptional, IN | OPTIONAL, FLOATS);
    const struct view c = TENSOR(&plan, y, OUT, HALVES | DTYPE(ACL_INT8));
    plan_dtype(&plan, &scale, a.dtype);
    plan_dtype(&plan, &c, quantScaleOptional ? ACL_INT8 : a.dtype);
    REQUIRE(&plan, quantScaleOptional || !quantOffsetOptional,
            "quantOffsetOptional is given without quantScaleOptional");
    plan_rank(&plan, &a, 2, 2);
    plan_rank(&plan, &b, 2, 2);
    require_inner_sizes(&plan, &a, &b);

    const int64_t k = view_dim(&b, 0), n = view_dim(&b, 1);
    const int64_t group = antiquantGroupSize ? antiquantGroupSize : k;
    REQUIRE(&plan, view_count(&a) && view_count(&b), "x and weight must not be empty");
    REQUIRE(&plan, k <= QUANTIZED_MAX_SIZE && n <= QUANTIZED_MAX_SIZE,
            "weight has shape %s, but neither size may exceed %d", view_shape_text(&b).text,
            QUANTIZED_MAX_SIZE);
    if (!antiquantGroupSize)
        require_per_column(&plan, &scale, n);
    else if (REQUIRE(
                 &plan, group > 0 && group % GROUP_MULTIPLE == 0 && group < k,
                 "antiquantGroupSize is %d, but must be 0 or a multiple of %d below K = %" PRId64,
                 antiquantGroupSize, GROUP_MULTIPLE, k))
        plan_shape(&plan, &scale, &SHAPE(divide_up(k, group), n));
    plan_alike(&plan, &offset, &scale);
    require_per_column(&plan, &out_scale, n);
    require_per_column(&plan, &out_offset, n);
    require_per_column(&plan, &bias, n);
    plan_shape(&plan, &c, &SHAPE(view_dim(&a, 0), n));
    plan.uses_cube = true;
    return plan_finish(&plan, run_quantized_matmul, &group, sizeof(group));
}

/*
 * FRACTAL_NZ is private to the operators, so the layout is Belay's to choose: it is the one that
 * the strides give. The task moves nothing, but counts as the write that it is on hardware.
 */
static void run_weight_preparation(struct job *job)
{
    (void)job;
}

OPERATOR(aclnnTransMatmulWeight, aclTensor *mmWeightRef)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view weight = TENSOR(&plan, mmWeightRef, IN | OUT, HALVES | DTYPE(ACL_INT8));
    plan_rank(&plan, &weight, 2, MATMUL_MAX_RANK);
    const aclnnStatus status = plan_finish(&plan, run_weight_preparation, NULL, 0);
    struct tensor *tensor = status ? NULL : object_find(&tensor_type, mmWeightRef);
    if (tensor)
        tensor_set_format(tensor, ACL_FORMAT_FRACTAL_NZ);
    return status;
}

static aclnnStatus count_padded(const aclIntArray *handle, int64_t column_block, int64_t least_size,
                                uint64_t *weightTensorSize)
{
    enum {
        ROW_BLOCK = 16
    };
    if (!weightTensorSize)
        return fail_null_nn(weightTensorSize);
    const struct array *shape;
    const aclnnStatus status = descriptor_lookup(&int_array_type, handle, &shape);
    if (status)
        return status;
    if (shape->count < 2 || shape->count > MATMUL_MAX_RANK)
        return fail(ACLNN_ERR_PARAM_INVALID, "tensorShape has rank %zu, but must have rank 2 to %d",
                    shape->count, MATMUL_MAX_RANK);
    uint64_t count = 1;
    for (size_t axis = 0; axis < shape->count; axis++) {
        const int64_t size = shape->items[axis].integer;
        const size_t after = shape->count - axis - 1;
        const size_t block = after == 0 ? column_block : after == 1 ? ROW_BLOCK : 1;
        if (size < least_size || __builtin_mul_overflow(count, align_up(size, block), &count))
            return fail(ACLNN_ERR_PARAM_INVALID, "tensorShape[%zu] is %" PRId64, axis, size);
    }
    *weightTensorSize = count;
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray *tensorShape,
                                           uint64_t *weightTensorSize)
{
    return count_padded(tensorShape, 16, 0, weightTensorSize);
}

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                             uint64_t *weightTensorSize)
{
    return count_padded(tensorShape, dtype_in(dataType, HALVES) ? 16 : 32, 1, weightTensorSize);
}
