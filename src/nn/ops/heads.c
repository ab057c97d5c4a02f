/* Splitting one projection into the queries, keys and values of several heads. */
#include "operators/heads.h"

#include <inttypes.h>
#include <math.h>

#include "nn/base/layer_rules.h"
#include "tensor/map_kernel.h"

FORMULA(scaled_sum, FLOAT, (x, y, factor), (x + y) * factor)

/* One third of [B, T, 3 * N * D], as [B, N, T, D]. */
static struct view third_of(struct view whole, int which, int64_t heads)
{
    return view_move(view_split(view_select(view_split(whole, 2, 3), 2, which), 2, heads), 2, 1);
}

static void run_split_heads(struct job *job)
{
    const struct split_heads_arguments *a = job->arguments;
    const struct view *const outputs[] = {a->qOut, a->kOut, a->vOut};
    for (int i = 0; i < 3; i++) {
        const struct view x = third_of(*a->qkv, i, a->numHeads);
        const struct view bias = third_of(view_broadcast(*a->qkvBias, a->qkv, 0), i, a->numHeads);
        const struct scalar scale = {ACL_FLOAT, {i ? 1 : 1 / sqrtf((float)x.dims[3])}};
        const struct view factor = view_constant(&scale, &x),
                          out = view_broadcast(*outputs[i], &x, 0);
        MAP_FLOATS(job, &formula_scaled_sum, &out, &x, &bias, &factor);
    }
}

job_function *plan_split_heads(struct plan *plan, struct split_heads_arguments *a)
{
    const int64_t size = view_dim(a->qkv, -1);
    require_rank(plan, a->qkv, 3, 3);
    require_shape(plan, a->qkvBias, &SHAPE(size));
    if (!REQUIRE(plan, a->numHeads > 0 && size % 3 == 0 && size / 3 % a->numHeads == 0,
                 "qkv has shape %s, which does not hold three times %" PRId64 " heads",
                 view_shape_text(a->qkv).text, a->numHeads))
        return NULL;
    const struct view shape = third_of(*a->qkv, 0, a->numHeads);
    REQUIRE_SHAPES(plan, &shape, a->qOut, a->kOut, a->vOut);
    return run_split_heads;
}
