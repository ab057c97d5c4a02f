/* Convolutions and their gradients. */
#include "operators/convolution.h"

#include <inttypes.h>

#include "nn/base/layer_rules.h"
#include "nn/base/window_rules.h"
#include "tensor/convolve.h"

/* ConvTbc has images of [T, B, C] and weights of [K, C, F]. These give the usual orders. */

static struct view as_images(const struct view *view, bool time_first)
{
    return time_first && view->rank == 3 ? view_move(*view, 0, 2) : *view;
}

static struct view as_filters(const struct view *view, bool time_first)
{
    return time_first && view->rank == 3 ? view_move(view_transpose(*view), 0, 2) : *view;
}

/* A transposed convolution goes from the engine's response to its image. */
static struct convolution arrange(const struct window *window, int64_t groups, bool transposed,
                                  struct view input, struct view weight, struct view output)
{
    return (struct convolution){window, groups, transposed ? output : input, weight,
                                transposed ? input : output};
}

static void touch_input(struct job *job, const struct convolution *convolution, bool transposed)
{
    if (transposed)
        job_touch(job, &convolution->response, TOUCH_READ);
    else
        window_touch(job, convolution->window, &convolution->image);
}

/* Checks the three tensors against one another, and gives the convolution its window. */
static void require_convolution(struct plan *plan, struct window_arguments arguments,
                                int64_t groups, struct view input, struct view weight,
                                struct view output)
{
    const int64_t outer = view_dim(&weight, 0), inner = view_dim(&weight, 1);
    require_rank(plan, &input, 3, 2 + WINDOW_MAX_RANK);
    require_rank(plan, &weight, input.rank, input.rank);
    if (!REQUIRE(plan, groups > 0 && outer > 0 && outer % groups == 0,
                 "weight has shape %s, which does not divide into %" PRId64 " groups",
                 view_shape_text(&weight).text, groups))
        return;
    const int64_t channels = arguments.transposed ? outer : inner * groups;
    REQUIRE(plan, input.dims[1] == channels,
            "%s has %" PRId64 " channels, but weight takes %" PRId64, input.name, input.dims[1],
            channels);
    arguments.rank = input.rank - 2;
    arguments.kernel = (struct ints){"weight's kernel", weight.dims + 2, arguments.rank};
    const struct window window = require_window(plan, &input, &arguments);
    struct view shape = SHAPE(input.dims[0], arguments.transposed ? inner * groups : outer);
    for (int i = WINDOW_MAX_RANK - window.rank; i < WINDOW_MAX_RANK; i++)
        shape_append(&shape, arguments.transposed ? window.axes[i].input : window.axes[i].output);
    require_shape(plan, &output, &shape);
    require_rank(plan, &output, shape.rank, shape.rank);
    PLAN_KEEP(plan, window);
}

static void run_convolution(struct job *job)
{
    const struct convolution_arguments *a = job->arguments;
    const struct convolution convolution =
        arrange(job->state, a->groups, a->transposed, as_images(a->input, a->time_first),
                as_filters(a->weight, a->time_first), as_images(a->output, a->time_first));
    touch_input(job, &convolution, a->transposed);
    (a->transposed ? convolve_to_image : convolve)(job, &convolution, a->bias);
}

job_function *plan_convolution(struct plan *plan, struct convolution_arguments *a)
{
    const struct window_arguments arguments = {
        .stride = a->stride,
        .padding = a->time_first ? (struct ints){"pad", &a->pad, 1} : a->padding,
        .dilation = a->dilation,
        .output_padding = a->outputPadding,
        .transposed = a->transposed};
    const struct view output = as_images(a->output, a->time_first);
    require_cube(plan, a->cubeMathType, dtype_promote(a->input->dtype, a->weight->dtype));
    if (a->time_first)
        require_rank(plan, a->input, 3, 3);
    if (a->depthwise) {
        require_rank(plan, a->input, 4, 4);
        const struct window kernel = require_resizing(plan, a->weight, 2, a->kernelSize, 1);
        require_output_planes(plan, a->weight, &kernel, *a->weight);
        a->groups = view_dim(a->input, 1);
    }
    require_convolution(plan, arguments, a->groups, as_images(a->input, a->time_first),
                        as_filters(a->weight, a->time_first), output);
    require_shape(plan, a->bias, &SHAPE(view_dim(&output, 1)));
    return run_convolution;
}

static void run_convolution_backward(struct job *job)
{
    const struct convolution_backward_arguments *a = job->arguments;
    const struct view gradient = as_images(a->gradOutput, a->time_first);
    if (view_present(a->gradInput)) {
        const struct convolution convolution =
            arrange(job->state, a->groups, a->transposed, as_images(a->gradInput, a->time_first),
                    as_filters(a->weight, a->time_first), gradient);
        job_touch(job, a->weight, TOUCH_READ);
        job_touch(job, a->gradInput, TOUCH_WRITE);
        (a->transposed ? convolve : convolve_to_image)(job, &convolution, &absent_view);
    }
    if (view_present(a->gradWeight)) {
        const struct convolution convolution =
            arrange(job->state, a->groups, a->transposed, as_images(a->input, a->time_first),
                    as_filters(a->gradWeight, a->time_first), gradient);
        touch_input(job, &convolution, a->transposed);
        job_touch(job, a->gradWeight, TOUCH_WRITE);
        convolve_to_filters(job, &convolution);
    }
    if (view_present(a->gradBias)) {
        job_touch(job, a->gradBias, TOUCH_WRITE);
        sum_channels(job, a->gradBias, &gradient);
    }
}

static void require_gradient(struct plan *plan, const struct view *gradient, const struct view *of)
{
    if (view_present(gradient) && require_shape(plan, gradient, of))
        require_rank(plan, gradient, of->rank, of->rank);
}

job_function *plan_convolution_backward(struct plan *plan, struct convolution_backward_arguments *a)
{
    const struct window_arguments arguments = {
        .stride = a->stride,
        .padding = a->time_first ? (struct ints){"pad", &a->pad, 1} : a->padding,
        .dilation = a->dilation,
        .output_padding = a->outputPadding,
        .transposed = a->transposed};
    const struct view gradient = as_images(a->gradOutput, a->time_first);
    if (a->time_first)
        require_rank(plan, a->input, 3, 3);
    else
        require_masked(plan, a->outputMask, &a->gradInput, &a->gradWeight, &a->gradBias);
    require_cube(plan, a->cubeMathType, dtype_promote(a->input->dtype, a->weight->dtype));
    require_convolution(plan, arguments, a->groups, as_images(a->input, a->time_first),
                        as_filters(a->weight, a->time_first), gradient);
    require_gradient(plan, a->gradInput, a->input);
    require_gradient(plan, a->gradWeight, a->weight);
    require_shape(plan, a->gradBias, &SHAPE(view_dim(&gradient, 1)));
    return run_convolution_backward;
}
