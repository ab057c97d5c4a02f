/* Pooling and resizing of images. */
#include "operators/pooling.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "nn/base/window_rules.h"
#include "tensor/copy.h"
#include "tensor/elements.h"

enum {
    TILE = 1024
};

struct pooling {
    struct window window;
    int in, out; /* operands */
    bool averages, counts_padding;
    int64_t divisor; /* 0: the size of the window */
};

struct pooling_pass {
    const struct pooling *pooling;
    const float *planes;
    struct view out;
    int64_t tiles;
};

/* How many cells a window has along one axis. Those beyond the padding never count. */
static int64_t cells(const struct window_axis *axis, int64_t output, bool counts_padding)
{
    const int64_t start = output * axis->stride - axis->before;
    const int64_t end = min64(start + axis->kernel, axis->input + axis->after);
    return counts_padding ? end - start : min64(end, axis->input) - max64(start, 0);
}

static int64_t divisor_at(const struct pooling *pooling, int64_t position)
{
    const struct window_axis *rows = &pooling->window.axes[0], *columns = rows + 1;
    if (pooling->divisor)
        return pooling->divisor;
    return cells(rows, position / columns->output, pooling->counts_padding) *
           cells(columns, position % columns->output, pooling->counts_padding);
}

static void pool_tiles(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct pooling_pass *pass = context;
    const struct window *window = &pass->pooling->window;
    const bool averages = pass->pooling->averages;
    const float padding = averages ? 0 : -INFINITY;
    float *results = scratch, *seen = results + TILE;
    for (int64_t item = begin; item < end; item++) {
        const int64_t index = item / pass->tiles, first = item % pass->tiles * TILE;
        const int64_t count = min64(TILE, window->output_count - first);
        const float *plane = pass->planes + index * window->input_count;
        window_gather(window, plane, 0, first, count, padding, results);
        for (int64_t tap = 1; tap < window->taps; tap++) {
            window_gather(window, plane, tap, first, count, padding, seen);
            SIMD_LOOP
            for (int64_t i = 0; i < count; i++) {
                const float larger = seen[i] > results[i] || isnan(seen[i]) ? seen[i] : results[i];
                results[i] = averages ? results[i] + seen[i] : larger;
            }
        }
        for (int64_t i = 0; averages && i < count; i++)
            results[i] /= (float)divisor_at(pass->pooling, first + i);
        elements_write(&pass->out, index * window->output_count + first, count, ACL_FLOAT, results);
    }
}

static void run_pooling(struct job *job)
{
    const struct pooling *pooling = job->state;
    const struct window *window = &pooling->window;
    window_touch(job, window, &job->operands[pooling->in]);
    const struct pooling_pass pass = {
        pooling, copy_to_array(job, job->operands[pooling->in], ACL_FLOAT),
        view_compact(job->operands[pooling->out]), divide_up(window->output_count, TILE)};
    job_spread(job, view_count(&pass.out) / window->output_count * pass.tiles,
               min64(window->output_count, TILE) * window->taps, 2 * sizeof(float[TILE]),
               pool_tiles, &pass);
}

static job_function *plan_pooling(struct plan *plan, struct pooling pooling, const struct view *in,
                                  const struct window_arguments *arguments, const struct view *out)
{
    require_rank(plan, in, 3, 4);
    pooling.window = require_window(plan, in, arguments);
    for (int i = 0; i < 2; i++) {
        const struct window_axis *axis = &pooling.window.axes[i];
        const int64_t padding = max64(axis->before, axis->after);
        REQUIRE(plan, padding <= (pooling.averages ? axis->kernel / 2 : axis->kernel - 1),
                "a padding of %" PRId64 " is too much for a kernel of %" PRId64, padding,
                axis->kernel);
    }
    if (plan_ok(plan)) {
        struct view leading = *in;
        leading.rank -= 2;
        const struct view shape = window_output_shape(&pooling.window, leading);
        require_shape(plan, out, &shape);
    }
    pooling.in = in->operand;
    pooling.out = out->operand;
    PLAN_KEEP(plan, pooling);
    return run_pooling;
}

job_function *plan_average_pool(struct plan *plan, struct average_pool_arguments *a)
{
    const struct window_arguments arguments = {.rank = 2,
                                               .kernel = a->kernelSize,
                                               .stride =
                                                   a->strides.count ? a->strides : a->kernelSize,
                                               .padding = a->paddings,
                                               .round_up = a->ceilMode};
    require_cube(plan, a->cubeMathType, a->self->dtype);
    REQUIRE(plan, view_count(a->self), "self must not be empty");
    const struct pooling pooling = {
        .averages = true, .counts_padding = a->countIncludePad, .divisor = a->divisorOverride};
    return plan_pooling(plan, pooling, a->self, &arguments, a->out);
}

job_function *plan_max_pool(struct plan *plan, struct max_pool_arguments *a)
{
    const struct window_arguments arguments = {.rank = 2,
                                               .kernel = a->kernelShape,
                                               .stride = a->strides,
                                               .padding = a->pads,
                                               .round_up = a->ceilMode};
    require_ints_within(plan, a->dilations, 1, 1);
    REQUIRE(plan, !a->autoPad, "autoPad is %" PRId64 ", but must be 0", a->autoPad);
    return plan_pooling(plan, (struct pooling){0}, a->self, &arguments, a->out);
}

/* Resizing. Both images are seen with their channels first. */

struct resizing {
    struct view in, out;
};

static struct view channels_first(struct view image, aclFormat format)
{
    return format == ACL_FORMAT_NHWC ? view_move(image, 3, 1) : image;
}

static int64_t nearest(const struct resizing *resizing, int axis, int64_t position)
{
    return position * resizing->in.dims[axis] / resizing->out.dims[axis];
}

static void resize_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct resizing *resizing = context;
    const struct view *in = &resizing->in, *out = &resizing->out;
    double *results = scratch, *buffer = results + out->dims[3];
    for (int64_t row = begin; row < end; row++) {
        const int64_t source =
            row / out->dims[2] * in->dims[2] + nearest(resizing, 2, row % out->dims[2]);
        const double *values =
            elements_read(in, source * in->dims[3], in->dims[3], ACL_DOUBLE, buffer);
        for (int64_t x = 0; x < out->dims[3]; x++)
            results[x] = values[nearest(resizing, 3, x)];
        elements_write(out, row * out->dims[3], out->dims[3], ACL_DOUBLE, results);
    }
}

static void touch_nearest(struct job *job, const struct resizing *resizing)
{
    bool *marks[2];
    for (int axis = 2; axis < 4; axis++) {
        bool *marked = marks[axis - 2] = job_allocate(job, resizing->in.dims[axis], sizeof(bool));
        if (!marked)
            return;
        memset(marked, 0, resizing->in.dims[axis] * sizeof(bool));
        for (int64_t position = 0; position < resizing->out.dims[axis]; position++)
            marked[nearest(resizing, axis, position)] = true;
    }
    window_touch_marked(job, &resizing->in, 2, marks);
}

static void run_resizing(struct job *job)
{
    const struct resizing_arguments *a = job->arguments;
    const aclFormat format = a->self->format;
    const struct resizing resizing = {channels_first(*a->self, format),
                                      channels_first(*a->out, format)};
    const int64_t width = resizing.in.dims[3] + resizing.out.dims[3];
    if (job->observer)
        touch_nearest(job, &resizing);
    job_spread(job, view_count_axes(&resizing.out, 0, 3), 4 * width, width * sizeof(double),
               resize_rows, &resizing);
}

job_function *plan_resizing(struct plan *plan, struct resizing_arguments *a)
{
    const struct ints sizes = a->outputSize;
    require_rank(plan, a->self, 4, 4);
    require_rank(plan, a->out, 4, 4);
    REQUIRE(plan, view_count(a->self), "self must not be empty");
    require_ints_within(plan, sizes, 1, ATTRIBUTE_MAX);
    REQUIRE(plan, sizes.count == 2, "outputSize has %" PRId64 " values, but needs 2", sizes.count);
    struct view shape = *a->self;
    for (int i = 0; i < 2 && plan_ok(plan); i++) {
        const int axis = (a->self->format == ACL_FORMAT_NHWC ? 1 : 2) + i;
        REQUIRE(plan, a->self->dims[axis] <= ATTRIBUTE_MAX, "self is too large");
        shape.dims[axis] = sizes.values[i];
    }
    require_shape(plan, a->out, &shape);
    return run_resizing;
}
