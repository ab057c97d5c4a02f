/* Products that are added to another tensor, and products of vectors. */
#include "operators/addmm.h"

#include "tensor/map_kernel.h"
#include "tensor/product.h"
#include "tensor/rows.h"

FORMULA(blended_product, RING, (z, x, y, beta, alpha), beta *z + alpha * x * y)
FORMULA(cross_term, RING, (a, b, c, d), a *b - c * d)

/* The sum to which a product is added. */
struct sum {
    const struct view *self, *out;
    struct scalar alpha, beta;
};

/* `self` in the given shape; absent if beta is 0, so that its NaNs do not count. */
static struct view take_addend(struct job *job, const struct sum *sum, const struct view *shape)
{
    const bool counts = view_present(sum->self) && scalar_double(sum->beta) != 0;
    if (counts)
        job_touch(job, sum->self, TOUCH_READ);
    if (sum->self == sum->out)
        job_touch(job, sum->out, TOUCH_WRITE);
    return counts ? view_broadcast(*sum->self, shape, 0) : VIEW_ABSENT;
}

static struct blend take_blend(struct job *job, const struct sum *sum, const struct view *shape)
{
    return (struct blend){take_addend(job, sum, shape), (float)scalar_double(sum->alpha),
                          (float)scalar_double(sum->beta)};
}

/* out = beta * self + alpha * x * y, element by element. */
static void blend_elements(struct job *job, const struct sum *sum, const struct view *out,
                           const struct view *x, const struct view *y, aclDataType promoted)
{
    const struct view addend = take_addend(job, sum, out), zeros = view_constant(&SCALAR_ZERO, out);
    const struct view beta = view_constant(&sum->beta, out),
                      alpha = view_constant(&sum->alpha, out);
    const struct map map = {&formula_blended_product, promoted, .exact = 1 << 3 | 1 << 4};
    map_run(job, &map, out,
            (const struct view *[]){view_present(&addend) ? &addend : &zeros, x, y, &beta, &alpha});
}

static void require_sum(struct plan *plan, const struct view *self, const struct view *out,
                        const struct view *shape)
{
    const struct view common = require_broadcast(plan, self, shape, 0);
    REQUIRE(plan, view_same_shape(&common, shape),
            "%s has shape %s, which does not broadcast to %s", self->name,
            view_shape_text(self).text, view_shape_text(shape).text);
    require_shape(plan, out, shape);
}

static void require_inner_size(struct plan *plan, const struct view *a, const struct view *b,
                               int b_axis)
{
    REQUIRE(plan, view_dim(a, -1) == view_dim(b, b_axis),
            "%s has shape %s and %s has shape %s, whose inner sizes differ", a->name,
            view_shape_text(a).text, b->name, view_shape_text(b).text);
}

/* Matrices. */

static void run_addmm(struct job *job)
{
    const struct addmm_arguments *a = job->arguments;
    const struct view c = view_broadcast(*a->out, job->state, 0);
    const struct blend blend =
        take_blend(job, &(struct sum){a->self, a->out, a->alpha, a->beta}, &c);
    if (!a->sums) {
        product_run(job, (struct product){.a = *a->mat1, .b = *a->mat2, .c = c, .blend = &blend});
        return;
    }
    /* The sum of a batch is one product, of the matrices laid end to end. */
    const struct view batch =
        SHAPE(a->mat1->dims[0] == 1 ? a->mat2->dims[0] : a->mat1->dims[0], 1, 1);
    flat_product_run(
        job, (struct flat_product){.m = c.dims[0],
                                   .n = c.dims[1],
                                   .k = batch.dims[0] * a->mat1->dims[2],
                                   .a.view = view_move(view_broadcast(*a->mat1, &batch, 2), 0, 1),
                                   .b.view = view_broadcast(*a->mat2, &batch, 2),
                                   .c = c,
                                   .blend = &blend});
}

job_function *plan_addmm(struct plan *plan, struct addmm_arguments *a)
{
    require_rank(plan, a->mat1, (int)a->rank, (int)a->rank);
    require_rank(plan, a->mat2, (int)a->rank, (int)a->rank);
    require_cube(plan, a->cubeMathType, dtype_promote(a->mat1->dtype, a->mat2->dtype));
    require_inner_size(plan, a->mat1, a->mat2, -2);
    struct view shape = require_broadcast(plan, a->mat1, a->mat2, 2);
    shape.name = "the product";
    if (a->sums)
        shape.rank = 0;
    shape_append(&shape, view_dim(a->mat1, -2));
    shape_append(&shape, view_dim(a->mat2, -1));
    require_sum(plan, a->self, a->out, &shape);
    PLAN_KEEP(plan, shape);
    return run_addmm;
}

/* A matrix and a vector. Types that float32 cannot hold take plain loops. */

#define ROW_DOT(name, type)                                                                        \
    static void name(const struct row *row)                                                        \
    {                                                                                              \
        const type *x = row->in[0], *y = row->in[1];                                               \
        type sum = 0;                                                                              \
        for (int64_t i = 0; i < row->length; i++)                                                  \
            sum += x[i] * y[i];                                                                    \
        *(type *)row->out[0] = sum;                                                                \
    }

ROW_DOT(dot_doubles, double)
ROW_DOT(dot_integers, uint64_t)

static void multiply_vector(struct job *job, const struct sum *sum, struct view matrix,
                            struct view vector, aclDataType promoted)
{
    const struct view out = view_broadcast(*sum->out, &SHAPE(matrix.dims[0]), 0);
    if (dtype_in(promoted, FLOATS)) {
        const struct view c = view_insert(out, 0, 1);
        const struct blend blend = take_blend(job, sum, &c);
        product_run(job, (struct product){.a = view_insert(vector, 0, 1),
                                          .b = view_transpose(matrix),
                                          .c = c,
                                          .blend = &blend});
        return;
    }
    const aclDataType working = promoted == ACL_DOUBLE ? ACL_DOUBLE : ACL_INT64;
    const struct scalar one = scalar_of_int64(1);
    const struct view ones = view_constant(&one, &out),
                      repeated = view_broadcast(vector, &matrix, 0);
    const struct view dots =
        view_dense(job_allocate(job, out.dims[0], sizeof(double)), working, &out);
    const struct view zeros = view_constant(&SCALAR_ZERO, &out);
    if (job->failed)
        return;
    if (vector.dims[0])
        rows_run(job, &(struct rows){.count = out.dims[0],
                                     .compute = working == ACL_DOUBLE ? dot_doubles : dot_integers,
                                     .in = ROWS_OPERANDS({&matrix, working}, {&repeated, working}),
                                     .out = ROWS_OPERANDS({&dots, working})});
    blend_elements(job, sum, &out, vector.dims[0] ? &dots : &zeros, &ones, working);
}

static aclDataType promote_three(const struct view *a, const struct view *b, const struct view *c)
{
    return dtype_promote(a->dtype, dtype_promote(b->dtype, c->dtype));
}

static void run_addmv(struct job *job)
{
    const struct addmv_arguments *a = job->arguments;
    multiply_vector(job, &(struct sum){a->self, a->out, a->alpha, a->beta}, *a->mat, *a->vec,
                    promote_three(a->self, a->mat, a->vec));
}

job_function *plan_addmv(struct plan *plan, struct addmv_arguments *a)
{
    require_rank(plan, a->mat, 2, 2);
    require_rank(plan, a->vec, 1, 1);
    require_cube(plan, a->cubeMathType, dtype_promote(a->mat->dtype, a->vec->dtype));
    require_inner_size(plan, a->mat, a->vec, 0);
    require_sum(plan, a->self, a->out,
                &(struct view){.name = "the product", .rank = 1, .dims = {view_dim(a->mat, 0)}});
    return run_addmv;
}

static void run_dot(struct job *job)
{
    const struct dot_arguments *a = job->arguments;
    multiply_vector(job, &(struct sum){&absent_view, a->out, scalar_of_int64(1), SCALAR_ZERO},
                    view_insert(*a->self, 0, 1), *a->tensor, a->self->dtype);
}

job_function *plan_dot(struct plan *plan, struct dot_arguments *a)
{
    require_rank(plan, a->self, 1, 1);
    require_rank(plan, a->tensor, 1, 1);
    require_shape(plan, a->tensor, a->self);
    require_shape(plan, a->out, &(struct view){0});
    return run_dot;
}

/* Two vectors. */

static void run_addr(struct job *job)
{
    const struct addr_arguments *a = job->arguments;
    const struct view out = view_broadcast(*a->out, job->state, 0);
    const struct view column = view_insert(view_compact(*a->vec1), 1, 1);
    blend_elements(job, &(struct sum){a->self, a->out, a->alpha, a->beta}, &out, &column, a->vec2,
                   promote_three(a->self, a->vec1, a->vec2));
}

job_function *plan_addr(struct plan *plan, struct addr_arguments *a)
{
    a->alpha = scalar_present(&a->alpha) ? a->alpha : scalar_of_int64(1);
    a->beta = scalar_present(&a->beta) ? a->beta : scalar_of_int64(1);
    require_rank(plan, a->vec1, 0, 1);
    require_rank(plan, a->vec2, 0, 1);
    struct view shape = SHAPE(view_dim(a->vec1, 0), view_dim(a->vec2, 0));
    shape.name = "the product";
    require_sum(plan, a->self, a->out, &shape);
    plan_in_place(plan, a->out);
    PLAN_KEEP(plan, shape);
    return run_addr;
}

static void run_cross(struct job *job)
{
    const struct cross_arguments *a = job->arguments;
    const struct view x = view_broadcast(*a->self, a->out, 0),
                      y = view_broadcast(*a->other, a->out, 0);
    const int axis = (int)a->dim;
    for (int i = 0; i < 3; i++) {
        const int next = (i + 1) % 3, last = (i + 2) % 3;
        const struct view out = view_select(*a->out, axis, i);
        const struct view in[] = {view_select(x, axis, next), view_select(y, axis, last),
                                  view_select(x, axis, last), view_select(y, axis, next)};
        map_run(job, &(struct map){.formula = &formula_cross_term, .promoted = out.dtype}, &out,
                (const struct view *[]){&in[0], &in[1], &in[2], &in[3]});
    }
}

job_function *plan_cross(struct plan *plan, struct cross_arguments *a)
{
    struct view shape = require_broadcast(plan, a->self, a->other, 0);
    shape.name = "the broadcast of self and other";
    a->dim = require_axis(plan, &shape, a->dim);
    REQUIRE(plan, view_dim(&shape, (int)a->dim) == 3,
            "%s has shape %s, but dimension %d must have size 3", shape.name,
            view_shape_text(&shape).text, (int)a->dim);
    require_shape(plan, a->out, &shape);
    return run_cross;
}
