#include "tensor/map.h"

#include <math.h>

#include "base/simd.h"
#include "tensor/elements.h"
#include "tensor/map_table.h"

/* What a plan decides. */
struct map {
    map_kernel *kernel;
    bool kernel_is_wide;
    aclDataType working;
    aclDataType promoted; /* the inputs and the result are rounded to this type */
    union number constants[MAP_CONSTANTS];
};

enum {
    OUTPUT,
    X,
    Y,
    VIEWS
};

struct map_pass {
    const struct map *map;
    struct view views[VIEWS];
    int64_t count;
};

static void map_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct map_pass *pass = context;
    const size_t block_size = MAP_BLOCK * dtype_size(pass->map->working);
    const void *inputs[VIEWS] = {0};
    for (int64_t block = begin; block < end; block++) {
        const int64_t first = block * MAP_BLOCK, count = min64(MAP_BLOCK, pass->count - first);
        for (int i = X; i <= Y; i++) {
            const struct view *input = &pass->views[i];
            const bool is_uniform = input->rank == 1 && input->strides[0] == 0;
            if (!view_present(input))
                inputs[i] = inputs[X];
            else if (block == begin || !is_uniform)
                inputs[i] = elements_read_via(input, first, count, pass->map->promoted,
                                              pass->map->working, (char *)scratch + i * block_size);
        }
        const struct view *out = &pass->views[OUTPUT];
        void *results = pass->map->promoted == pass->map->working
                            ? elements_in_place(out, first, count, pass->map->working, scratch)
                            : scratch;
        pass->map->kernel(results, inputs[X], inputs[Y], pass->map->constants, count, false);
        elements_write_via(out, first, count, pass->map->promoted, pass->map->working, results);
    }
}

/* Whether no operand needs rounding to the promoted type on its way to or from the working one. */
static bool converts_directly(const struct map_pass *pass)
{
    bool all_promoted = true;
    for (const struct view *view = pass->views; view < pass->views + VIEWS; view++)
        all_promoted &= !view_present(view) || view->dtype == pass->map->promoted;
    return all_promoted || pass->map->promoted == pass->map->working;
}

static void compute(struct job *job, const struct map *map, struct view out, struct view x,
                    struct view y)
{
    struct map_pass pass = {
        .map = map,
        .views = {out, view_broadcast(x, &out, 0), view_broadcast(y, &out, 0)},
        .count = view_count(&out),
    };
    views_sort_axes(pass.views, VIEWS);
    for (int i = 0; i < VIEWS; i++)
        pass.views[i] = view_compact(pass.views[i]);
    const struct large_map large = {
        &pass.views[OUTPUT], {&pass.views[X], view_present(&y) ? &pass.views[Y] : NULL},
        map->working,        map->kernel,
        map->constants,      map->kernel_is_wide};
    if (converts_directly(&pass) && map_large(job, &large))
        return;
    job_spread(job, divide_up(pass.count, MAP_BLOCK), 2 * (int64_t)MAP_BLOCK,
               dtype_size(map->working) * VIEWS * MAP_BLOCK, map_blocks, &pass);
}

static void compute_by_table(struct job *job, const struct map *map, struct view out, struct view x)
{
    uint16_t *table = job_allocate(job, TABLE_ENTRIES, sizeof(*table));
    if (!table)
        return;
    SIMD_LOOP
    for (int bits = 0; bits < TABLE_ENTRIES; bits++)
        table[bits] = (uint16_t)bits;
    const struct view all = view_dense(table, x.dtype, &SHAPE(TABLE_ENTRIES));
    compute(job, map, all, all, VIEW_ABSENT);
    const struct map look_up = {table_look_up, true, x.dtype, x.dtype, {{.table = table}}};
    compute(job, &look_up, out, x, VIEW_ABSENT);
}

static void map_views(struct job *job, const struct map *map, struct view out, struct view x,
                      struct view y)
{
    const bool widens_halves = dtype_in(x.dtype, HALVES) && map->working != x.dtype;
    if (widens_halves && out.dtype == x.dtype && !view_present(&y) &&
        view_count(&out) >= TABLE_MIN_COUNT)
        compute_by_table(job, map, out, x);
    else
        compute(job, map, out, x, y);
}

static map_kernel *wide_kernel_for(const struct formula *formula, aclDataType working)
{
    if (!simd_wide)
        return NULL;
    switch (working) {
    case ACL_FLOAT: return formula->wide.f32;
    case ACL_FLOAT16: return formula->wide.f16;
    case ACL_BF16: return formula->wide.bf16;
    default: return NULL;
    }
}

map_kernel *map_kernel_for(const struct formula *formula, aclDataType working)
{
    switch (working) {
    case ACL_INT32: return formula->i32;
    case ACL_INT64: return formula->i64;
    case ACL_DOUBLE: return formula->f64;
    case ACL_COMPLEX128: return formula->c128;
    default: break;
    }
    map_kernel *wide = wide_kernel_for(formula, working);
    return wide || working != ACL_FLOAT ? wide : formula->f32;
}

static struct map choose_kernel(const struct formula *formula, aclDataType promoted)
{
    const aclDataType working =
        map_kernel_for(formula, promoted) ? promoted : dtype_working(promoted);
    return (struct map){.kernel = map_kernel_for(formula, working),
                        .kernel_is_wide = wide_kernel_for(formula, working),
                        .working = working,
                        .promoted = promoted};
}

void map_floats(struct job *job, const struct formula *formula, struct view out, struct view x,
                struct view y)
{
    const bool alike = x.dtype == out.dtype && (!view_present(&y) || y.dtype == out.dtype);
    const struct map map = choose_kernel(formula, alike ? out.dtype : ACL_FLOAT);
    map_views(job, &map, out, x, y);
}

static void run_map(struct job *job)
{
    map_views(job, job->attributes, job->operands[2], job->operands[0], job->operands[1]);
}

static union number working_value(const struct formula *formula, struct scalar scalar,
                                  const struct map *map)
{
    if (formula->compares && dtype_in(map->promoted, HALVES))
        scalar = scalar_as(scalar, map->promoted);
    if (!dtype_in(map->working, HALVES))
        return scalar_as(scalar, map->working).value;
    /* A payload could carry into the sign, when a NaN is rounded to bfloat16. */
    const float value = scalar_as(scalar, ACL_FLOAT).value.f32;
    return (union number){.f32 = isnan(value) ? NAN : value};
}

/* Whether a scalar would wrap in int32, and so land on the wrong side of the elements. */
static bool exceeds_int32(const struct scalar scalars[MAP_CONSTANTS])
{
    bool exceeds = false;
    for (int i = 0; i < MAP_CONSTANTS; i++) {
        const int64_t value = scalar_as(scalars[i], ACL_INT64).value.i64;
        exceeds |= value < INT32_MIN || value > INT32_MAX;
    }
    return exceeds;
}

static unsigned input_role(const struct map_argument *argument)
{
    return argument->name ? IN : IN | OPTIONAL;
}

aclnnStatus map_plan(struct plan plan, const struct formula *formula, const struct map_call *call)
{
    const struct view x = plan_tensor(&plan, call->x.name, call->x.tensor, IN, formula->inputs);
    const struct view y =
        plan_tensor(&plan, call->y.name, call->y.tensor, input_role(&call->y), formula->inputs);
    const struct view out = plan_tensor(&plan, call->out.name, call->out.tensor, OUT,
                                        formula->outputs ? formula->outputs : formula->inputs);
    struct scalar scalars[MAP_CONSTANTS];
    for (int i = 0; i < MAP_CONSTANTS; i++) {
        const struct map_argument *constant = &call->constants[i];
        scalars[i] = plan_scalar(&plan, constant->name, constant->scalar, input_role(constant));
    }
    if (!plan_ok(&plan))
        return plan_finish(&plan, NULL, NULL, 0);

    aclDataType promoted = x.dtype;
    if (!formula->outputs)
        plan_dtype(&plan, &out, x.dtype);
    if (view_present(&y))
        promoted = plan_promote(&plan, promoted, y.dtype);
    for (int i = 0; i < MAP_CONSTANTS; i++) {
        if (scalars[i].dtype != ACL_DT_UNDEFINED)
            promoted = dtype_promote_scalar(promoted, scalars[i].dtype);
    }
    if (dtype_in(promoted, INTEGERS | BOOLEAN) && !formula->i64)
        promoted = ACL_FLOAT;
    if (promoted == ACL_INT32 && formula->compares && exceeds_int32(scalars))
        promoted = ACL_INT64;
    struct map map = choose_kernel(formula, promoted);
    REQUIRE(&plan, map.kernel, "the arguments promote to %s, which this operator does not take",
            dtype_name(promoted));

    const struct view shape = plan_broadcast(&plan, &x, &y, 0);
    plan_shape(&plan, &out, &shape);

    for (int i = 0; i < MAP_CONSTANTS; i++)
        map.constants[i] = working_value(formula, scalars[i], &map);
    plan.in_place = true;
    return plan_finish(&plan, run_map, &map, sizeof(map));
}
