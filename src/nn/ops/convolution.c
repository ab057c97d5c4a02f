/* Im2col, and convolution as the product of the weights with a tile of its columns. */
#include "operators/convolution.h"

#include <inttypes.h>

#include "nn/base/window_rules.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/gemm.h"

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
    const struct im2col_arguments *a = job->arguments;
    const struct window *window = job->state;
    window_touch(job, window, a->self);
    const struct unfolding unfolding = {window, copy_to_array(job, *a->self, ACL_FLOAT),
                                        view_compact(*a->out)};
    job_spread(job, view_count(&unfolding.out) / window->output_count, window->output_count + 16,
               TILE * sizeof(float), unfold_rows, &unfolding);
}

job_function *plan_im2col(struct plan *plan, struct im2col_arguments *a)
{
    const struct window_arguments arguments = {.rank = 2,
                                               .kernel = a->kernelSize,
                                               .dilation = a->dilation,
                                               .padding = a->padding,
                                               .stride = a->stride};
    require_rank(plan, a->self, 3, 4);
    const struct window window = require_window(plan, a->self, &arguments);
    if (REQUIRE(plan, view_dim(a->self, -3) <= ATTRIBUTE_MAX, "self has too many channels")) {
        struct view shape = view_select(*a->self, a->self->rank - 1, 0);
        shape.dims[shape.rank - 2] *= window.taps;
        shape.dims[shape.rank - 1] = window.output_count;
        require_shape(plan, a->out, &shape);
    }
    PLAN_KEEP(plan, window);
    return run_im2col;
}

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
            const struct matrix weights = {.data = pass->weights + first_filter * depth + top,
                                           .rows = pass->filters,
                                           .columns = rows,
                                           .pitch = depth};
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
    const struct convolution_arguments *a = job->arguments;
    const struct window *window = job->state;
    const struct view *input = a->input, *bias = a->bias;
    struct view weights = view_split(*a->weight, 0, a->groups);
    if (window->transposed)
        weights = view_move(weights, 1, 2);
    window_touch(job, window, input);
    const struct convolution_pass pass = {
        .window = window,
        .planes = copy_to_array(job, *input, ACL_FLOAT),
        .bias = view_present(bias) ? copy_to_array(job, *bias, ACL_FLOAT) : NULL,
        .weights = copy_to_array(job, weights, ACL_FLOAT),
        .out = view_compact(*a->output),
        .groups = a->groups,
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
static int64_t require_channels(struct plan *plan, const struct view *input,
                                const struct view *weight, int64_t groups, bool transposed)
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

job_function *plan_convolution(struct plan *plan, struct convolution_arguments *a)
{
    const int rank = a->input->rank;
    const struct window_arguments arguments = {
        .rank = rank - 2,
        .kernel = {"weight's kernel", a->weight->dims + 2, rank - 2},
        .stride = a->stride,
        .padding = a->padding,
        .dilation = a->dilation,
        .output_padding = a->outputPadding,
        .transposed = a->transposed};
    require_cube(plan, a->cubeMathType, dtype_promote(a->input->dtype, a->weight->dtype));
    require_rank(plan, a->input, 3, 2 + WINDOW_MAX_RANK);
    require_rank(plan, a->weight, rank, rank);
    const int64_t channels = require_channels(plan, a->input, a->weight, a->groups, a->transposed);
    const struct window window = require_window(plan, a->input, &arguments);
    if (plan_ok(plan)) {
        const struct view shape = window_output_shape(&window, SHAPE(a->input->dims[0], channels));
        require_shape(plan, a->bias, &SHAPE(channels));
        require_shape(plan, a->output, &shape);
    }
    PLAN_KEEP(plan, window);
    return run_convolution;
}
