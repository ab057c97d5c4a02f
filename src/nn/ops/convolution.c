/* Im2col, and convolution as the product of the weights with a tile of its columns. */
#include <inttypes.h>

#include "aclnnop/aclnn_convolution.h"
#include "aclnnop/aclnn_im2col.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/gemm.h"
#include "tensor/window.h"

enum {
    TILE = 256,  /* output positions */
    DEPTH = 256, /* rows of gathered columns */
};

struct unfolding {
    const struct window *window;
    const float *planes;
    struct view out;
};

/* An item is one tap of one plane: a row of the output. */
static void unfold_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct unfolding *unfolding = context;
    const struct window *window = unfolding->window;
    for (int64_t row = begin; row < end; row++) {
        const float *plane = unfolding->planes + row / window->taps * window->input_count;
        for (int64_t first = 0; first < window->output_count; first += TILE) {
            const int64_t count = min64(TILE, window->output_count - first);
            window_gather(window, plane, row % window->taps, first, count, 0, scratch);
            elements_write(&unfolding->out, row * window->output_count + first, count, ACL_FLOAT,
                           scratch);
        }
    }
}

static void run_im2col(struct job *job)
{
    const struct window *window = job->attributes;
    window_touch(job, window, &job->operands[0]);
    const struct unfolding unfolding = {window, copy_to_array(job, job->operands[0], ACL_FLOAT),
                                        view_compact(job->operands[1])};
    job_spread(job, view_count(&unfolding.out) / window->output_count, window->output_count + 16,
               TILE * sizeof(float), unfold_rows, &unfolding);
}

OPERATOR(aclnnIm2col, const aclTensor *self, const aclIntArray *kernelSize,
         const aclIntArray *dilation, const aclIntArray *padding, const aclIntArray *stride,
         const aclTensor *out)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, self, IN | IN_PART, FLOATS);
    const struct view result = TENSOR(&plan, out, OUT, FLOATS);
    const struct window_arguments arguments = {.rank = 2,
                                               .kernel = INTS(&plan, kernelSize),
                                               .dilation = INTS(&plan, dilation),
                                               .padding = INTS(&plan, padding),
                                               .stride = INTS(&plan, stride)};
    plan_rank(&plan, &in, 3, 4);
    const struct window window = window_plan(&plan, &in, &arguments);
    if (REQUIRE(&plan, view_dim(&in, -3) <= ATTRIBUTE_MAX, "self has too many channels")) {
        struct view shape = view_select(in, in.rank - 1, 0);
        shape.dims[shape.rank - 2] *= window.taps;
        shape.dims[shape.rank - 1] = window.output_count;
        plan_alike(&plan, &result, &shape);
    }
    return plan_finish(&plan, run_im2col, &window, sizeof(window));
}

struct convolution {
    struct window window;
    int64_t groups;
};

struct convolution_pass {
    const struct window *window;
    const float *planes, *bias;
    const float *weights; /* [group, filter, channel, tap] */
    struct view out;
    int64_t groups, tiles;
    int64_t channels, filters; /* of one group */
};

/* An item is a tile of positions, for one group of one image. */
static void convolve_tiles(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct convolution_pass *pass = context;
    const struct window *window = pass->window;
    const int64_t depth = pass->channels * window->taps;
    float *sums = scratch, *columns = sums + pass->filters * TILE;
    for (int64_t item = begin; item < end; item++) {
        const int64_t part = item / pass->tiles, first_filter = part % pass->groups * pass->filters;
        const int64_t first = item % pass->tiles * TILE;
        const int64_t count = min64(TILE, window->output_count - first);
        const float *planes = pass->planes + part * pass->channels * window->input_count;
        for (int64_t filter = 0; filter < pass->filters; filter++) {
            for (int64_t i = 0; i < count; i++)
                sums[filter * count + i] = pass->bias ? pass->bias[first_filter + filter] : 0;
        }
        for (int64_t top = 0; top < depth; top += DEPTH) {
            const int64_t rows = min64(DEPTH, depth - top);
            for (int64_t row = top; row < top + rows; row++)
                window_gather(window, planes + row / window->taps * window->input_count,
                              row % window->taps, first, count, 0, columns + (row - top) * count);
            const struct matrix weights = {pass->weights + first_filter * depth + top,
                                           pass->filters, rows, depth, false};
            gemm(sums, count, weights, matrix_dense(columns, rows, count), true);
        }
        for (int64_t filter = 0; filter < pass->filters; filter++)
            elements_write(&pass->out,
                           (part * pass->filters + filter) * window->output_count + first, count,
                           ACL_FLOAT, sums + filter * count);
    }
}

static void run_convolution(struct job *job)
{
    const struct convolution *convolution = job->attributes;
    const struct window *window = &convolution->window;
    const struct view *input = &job->operands[0], *bias = &job->operands[2];
    struct view weights = view_split(job->operands[1], 0, convolution->groups);
    if (window->transposed)
        weights = view_move(weights, 1, 2);
    window_touch(job, window, input);
    const struct convolution_pass pass = {
        .window = window,
        .planes = copy_to_array(job, *input, ACL_FLOAT),
        .bias = view_present(bias) ? copy_to_array(job, *bias, ACL_FLOAT) : NULL,
        .weights = copy_to_array(job, weights, ACL_FLOAT),
        .out = view_compact(job->operands[3]),
        .groups = convolution->groups,
        .tiles = divide_up(window->output_count, TILE),
        .filters = weights.dims[1],
        .channels = weights.dims[2],
    };
    const int64_t depth = pass.channels * window->taps;
    job_spread(job, input->dims[0] * pass.groups * pass.tiles,
               min64(window->output_count, TILE) * (depth + pass.filters),
               (pass.filters + min64(depth, DEPTH)) * TILE * sizeof(float), convolve_tiles, &pass);
}

/* Returns the number of output channels. */
static int64_t plan_channels(struct plan *plan, const struct view *input, const struct view *weight,
                             int64_t groups, bool transposed)
{
    const int64_t outer = view_dim(weight, 0), inner = view_dim(weight, 1);
    if (!REQUIRE(plan, groups > 0 && outer > 0 && outer % groups == 0,
                 "weight has shape %s, which does not divide into %" PRId64 " groups",
                 view_shape_text(weight).text, groups))
        return 0;
    const int64_t channels = transposed ? outer : inner * groups;
    REQUIRE(plan, view_dim(input, 1) == channels,
            "input has %" PRId64 " channels, but weight takes %" PRId64, view_dim(input, 1),
            channels);
    return transposed ? inner * groups : outer;
}

OPERATOR(aclnnConvolution, const aclTensor *input, const aclTensor *weight, const aclTensor *bias,
         const aclIntArray *stride, const aclIntArray *padding, const aclIntArray *dilation,
         bool transposed, const aclIntArray *outputPadding, int64_t groups, aclTensor *output,
         int8_t cubeMathType)
{
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view in = TENSOR(&plan, input, IN | IN_PART, FLOATS);
    const struct view filters = TENSOR(&plan, weight, IN, FLOATS);
    const struct view offsets = TENSOR(&plan, bias, IN | OPTIONAL, FLOATS);
    const struct view result = TENSOR(&plan, output, OUT, FLOATS);
    struct window_arguments arguments = {
        .rank = in.rank - 2,
        .kernel = {"weight's kernel", filters.dims + 2, in.rank - 2},
        .stride = INTS(&plan, stride),
        .padding = INTS(&plan, padding),
        .dilation = INTS(&plan, dilation),
        .transposed = transposed};
    if (transposed)
        arguments.output_padding = INTS(&plan, outputPadding);
    plan_cube(&plan, cubeMathType, dtype_promote(in.dtype, filters.dtype));
    plan_rank(&plan, &in, 3, 2 + WINDOW_MAX_RANK);
    plan_rank(&plan, &filters, in.rank, in.rank);
    const int64_t channels = plan_channels(&plan, &in, &filters, groups, transposed);
    const struct convolution convolution = {window_plan(&plan, &in, &arguments), groups};
    if (plan_ok(&plan)) {
        const struct view shape =
            window_output_shape(&convolution.window, SHAPE(in.dims[0], channels));
        plan_shape(&plan, &offsets, &SHAPE(channels));
        plan_shape(&plan, &result, &shape);
    }
    return plan_finish(&plan, run_convolution, &convolution, sizeof(convolution));
}
