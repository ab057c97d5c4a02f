/* Attention for training, forwards and backwards, in all its variants. */
#include "operators/flash_attention.h"

#include <inttypes.h>
#include <string.h>

#include "nn/base/attention_rules.h"
#include "tensor/copy.h"
#include "tensor/sums.h"

enum {
    STATISTIC_COPIES = 8 /* each row's statistics fill 32 bytes */
};

enum shift_type {
    SCALE_THEN_SHIFT,
    SHIFT_THEN_SCALE
};

static struct attention_call call_of(const struct flash_attention_arguments *a)
{
    return (struct attention_call){.layout = a->inputLayout,
                                   .heads = a->headNum,
                                   .views = {[QUERY] = a->query,
                                             [KEY] = a->key,
                                             [VALUE] = a->value,
                                             [SHIFT] = a->realShift,
                                             [MASK] = a->attenMask,
                                             [OUTPUT] = a->attentionOutOut,
                                             [D_OUTPUT] = a->dy,
                                             [D_QUERY] = a->dqOut,
                                             [D_KEY] = a->dkOut,
                                             [D_VALUE] = a->dvOut},
                                   .rows_by_head = !a->softmaxOutLayout || !a->softmaxOutLayout[0],
                                   .query_lengths = a->actualSeqQLen,
                                   .key_lengths = a->actualSeqKvLen,
                                   .prefixes = a->prefix,
                                   .sparse_mode = a->sparseMode,
                                   .before = a->preTokens,
                                   .after = a->nextTokens,
                                   .inner_precise = a->innerPrecise,
                                   .training = true};
}

/* Whether an optional output is to be written. PyTorch passes an empty one if not. */
static bool is_wanted(const struct view *gradient, const struct view *input)
{
    return view_present(gradient) && view_present(input) && view_count(gradient);
}

static struct attention prepare(struct job *job, const struct attention_call *call)
{
    const struct flash_attention_arguments *a = job->arguments;
    struct attention attention = attention_of(job, call, job->state);
    attention.scale = (float)a->scaleValue;
    attention.shift_scale = a->pseType == SHIFT_THEN_SCALE ? attention.scale : 1;
    attention.keep_scale = (float)(1 / a->keepProb);
    attention.kept = copy_to_array(job, *a->dropMask, ACL_UINT8);
    attention.sinks = copy_to_array(job, *a->sink, ACL_FLOAT);
    return attention;
}

static void run_forward(struct job *job)
{
    const struct flash_attention_arguments *a = job->arguments;
    const struct attention_shape *shape = job->state;
    const struct view largest = sums_allocate(job, &shape->rows);
    const struct view sums = sums_allocate(job, &shape->rows);
    if (job->failed || !view_count(&sums))
        return;
    struct attention_call call = call_of(a);
    call.views[ROW_LARGEST] = &largest;
    call.views[ROW_SUM] = &sums;
    const struct attention attention = prepare(job, &call);
    attention_forward(job, &attention);
    copy_view(job, *a->softmaxMaxOut, view_broadcast(largest, a->softmaxMaxOut, 0));
    copy_view(job, *a->softmaxSumOut, view_broadcast(sums, a->softmaxSumOut, 0));
}

static struct view read_statistic(struct job *job, const struct view *copies)
{
    const struct view first = view_narrow(*copies, copies->rank - 1, 0, 1);
    return view_dense((void *)copy_to_array(job, first, ACL_FLOAT), ACL_FLOAT, &first);
}

static void run_backward(struct job *job)
{
    const struct flash_attention_arguments *a = job->arguments;
    const struct attention_shape *shape = job->state;
    const bool of_shift = is_wanted(a->dpseOut, a->realShift),
               of_sinks = is_wanted(a->dsinkOut, a->sink);
    const struct view largest = read_statistic(job, a->softmaxMaxOut);
    const struct view sums = read_statistic(job, a->softmaxSumOut);
    const struct view d_shift = of_shift ? sums_allocate(job, a->realShift) : VIEW_ABSENT;
    const struct view d_sinks =
        of_sinks ? sums_allocate(job, &SHAPE(shape->sequences, shape->heads)) : VIEW_ABSENT;
    if (job->failed)
        return;
    struct attention_call call = call_of(a);
    call.views[ROW_LARGEST] = &largest;
    call.views[ROW_SUM] = &sums;
    call.views[D_SHIFT] = &d_shift;
    struct attention attention = prepare(job, &call);
    attention.d_sinks = (float *)d_sinks.base;
    attention_backward(job, &attention);
    if (of_shift) {
        job_touch(job, a->dpseOut, TOUCH_WRITE);
        copy_view(job, *a->dpseOut, d_shift);
    }
    if (of_sinks) {
        job_touch(job, a->dsinkOut, TOUCH_WRITE);
        sums_finish(job, a->dsinkOut, &d_sinks);
    }
}

static void require_options(struct plan *plan, const struct flash_attention_arguments *a)
{
    REQUIRE(plan, a->pseType == SCALE_THEN_SHIFT || a->pseType == SHIFT_THEN_SCALE,
            "pseType is %" PRId64 ", but only 0 and 1 are implemented", a->pseType);
    REQUIRE(plan, !view_present(a->queryRope) && !view_present(a->keyRope),
            "queryRope and keyRope are not implemented");
    REQUIRE(plan, a->keepProb >= 0 && a->keepProb <= 1, "keepProb is %g, but must be from 0 to 1",
            a->keepProb);
    REQUIRE(plan, a->keepProb == 1 || view_present(a->dropMask),
            "keepProb is %g, which needs dropMaskOptional", a->keepProb);
    const char *layout = a->softmaxOutLayout;
    REQUIRE(plan, !layout || !layout[0] || !strcmp(layout, "same_as_input"),
            "the layout of the softmax is \"%.20s\", but must be empty or same_as_input", layout);
    const bool has_lengths = a->actualSeqQLen.name;
    REQUIRE(plan, has_lengths ? !strcmp(a->inputLayout, "TND") : !strpbrk(a->inputLayout, "T_"),
            "inputLayout is \"%.20s\", but must be %s", a->inputLayout,
            has_lengths ? "TND" : "BSH, SBH, BSND or BNSD");
}

job_function *plan_flash_attention(struct plan *plan, struct flash_attention_arguments *a)
{
    require_options(plan, a);
    if (!REQUIRE(plan,
                 view_present(a->softmaxMaxOut) && view_present(a->softmaxSumOut) &&
                     view_present(a->attentionOutOut),
                 "the gradient needs softmaxMax, softmaxSum and attentionIn"))
        return NULL;
    const struct attention_call call = call_of(a);
    const struct attention_shape shape = require_attention(plan, &call);
    if (!plan_ok(plan))
        return NULL;
    struct view statistics = shape.rows;
    statistics.dims[statistics.rank - 1] = STATISTIC_COPIES;
    require_shape(plan, a->softmaxMaxOut, &statistics);
    require_shape(plan, a->softmaxSumOut, &statistics);
    require_shape(plan, a->sink, &SHAPE(shape.heads));
    REQUIRE(plan, !view_present(a->dropMask) || 8 * view_count(a->dropMask) >= shape.scores,
            "%s has too few bits for %" PRId64 " scores", a->dropMask->name, shape.scores);
    if (is_wanted(a->dpseOut, a->realShift))
        require_shape(plan, a->dpseOut, a->realShift);
    if (is_wanted(a->dsinkOut, a->sink))
        require_shape(plan, a->dsinkOut, a->sink);
    PLAN_KEEP(plan, shape);
    return view_present(a->dy) ? run_backward : run_forward;
}
