#include "nn/map.h"

#include "nn/elements.h"

/* What a plan decides. */
struct map {
    map_kernel *kernel;
    aclDataType working;
    aclDataType promoted; /* the inputs and the result are rounded to this type */
    union number constants[MAP_CONSTANTS];
    struct scalar x, y; /* in the working type, where a scalar stands in for a tensor */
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

static const void *read_input(const struct map_pass *pass, const struct view *input, int64_t first,
                              int64_t count, void *buffer)
{
    const bool is_scalar = !input->name;
    const aclDataType via = is_scalar ? pass->map->working : pass->map->promoted;
    return elements_read_via(input, first, count, via, pass->map->working, buffer);
}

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
                inputs[i] = read_input(pass, input, first, count, (char *)scratch + i * block_size);
        }
        const struct view *out = &pass->views[OUTPUT];
        void *results = pass->map->promoted == pass->map->working
                            ? elements_in_place(out, first, count, pass->map->working, scratch)
                            : scratch;
        pass->map->kernel(results, inputs[X], inputs[Y], pass->map->constants, count);
        elements_write_via(out, first, count, pass->map->promoted, pass->map->working, results);
    }
}

/* Whether no operand needs rounding to the promoted type on its way to or from the working one. */
static bool converts_directly(const struct map_pass *pass)
{
    bool all_promoted = true;
    for (const struct view *view = pass->views; view < pass->views + VIEWS; view++)
        all_promoted &= !view->name || view->dtype == pass->map->promoted;
    return all_promoted || pass->map->promoted == pass->map->working;
}

static void map_views(struct job *job, const struct map *map, struct view out, struct view x,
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
    const struct sweep sweep = {&pass.views[OUTPUT],
                                {&pass.views[X], view_present(&y) ? &pass.views[Y] : NULL},
                                map->working,
                                map->kernel,
                                map->constants};
    if (converts_directly(&pass) && sweep_run(job, &sweep))
        return;
    job_spread(job, divide_up(pass.count, MAP_BLOCK), 2 * (int64_t)MAP_BLOCK,
               dtype_size(map->working) * VIEWS * MAP_BLOCK, map_blocks, &pass);
}

void map_floats(struct job *job, map_kernel *kernel, struct view out, struct view x, struct view y)
{
    map_views(job, &(struct map){.kernel = kernel, .working = ACL_FLOAT, .promoted = ACL_FLOAT},
              out, x, y);
}

static void run_map(struct job *job)
{
    const struct map *map = job->attributes;
    const struct view *x = &job->operands[0], *y = &job->operands[1], *out = &job->operands[2];
    map_views(job, map, *out, view_present(x) ? *x : view_constant(&map->x, out),
              view_present(y) ? *y : view_constant(&map->y, out));
}

static struct view tensor_argument(struct plan *plan, const struct map_argument *argument,
                                   dtype_set dtypes)
{
    const bool is_tensor = argument->name && !argument->is_scalar;
    return plan_tensor(plan, argument->name, argument->tensor, is_tensor ? IN : IN | OPTIONAL,
                       dtypes);
}

static struct scalar scalar_argument(struct plan *plan, const struct map_argument *argument)
{
    return plan_scalar(plan, argument->name, argument->scalar,
                       argument->is_scalar ? IN : IN | OPTIONAL);
}

static map_kernel *kernel_for(const struct formula *formula, aclDataType working)
{
    switch (working) {
    case ACL_FLOAT16: return formula->f16;
    case ACL_INT32: return formula->i32;
    case ACL_FLOAT: return formula->f32;
    case ACL_DOUBLE: return formula->f64;
    case ACL_INT64: return formula->i64;
    default: return formula->c128;
    }
}

static aclDataType working_type(const struct formula *formula, aclDataType promoted,
                                bool has_scalar)
{
    /* A scalar keeps the precision of float32. */
    const bool as_it_is = (promoted == ACL_INT32 && formula->i32) ||
                          (promoted == ACL_FLOAT16 && formula->f16 && !has_scalar);
    return as_it_is ? promoted : dtype_working(promoted);
}

static struct scalar working_value(const struct formula *formula, struct scalar scalar,
                                   const struct map *map)
{
    if (scalar.dtype == ACL_DT_UNDEFINED)
        return scalar;
    if (formula->compares && dtype_in(map->promoted, HALVES))
        scalar = scalar_as(scalar, map->promoted);
    return scalar_as(scalar, map->working == ACL_FLOAT16 ? ACL_FLOAT : map->working);
}

aclnnStatus map_plan(struct plan plan, const struct formula *formula, const struct map_call *call)
{
    const struct view x = tensor_argument(&plan, &call->x, formula->inputs);
    const struct view y = tensor_argument(&plan, &call->y, formula->inputs);
    const struct view out = plan_tensor(&plan, call->out.name, call->out.tensor, OUT,
                                        formula->outputs ? formula->outputs : formula->inputs);
    struct scalar scalars[2 + MAP_CONSTANTS] = {scalar_argument(&plan, &call->x),
                                                scalar_argument(&plan, &call->y)};
    for (int i = 0; i < MAP_CONSTANTS; i++)
        scalars[2 + i] = scalar_argument(&plan, &call->constants[i]);
    if (!plan_ok(&plan))
        return plan_finish(&plan, NULL, NULL, 0);

    struct map map = {.promoted = view_present(&x) ? x.dtype : y.dtype};
    if (!formula->outputs)
        plan_dtype(&plan, &out, x.dtype);
    if (view_present(&y))
        map.promoted = plan_promote(&plan, map.promoted, y.dtype);
    for (int i = 0; i < 2 + MAP_CONSTANTS; i++) {
        if (scalars[i].dtype != ACL_DT_UNDEFINED)
            map.promoted = dtype_promote_scalar(map.promoted, scalars[i].dtype);
    }
    if (dtype_in(map.promoted, INTEGERS | BOOLEAN) && !formula->i64)
        map.promoted = ACL_FLOAT;
    map.working = working_type(formula, map.promoted, call->x.is_scalar || call->y.is_scalar);
    map.kernel = kernel_for(formula, map.working);
    REQUIRE(&plan, map.kernel, "the arguments promote to %s, which this operator does not take",
            dtype_name(map.promoted));

    const struct view shape = plan_broadcast(&plan, &x, &y, 0);
    plan_shape(&plan, &out, &shape);

    map.x = working_value(formula, scalars[0], &map);
    map.y = working_value(formula, scalars[1], &map);
    for (int i = 0; i < MAP_CONSTANTS; i++)
        map.constants[i] = working_value(formula, scalars[2 + i], &map).value;
    plan.in_place = true;
    return plan_finish(&plan, run_map, &map, sizeof(map));
}
