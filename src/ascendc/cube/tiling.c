/* Shares a product among cores, and cuts each share into tiles that fit the cube's memories. */
#include "ascendc/cube/memories.h"

enum {
    LEAST_SHARE = 64,
    MOST_BASE_M = 128,
    MOST_BASE_N = 256,
    MOST_CORES = 65535,
};

struct cut {
    int64_t parts, share;
    bool is_exact;
};

/* Cuts an axis into that many parts. The result has none if that cannot be done. */
static struct cut cut_axis(const struct belay_axis_request *axis, int64_t parts)
{
    int64_t size = axis->size, unit = axis->base > 0 ? axis->base : FRACTAL_ROWS;
    if (axis->alignment > 0)
        unit = (unit + axis->alignment - 1) / axis->alignment * axis->alignment;
    int64_t share = MIN(size, ((size + parts - 1) / parts + unit - 1) / unit * unit);
    int64_t most = axis->most_share > 0 ? axis->most_share : size;
    int64_t least = axis->least_share > 0  ? axis->least_share
                    : axis->most_share > 0 ? 1
                                           : LEAST_SHARE;
    if (axis->share > 0)
        share = axis->share;
    else if (share > most || share < MIN(least, size))
        return (struct cut){0};
    if ((size + share - 1) / share != parts)
        return (struct cut){0};
    return (struct cut){parts, share, share * parts == size && share % unit == 0};
}

/* Programs rely on this order of preference, though nothing promises it. */
static bool is_better(const struct cut new[2], const struct cut old[2], bool has_fixed_base)
{
    if (!old[0].parts)
        return true;
    bool is_exact = new[0].is_exact &&new[1].is_exact;
    if (is_exact != (old[0].is_exact && old[1].is_exact))
        return is_exact;
    int64_t more_cores = new[0].parts *new[1].parts - old[0].parts *old[1].parts;
    if (more_cores)
        return more_cores > 0;
    if (has_fixed_base)
        return new[1].parts > old[1].parts;
    int64_t less_edge = old[0].share + old[1].share - new[0].share - new[1].share;
    return less_edge ? less_edge > 0 : new[0].parts > old[0].parts;
}

static int64_t round_down(int64_t value, int64_t unit)
{
    return value / unit * unit;
}

static const char *choose_bases(const struct belay_plan_request *request, struct belay_plan *plan)
{
    int64_t sums = (int64_t)(request->l0c_size / sizeof(float));
    int64_t rounded_m = (int64_t)align_up(plan->share_m, FRACTAL_ROWS);
    int64_t rounded_n = (int64_t)align_up(plan->share_n, FRACTAL_ROWS);
    int64_t m = request->m.base, n = request->n.base, k = request->k.base;
    if (m > rounded_m || n > rounded_n)
        return "a size given to SetFixSplit is larger than a core's share";
    if ((m > 0 && m % FRACTAL_ROWS) || (n > 0 && n % FRACTAL_ROWS))
        return "a size given to SetFixSplit is not a multiple of 16";
    if (m < 1)
        m = MIN(MIN(rounded_m, MOST_BASE_M), n > 0 ? round_down(sums / n, FRACTAL_ROWS) : sums);
    if (n < 1)
        n = MIN(MIN(rounded_n, MOST_BASE_N), round_down(sums / m, FRACTAL_ROWS));
    if (m < 1 || n < 1 || m * n > sums)
        return "a tile of the sizes given to SetFixSplit does not fit L0C";

    int64_t a_terms = (int64_t)request->l0a_size * 8 / request->a_bits / m;
    int64_t b_terms = (int64_t)request->l0b_size * 8 / request->b_bits / n;
    int64_t unit = MAX(FRACTAL_ROWS, 8 * UB_BLOCK / request->a_bits);
    if (k < 1)
        k = MIN((int64_t)align_up(plan->share_k, unit),
                MAX(unit, round_down(MIN(a_terms, b_terms) / 2, unit)));
    if (k > MIN(a_terms, b_terms))
        return "a tile of the sizes given to SetFixSplit does not fit L0A or L0B";
    plan->base_m = (int32_t)m;
    plan->base_n = (int32_t)n;
    plan->base_k = (int32_t)k;
    plan->a_buffers = 2 * k <= a_terms ? 2 : 1;
    plan->b_buffers = 2 * k <= b_terms ? 2 : 1;
    return NULL;
}

const char *belay_plan_matmul(const struct belay_plan_request *request, struct belay_plan *plan)
{
    if (request->m.size < 1 || request->n.size < 1 || request->k.size < 1)
        return "M, N and K must be positive; call SetOrgShape or SetShape";
    if (request->a_bits < 1 || request->b_bits < 1)
        return "the cube unit does not multiply the type given to SetAType or SetBType";
    if (request->cores < 1 || request->cores > MOST_CORES)
        return "SetDim takes 1 to 65535 cores";
    int64_t share_k = request->k.share > 0 ? request->k.share : request->k.size;
    int64_t slices = (request->k.size + share_k - 1) / share_k, cores = request->cores / slices;

    struct cut best[2] = {0};
    for (int64_t down = 1; down <= cores; down++)
        for (int64_t across = 1; down * across <= cores; across++) {
            const struct cut cuts[2] = {cut_axis(&request->m, down), cut_axis(&request->n, across)};
            if (cuts[0].parts && cuts[1].parts &&
                is_better(cuts, best, request->m.base > 0 || request->n.base > 0))
                best[0] = cuts[0], best[1] = cuts[1];
        }
    if (!best[0].parts)
        return "the shares that were asked for need more cores than SetDim gave";
    *plan = (struct belay_plan){.cores = (int32_t)(best[0].parts * best[1].parts * slices),
                                .share_m = (int32_t)best[0].share,
                                .share_n = (int32_t)best[1].share,
                                .share_k = (int32_t)share_k};
    return choose_bases(request, plan);
}
