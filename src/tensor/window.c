#include "tensor/window.h"

#include <inttypes.h>
#include <string.h>

static void check_array(struct plan *plan, struct ints ints, int rank, int64_t least, bool sides)
{
    REQUIRE(plan, ints.count <= 1 || ints.count == rank || (sides && ints.count == 2L * rank),
            "%s has %" PRId64 " values for %d spatial dimensions", ints.name, ints.count, rank);
    plan_ints_within(plan, ints, least, ATTRIBUTE_MAX);
}

static int64_t value_for(struct ints ints, int index, int64_t otherwise)
{
    return ints.count ? ints.values[index % ints.count] : otherwise;
}

static int64_t output_size(const struct window_axis *axis, const struct window_arguments *arguments)
{
    const int64_t reach = axis->dilation * (axis->kernel - 1) + 1;
    const int64_t padding = axis->before + axis->after;
    if (arguments->transposed)
        return (axis->input - 1) * axis->stride - padding + reach;
    const int64_t room = axis->input + padding - reach;
    if (!arguments->round_up)
        return room < 0 ? 0 : room / axis->stride + 1;
    if (room <= -axis->stride)
        return 0;
    const int64_t last = divide_up(room, axis->stride);
    return last * axis->stride >= axis->input + axis->before ? last : last + 1;
}

struct window window_plan(struct plan *plan, const struct view *input,
                          const struct window_arguments *arguments)
{
    const int rank = arguments->rank;
    struct window window = {.rank = rank,
                            .transposed = arguments->transposed,
                            .input_count = 1,
                            .output_count = 1,
                            .taps = 1};
    REQUIRE(plan, input->format != ACL_FORMAT_NHWC && input->format != ACL_FORMAT_NDHWC,
            "%s has its channels last, but this operator needs them first", input->name);
    REQUIRE(plan, arguments->kernel.count, "%s is empty", arguments->kernel.name);
    check_array(plan, arguments->kernel, rank, 1, false);
    check_array(plan, arguments->stride, rank, 1, false);
    check_array(plan, arguments->dilation, rank, 1, false);
    check_array(plan, arguments->padding, rank, 0, true);
    check_array(plan, arguments->output_padding, rank, 0, false);
    for (int i = 0; i < rank && plan_ok(plan); i++) {
        struct window_axis *axis = &window.axes[i];
        *axis = (struct window_axis){.input = view_dim(input, i - rank),
                                     .kernel = value_for(arguments->kernel, i, 1),
                                     .stride = value_for(arguments->stride, i, 1),
                                     .dilation = value_for(arguments->dilation, i, 1),
                                     .before = value_for(arguments->padding, i, 0),
                                     .after = value_for(arguments->padding, i + rank, 0)};
        if (!REQUIRE(plan, axis->input && axis->input <= ATTRIBUTE_MAX,
                     "%s has a spatial dimension of size %" PRId64, input->name, axis->input))
            break;
        axis->output = output_size(axis, arguments) + value_for(arguments->output_padding, i, 0);
        REQUIRE(plan, axis->output > 0,
                "the window does not fit spatial dimension %d of %s, which has size %" PRId64, i,
                input->name, axis->input);
        window.input_count *= axis->input;
        REQUIRE(plan,
                !__builtin_mul_overflow(window.output_count, axis->output, &window.output_count) &&
                    !__builtin_mul_overflow(window.taps, axis->kernel, &window.taps) &&
                    window.taps <= ATTRIBUTE_MAX,
                "the window is too large");
    }
    return window;
}

struct view window_output_shape(const struct window *window, struct view leading)
{
    for (int i = 0; i < window->rank; i++)
        shape_append(&leading, window->axes[i].output);
    return leading;
}

/* Which input cell a kernel cell sees from an output cell, along one axis; or -1. */
static inline int64_t source(const struct window_axis *axis, bool transposed, int64_t output,
                             int64_t cell)
{
    const int64_t shift = cell * axis->dilation - axis->before;
    int64_t input = output * axis->stride + shift;
    if (transposed)
        input = (output - shift) % axis->stride ? -1 : (output - shift) / axis->stride;
    return input >= 0 && input < axis->input ? input : -1;
}

/* The input row that a row of the kernel sees from a row of the output, or NULL. */
static const float *source_row(const struct window *window, const float *plane, int64_t output_row,
                               int64_t kernel_row)
{
    int64_t pitch = window->axes[window->rank - 1].input;
    for (int i = window->rank - 2; i >= 0; i--) {
        const struct window_axis *axis = &window->axes[i];
        const int64_t at =
            source(axis, window->transposed, output_row % axis->output, kernel_row % axis->kernel);
        if (at < 0)
            return NULL;
        plane += at * pitch;
        pitch *= axis->input;
        output_row /= axis->output;
        kernel_row /= axis->kernel;
    }
    return plane;
}

void window_gather(const struct window *window, const float *plane, int64_t tap, int64_t first,
                   int64_t count, float padding, float *out)
{
    const struct window_axis last = window->axes[window->rank - 1];
    const int64_t kernel_row = tap / last.kernel, cell = tap % last.kernel;
    int64_t output_row = first / last.output;
    for (int64_t x = first % last.output; count; x = 0, output_row++) {
        const float *row = source_row(window, plane, output_row, kernel_row);
        for (; x < last.output && count; x++, count--) {
            const int64_t at = row ? source(&last, window->transposed, x, cell) : -1;
            *out++ = at < 0 ? padding : row[at];
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): one level for each axis. */
void window_touch_marked(struct job *job, const struct view *input, int rank, bool *const marks[])
{
    if (!rank) {
        job_touch(job, input, TOUCH_READ);
        return;
    }
    const int axis = input->rank - rank;
    for (int64_t start = 0, end = 0; start < input->dims[axis]; start = ++end) {
        while (end < input->dims[axis] && marks[0][end])
            end++;
        const struct view part = view_narrow(*input, axis, start, end - start);
        if (end > start)
            window_touch_marked(job, &part, rank - 1, marks + 1);
    }
}

void window_touch(struct job *job, const struct window *window, const struct view *input)
{
    if (!job->observed)
        return;
    bool *marks[WINDOW_MAX_RANK] = {0};
    for (int i = 0; i < window->rank; i++) {
        const struct window_axis *axis = &window->axes[i];
        if (!(marks[i] = job_allocate(job, axis->input, sizeof(bool))))
            return;
        memset(marks[i], 0, axis->input * sizeof(bool));
        for (int64_t output = 0; output < axis->output; output++) {
            for (int64_t cell = 0; cell < axis->kernel; cell++) {
                const int64_t at = source(axis, window->transposed, output, cell);
                if (at >= 0)
                    marks[i][at] = true;
            }
        }
    }
    window_touch_marked(job, input, window->rank, marks);
}
