#include "tensor/window.h"

#include <string.h>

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
    if (!job->observer)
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
