/* Resizing images, and its gradients. Coordinates are float32, as they are in PyTorch. */
#include "operators/upsample.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "nn/base/window_rules.h"
#include "nn/ops/cubic.h"
#include "tensor/resample.h"

struct resizing {
    struct window window;
    float ratios[WINDOW_MAX_RANK]; /* input cells for each output cell */
    int in, out;                   /* operands */
    bool linear, cubic, smooth;    /* if none, the nearest cell is taken */
    bool centred, whole, align_corners, backward, channels_last;
};

struct weighing {
    const struct resizing *resizing;
    float *weights[WINDOW_MAX_RANK]; /* room for the widest span, for each output */
};

static struct view channels_first(struct view image, bool channels_last)
{
    return channels_last ? view_move(image, image.rank - 1, 1) : image;
}

/* The cell in which a coordinate lies, or the nearest. */
static int64_t cell_at(float coordinate, int64_t size)
{
    return min64((int64_t)fmaxf(0, fminf(coordinate, (float)size)), size - 1);
}

static struct span find_nearest(const void *context, int index, int64_t output)
{
    const struct resizing *resizing = context;
    const struct window_axis *axis = &resizing->window.axes[index];
    const float coordinate =
        ((float)output + (resizing->centred ? 0.5F : 0)) * resizing->ratios[index];
    return (struct span){resizing->whole ? output * axis->input / axis->output
                                         : cell_at(coordinate, axis->input),
                         1, 1, NULL};
}

/* How far a filter reaches to each side, in input cells. */
static float reach(const struct resizing *resizing, int index)
{
    return (resizing->cubic ? 2.0F : 1.0F) *
           (resizing->smooth ? fmaxf(1, resizing->ratios[index]) : 1);
}

static int64_t widest_span(const struct resizing *resizing, int index)
{
    return min64(2 * (int64_t)ceilf(reach(resizing, index)) + 1,
                 resizing->window.axes[index].input);
}

/* A filter that widens with the ratio, and is cut off and normalised at the edges. */
static struct span weigh_smoothly(const struct resizing *resizing, int index, int64_t output,
                                  float *weights)
{
    const int64_t size = resizing->window.axes[index].input;
    const float ratio = resizing->ratios[index], centre = ratio * ((float)output + 0.5F);
    const int64_t first = cell_at(centre - reach(resizing, index) + 0.5F, size + 1);
    const int64_t end = cell_at(centre + reach(resizing, index) + 0.5F, size + 1);
    const int64_t count = min64(end - first, widest_span(resizing, index));
    float total = 0;
    for (int64_t j = 0; j < count; j++) {
        const float distance = fabsf(((float)(first + j) - centre + 0.5F) / fmaxf(1, ratio));
        weights[j] =
            resizing->cubic ? cubic_weight(distance, CUBIC_SMOOTH) : fmaxf(0, 1 - distance);
        total += weights[j];
    }
    return (struct span){first, count, total != 0 ? 1 / total : 1, weights};
}

/* Two or four cells, of which those beyond an edge stand for the one at the edge. */
static struct span interpolate(const struct resizing *resizing, int index, int64_t output,
                               float *weights)
{
    const struct window_axis *axis = &resizing->window.axes[index];
    const float ratio = resizing->ratios[index];
    if (resizing->linear && axis->input == axis->output)
        return (struct span){output, 1, 1, NULL};
    const float coordinate =
        resizing->align_corners ? ratio * (float)output : ratio * ((float)output + 0.5F) - 0.5F;
    const int64_t below = coordinate < 0 ? -1 : cell_at(coordinate, axis->input);
    const float fraction = fminf(coordinate - (float)below, 1);
    const int side = resizing->cubic ? 2 : 1;
    const int64_t first = max64(0, below + 1 - side), last = min64(below + side, axis->input - 1);
    memset(weights, 0, (last - first + 1) * sizeof(*weights));
    for (int j = 1 - side; j <= side; j++) {
        const float distance = fabsf((float)j - fraction);
        weights[clamp64(below + j, first, last) - first] +=
            resizing->cubic ? cubic_weight(distance, CUBIC_SHARP) : 1 - distance;
    }
    return (struct span){first, last - first + 1, 1, weights};
}

static struct span find_weighted(const void *context, int index, int64_t output)
{
    const struct weighing *weighing = context;
    const struct resizing *resizing = weighing->resizing;
    float *weights = weighing->weights[index] + output * widest_span(resizing, index);
    return (resizing->smooth ? weigh_smoothly : interpolate)(resizing, index, output, weights);
}

static bool find_spans(struct job *job, const struct resizing *resizing, struct sampling *sampling)
{
    const struct window *window = &resizing->window;
    if (!resizing->linear && !resizing->cubic)
        return sampling_init(job, sampling, window, find_nearest, resizing);
    struct weighing weighing = {.resizing = resizing};
    for (int i = 0; i < WINDOW_MAX_RANK; i++)
        weighing.weights[i] =
            job_allocate(job, window->axes[i].output * widest_span(resizing, i), sizeof(float));
    return sampling_init(job, sampling, window, find_weighted, &weighing);
}

static void run_upsample(struct job *job)
{
    const struct resizing *resizing = job->state;
    const struct view in = channels_first(job->operands[resizing->in], resizing->channels_last);
    const struct view out = channels_first(job->operands[resizing->out], resizing->channels_last);
    struct sampling sampling;
    if (!find_spans(job, resizing, &sampling))
        return;
    if (resizing->backward) {
        resample_back(job, &sampling, &out, &in);
        return;
    }
    sampling_touch(job, &sampling, &in);
    (resizing->linear || resizing->cubic ? resample : resample_first)(job, &sampling, &out, &in);
}

/* A scale that is not positive was not given. */
static float find_ratio(const struct window_axis *axis, bool align_corners, double scale)
{
    if (align_corners)
        return axis->output > 1 ? (float)(axis->input - 1) / (float)(axis->output - 1) : 0;
    return scale > 0 ? (float)fmin(1 / scale, ATTRIBUTE_MAX)
                     : (float)axis->input / (float)axis->output;
}

job_function *plan_upsample(struct plan *plan, struct upsample_arguments *a)
{
    const int rank = (int)a->rank;
    const double scales[] = {a->scalesD, a->scalesH, a->scalesW};
    require_rank(plan, a->self, rank + 2, rank + 2);
    if (!require_rank(plan, a->out, rank + 2, rank + 2))
        return NULL;
    REQUIRE(plan, !a->whole || rank != 2 || view_count(a->self), "self must not be empty");
    struct resizing resizing = {.in = a->self->operand,
                                .out = a->out->operand,
                                .linear = a->linear,
                                .cubic = a->cubic,
                                .smooth = a->smooth,
                                .centred = a->centred,
                                .whole = a->whole,
                                .align_corners = a->alignCorners,
                                .backward = a->backward,
                                .channels_last = a->self->format == ACL_FORMAT_NHWC ||
                                                 a->self->format == ACL_FORMAT_NDHWC};
    const struct view *original = a->backward ? a->out : a->self;
    const struct view image = channels_first(*original, resizing.channels_last);
    const struct view resized =
        channels_first(*(a->backward ? a->self : a->out), resizing.channels_last);
    REQUIRE(plan,
            !a->backward ||
                (a->inputSize.count == original->rank &&
                 !memcmp(a->inputSize.values, original->dims, original->rank * sizeof(int64_t))),
            "%s has shape %s, which is not inputSize", original->name,
            view_shape_text(original).text);
    resizing.window = require_resizing(plan, &image, rank, a->outputSize, 1);
    require_output_planes(plan, &resized, &resizing.window, image);
    for (int i = 0; i < WINDOW_MAX_RANK; i++)
        resizing.ratios[i] = find_ratio(&resizing.window.axes[i], a->alignCorners, scales[i]);
    PLAN_KEEP(plan, resizing);
    return run_upsample;
}

/* These take their scales as floats. */
job_function *plan_upsample_v2(struct plan *plan, struct upsample_v2_arguments *a)
{
    return plan_upsample(plan, &(struct upsample_arguments){.self = a->self,
                                                            .out = a->out,
                                                            .outputSize = a->outputSize,
                                                            .scalesH = a->scalesH,
                                                            .scalesW = a->scalesW,
                                                            .rank = a->rank});
}
