/* Pooling over fixed or adaptive windows, its gradients, and unpooling. */
#include "operators/pooling.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "nn/base/window_rules.h"
#include "tensor/resample.h"
#include "tensor/rows.h"

struct pooling {
    struct window window;
    bool adaptive, counts_padding;
    int64_t divisor; /* 0: the size of the window */
};

static struct span find_span(const void *context, int index, int64_t output)
{
    const struct pooling *pooling = context;
    const struct window_axis *axis = &pooling->window.axes[index];
    if (pooling->adaptive) {
        const int64_t first = output * axis->input / axis->output;
        const int64_t count = divide_up((output + 1) * axis->input, axis->output) - first;
        return (struct span){first, count, 1 / (float)count, NULL};
    }
    const int64_t start = output * axis->stride - axis->before;
    const int64_t skipped = divide_up(max64(0, -start), axis->dilation);
    const int64_t end = min64(axis->kernel, divide_up(axis->input - start, axis->dilation));
    /* Cells beyond the padding never count. */
    int64_t divisor = pooling->counts_padding
                          ? min64(axis->kernel, axis->input + axis->after - start)
                          : end - skipped;
    if (pooling->divisor)
        divisor = index == WINDOW_MAX_RANK - 1 ? pooling->divisor : 1;
    if (end <= skipped)
        return (struct span){0};
    return (struct span){start + skipped * axis->dilation, end - skipped, 1 / (float)divisor, NULL};
}

static bool find_spans(struct job *job, struct sampling *sampling)
{
    const struct pooling *pooling = job->state;
    return sampling_init(job, sampling, &pooling->window, find_span, pooling);
}

/* The sizes of a view's last axes, as if they had been given as an array. */
static struct ints plane_sizes(const struct view *view, int rank)
{
    return (struct ints){view->name, view->dims + max64(0, view->rank - rank),
                         min64(rank, view->rank)};
}

/*
 * The windows are adaptive if `sizes` is given. `pooled` has a cell for each. Every window must
 * reach the input; most operators allow only `half` as much padding as that.
 */
static struct pooling require_pooling(struct plan *plan, const struct view *self,
                                      const struct view *pooled, struct window_arguments arguments,
                                      const struct ints *sizes, bool half)
{
    require_rank(plan, self, arguments.rank + 1, arguments.rank + 2);
    const struct pooling pooling = {
        .window = sizes ? require_resizing(plan, self, arguments.rank, *sizes, 0)
                        : require_window(plan, self, &arguments),
        .adaptive = sizes};
    for (int i = 0; i < WINDOW_MAX_RANK; i++) {
        const struct window_axis *axis = &pooling.window.axes[i];
        const int64_t padding = max64(axis->before, axis->after);
        REQUIRE(plan, padding <= (half ? axis->kernel / 2 : axis->kernel - 1),
                "a padding of %" PRId64 " is too much for a kernel of %" PRId64, padding,
                axis->kernel);
    }
    require_output_planes(plan, pooled, &pooling.window, *self);
    return pooling;
}

/* Averages. */

static void run_average_pool(struct job *job)
{
    const struct average_pool_arguments *a = job->arguments;
    struct sampling sampling;
    if (!find_spans(job, &sampling))
        return;
    if (view_present(a->gradOutput)) {
        resample_back(job, &sampling, a->out, a->gradOutput);
        return;
    }
    sampling_touch(job, &sampling, a->self);
    resample(job, &sampling, a->out, a->self);
}

job_function *plan_average_pool(struct plan *plan, struct average_pool_arguments *a)
{
    const bool backward = view_present(a->gradOutput);
    const struct window_arguments arguments = {.rank = (int)a->rank,
                                               .kernel = a->kernelSize,
                                               .stride =
                                                   a->stride.count ? a->stride : a->kernelSize,
                                               .padding = a->padding,
                                               .round_up = a->ceilMode};
    const struct ints sizes = backward ? plane_sizes(a->gradOutput, arguments.rank) : a->outputSize;
    if (a->rank == 2 && !a->adaptive) {
        require_cube(plan, a->cubeMathType, a->self->dtype);
        REQUIRE(plan, backward || view_count(a->self), "self must not be empty");
    }
    struct pooling pooling = require_pooling(plan, a->self, backward ? a->gradOutput : a->out,
                                             arguments, a->adaptive ? &sizes : NULL, true);
    if (backward)
        require_shape(plan, a->out, a->self);
    pooling.counts_padding = a->countIncludePad;
    pooling.divisor = a->divisorOverride;
    PLAN_KEEP(plan, pooling);
    return run_average_pool;
}

/*
 * Maxima. The encoding of a mask is private, so it is Belay's to choose: each plane's starts with
 * the int32 indices. That of a window of one cell, which has no room for them, is not needed.
 */

static int64_t mask_width(const struct window *window)
{
    return (divide_up(window->output_count, 16) + 1) * 32;
}

static bool is_mask(const struct view *indices)
{
    return indices->dtype == ACL_INT8;
}

static void require_indices(struct plan *plan, const struct view *indices, const struct view *self,
                            const struct window *window)
{
    if (!REQUIRE(plan, window->input_count <= INT32_MAX, "a plane of self is too large") ||
        !view_present(indices))
        return;
    if (!is_mask(indices)) {
        require_output_planes(plan, indices, window, *self);
        return;
    }
    for (int i = 0; i < WINDOW_MAX_RANK; i++)
        REQUIRE(plan, window->axes[i].dilation == 1, "the dilation is %" PRId64 ", but must be 1",
                window->axes[i].dilation);
    struct view shape = *self;
    shape.dims[shape.rank - 2] = window->taps;
    shape.dims[shape.rank - 1] = mask_width(window);
    require_shape(plan, indices, &shape);
}

struct max_pass {
    struct index_check *check;
    struct sampling sampling;
    bool has_mask;
};

static void pool_plane(const struct row *row)
{
    const struct max_pass *pass = row->context;
    const struct window *window = pass->sampling.window;
    int32_t *held = row->scratch, *indices = row->out[1] && !pass->has_mask ? row->out[1] : held;
    plane_maxima(&pass->sampling, row->in[0], row->out[0], indices, held + window->output_count);
    if (!pass->has_mask)
        return;
    memset(row->out[1], 0, window->taps * mask_width(window));
    if (window->taps > 1)
        memcpy(row->out[1], held, window->output_count * sizeof(*held));
}

static void find_maxima(struct job *job, const struct view *self, const struct view *out,
                        const struct view *indices)
{
    struct max_pass pass = {.has_mask = is_mask(indices)};
    if (!find_spans(job, &pass.sampling))
        return;
    const struct window *window = pass.sampling.window;
    sampling_touch(job, &pass.sampling, self);
    rows_run(job,
             &(struct rows){.count = view_count(self) / window->input_count,
                            .compute = pool_plane,
                            .context = &pass,
                            .scratch_size =
                                (window->output_count + 2 * view_dim(self, -1)) * sizeof(float),
                            .in = ROWS_OPERANDS({self, ACL_FLOAT}),
                            .out = ROWS_OPERANDS({out, ACL_FLOAT},
                                                 {indices, pass.has_mask ? ACL_INT8 : ACL_INT32})});
}

static void run_plain_max_pool(struct job *job)
{
    const struct plain_max_pool_arguments *a = job->arguments;
    find_maxima(job, a->self, a->out, &absent_view);
}

job_function *plan_plain_max_pool(struct plan *plan, struct plain_max_pool_arguments *a)
{
    const struct window_arguments arguments = {.rank = 2,
                                               .kernel = a->kernelShape,
                                               .stride = a->strides,
                                               .padding = a->pads,
                                               .round_up = a->ceilMode};
    require_ints_within(plan, a->dilations, 1, 1);
    REQUIRE(plan, !a->autoPad, "autoPad is %" PRId64 ", but must be 0", a->autoPad);
    const struct pooling pooling = require_pooling(plan, a->self, a->out, arguments, NULL, false);
    require_indices(plan, &absent_view, a->self, &pooling.window);
    PLAN_KEEP(plan, pooling);
    return run_plain_max_pool;
}

/* The window of MaxPool2dWithIndices and its kin, from the arguments of either direction. */
#define MAX_WINDOW(a)                                                                              \
    ((struct window_arguments){.rank = (int)(a)->rank,                                             \
                               .kernel = (a)->kernelSize,                                          \
                               .stride = (a)->stride.count ? (a)->stride : (a)->kernelSize,        \
                               .padding = (a)->padding,                                            \
                               .dilation = (a)->dilation,                                          \
                               .round_up = (a)->ceilMode})

static void run_max_pool(struct job *job)
{
    const struct max_pool_arguments *a = job->arguments;
    find_maxima(job, a->self, a->out, a->indices);
}

job_function *plan_max_pool(struct plan *plan, struct max_pool_arguments *a)
{
    const struct pooling pooling = require_pooling(plan, a->self, a->out, MAX_WINDOW(a),
                                                   a->adaptive ? &a->outputSize : NULL, true);
    require_indices(plan, a->indices, a->self, &pooling.window);
    PLAN_KEEP(plan, pooling);
    return run_max_pool;
}

/* Putting elements back where indices say. */

/* Keeps the first index that is out of range, whichever worker meets it. */
struct index_check {
    pthread_mutex_t lock;
    int64_t cells, position, index;
};

#define INDEX_CHECK(cells) {PTHREAD_MUTEX_INITIALIZER, cells, INT64_MAX, 0}

static bool check_index(struct index_check *check, const struct row *row, int64_t at, int64_t index)
{
    if (index >= 0 && index < check->cells)
        return true;
    const int64_t position = row->index * row->length + at;
    pthread_mutex_lock(&check->lock);
    if (position < check->position) {
        check->position = position;
        check->index = index;
    }
    pthread_mutex_unlock(&check->lock);
    return false;
}

static void report_index(struct job *job, const struct index_check *check)
{
    if (check->position != INT64_MAX)
        job_fail(job,
                 "element %" PRId64 " of indices is %" PRId64 ", but a plane has %" PRId64 " cells",
                 check->position, check->index, check->cells);
}

static int64_t index_in_mask(const struct sampling *sampling, const char *mask, int64_t at)
{
    const struct window_axis *columns = &sampling->window->axes[2];
    if (sampling->window->taps == 1)
        return sampling->spans[1][at / columns->output].first * columns->input +
               sampling->spans[2][at % columns->output].first;
    int32_t index;
    memcpy(&index, mask + at * sizeof(index), sizeof(index));
    return index;
}

static void route_gradients(const struct row *row)
{
    const struct max_pass *pass = row->context;
    const int64_t cells = pass->sampling.window->input_count;
    const float *gradients = row->in[0];
    float *plane = memset(row->out[0], 0, cells * sizeof(float));
    for (int64_t at = 0; at < row->length; at++) {
        const int64_t index = pass->has_mask ? index_in_mask(&pass->sampling, row->in[1], at)
                                             : ((const volatile int64_t *)row->in[1])[at];
        if (!check_index(pass->check, row, at, index))
            return;
        plane[index] += gradients[at];
    }
}

static void run_max_pool_backward(struct job *job)
{
    const struct max_pool_backward_arguments *a = job->arguments;
    struct max_pass pass = {.has_mask = is_mask(a->indices)};
    if (!find_spans(job, &pass.sampling))
        return;
    struct index_check check = INDEX_CHECK(pass.sampling.window->input_count);
    pass.check = &check;
    rows_run(job,
             &(struct rows){.count = view_count(a->self) / check.cells,
                            .compute = route_gradients,
                            .context = &pass,
                            .in = ROWS_OPERANDS({a->gradOutput, ACL_FLOAT},
                                                {a->indices, pass.has_mask ? ACL_INT8 : ACL_INT64}),
                            .out = ROWS_OPERANDS({a->gradInput, ACL_FLOAT})});
    report_index(job, &check);
}

job_function *plan_max_pool_backward(struct plan *plan, struct max_pool_backward_arguments *a)
{
    const struct ints sizes = plane_sizes(a->gradOutput, (int)a->rank);
    const struct pooling pooling = require_pooling(plan, a->self, a->gradOutput, MAX_WINDOW(a),
                                                   a->adaptive ? &sizes : NULL, true);
    require_indices(plan, a->indices, a->self, &pooling.window);
    require_shape(plan, a->gradInput, a->self);
    PLAN_KEEP(plan, pooling);
    return run_max_pool_backward;
}

struct unpool_pass {
    struct index_check *check;
    size_t size; /* of an element */
};

static void unpool_plane(const struct row *row)
{
    const struct unpool_pass *pass = row->context;
    const size_t size = pass->size;
    char *plane = memset(row->out[0], 0, pass->check->cells * size);
    for (int64_t at = 0; at < row->length; at++) {
        /* Read once, since a racing stream may change it. */
        const int64_t index = ((const volatile int64_t *)row->in[1])[at];
        if (!check_index(pass->check, row, at, index))
            return;
        memcpy(plane + index * size, (const char *)row->in[0] + at * size, size);
    }
}

static void run_unpool(struct job *job)
{
    const struct unpool_arguments *a = job->arguments;
    struct index_check check = INDEX_CHECK(((const struct window *)job->state)->output_count);
    const struct unpool_pass pass = {&check, dtype_size(a->self->dtype)};
    rows_run(job,
             &(struct rows){.count = view_count_axes(a->self, 0, a->self->rank - (int)a->rank),
                            .compute = unpool_plane,
                            .context = &pass,
                            .in = ROWS_OPERANDS({a->self, a->self->dtype}, {a->indices, ACL_INT64}),
                            .out = ROWS_OPERANDS({a->out, a->self->dtype})});
    report_index(job, &check);
}

job_function *plan_unpool(struct plan *plan, struct unpool_arguments *a)
{
    require_rank(plan, a->self, (int)a->rank + 1, (int)a->rank + 2);
    require_shape(plan, a->indices, a->self);
    require_ints_within(plan, a->stride, 1, ATTRIBUTE_MAX);
    const struct window window = require_resizing(plan, a->self, (int)a->rank, a->outputSize, 1);
    require_output_planes(plan, a->out, &window, *a->self);
    PLAN_KEEP(plan, window);
    return run_unpool;
}
