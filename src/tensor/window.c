#include "tensor/window.h"

#include <string.h>

#include "base/simd.h"

/* So that they are compiled for the caller's instruction set. */
#define INLINE static inline __attribute__((always_inline))

enum {
    DEPTH,
    HEIGHT,
    WIDTH
};

struct view window_output_shape(const struct window *window, struct view leading)
{
    for (int i = WINDOW_MAX_RANK - window->rank; i < WINDOW_MAX_RANK; i++)
        shape_append(&leading, window->axes[i].output);
    return leading;
}

static bool keeps_step(const struct window_axis *axis)
{
    return axis->stride == 1 && axis->input == axis->output;
}

bool window_is_pointwise(const struct window *window)
{
    for (int i = 0; i < WINDOW_MAX_RANK; i++) {
        if (!keeps_step(&window->axes[i]) || window->axes[i].before)
            return false;
    }
    return window->taps == 1;
}

static struct tap find_tap(const struct window *window, int64_t index)
{
    struct tap tap = {.window = window};
    int64_t pitch = 1;
    for (int i = WIDTH; i >= DEPTH; i--) {
        const struct window_axis *axis = &window->axes[i];
        const int64_t shift = index % axis->kernel * axis->dilation - axis->before;
        tap.low[i] = divide_up(max64(0, -shift), axis->stride);
        tap.high[i] = min64(axis->output, divide_up(max64(0, axis->input - shift), axis->stride));
        if (tap.low[i] >= tap.high[i])
            return (struct tap){.window = window};
        tap.first_cell += (tap.low[i] * axis->stride + shift) * pitch;
        pitch *= axis->input;
        index /= axis->kernel;
    }
    return tap;
}

const struct tap *window_taps(struct job *job, const struct window *window)
{
    struct tap *taps = job_allocate(job, window->taps, sizeof(*taps));
    for (int64_t i = 0; taps && i < window->taps; i++)
        taps[i] = find_tap(window, i);
    return taps;
}

/* Moves a run of cells, `stride` apart, to an array; or adds the array to them. */
INLINE void move_run(float *cells, int64_t stride, float *values, int64_t count, bool adds)
{
    if (adds) {
        SIMD_LOOP
        for (int64_t i = 0; i < count; i++)
            cells[i * stride] += values[i];
    } else {
        SIMD_LOOP
        for (int64_t i = 0; i < count; i++)
            values[i] = cells[i * stride];
    }
}

/* Zeroes the values of the positions whose column is in [low, high). */
INLINE void zero_columns(float *values, int64_t first, int64_t count, int64_t width, int64_t low,
                         int64_t high)
{
    const int64_t skipped = first < width ? first : first % width;
    for (int64_t x = low; x < high; x++) {
        for (int64_t i = x - skipped + (x < skipped ? width : 0); i < count; i += width)
            values[i] = 0;
    }
}

/*
 * If rows of positions and of cells keep step, the tap sees the plane shifted, which is one long
 * run; only the ends of its rows, which have wrapped around, must be cleared.
 */
INLINE void move_shifted(const struct tap *tap, float *plane, int64_t first, int64_t count,
                         float *values, bool adds)
{
    const int64_t width = tap->window->axes[WIDTH].output;
    const int64_t start = tap->low[HEIGHT] * width + tap->low[WIDTH];
    const int64_t stop = (tap->high[HEIGHT] - 1) * width + tap->high[WIDTH];
    const int64_t begin = clamp64(start - first, 0, count),
                  end = clamp64(stop - first, begin, count);
    float *cells = plane + (begin < end ? tap->first_cell + first + begin - start : 0);
    if (!adds) {
        if (begin)
            memset(values, 0, begin * sizeof(float));
        memcpy(values + begin, cells, (end - begin) * sizeof(float));
        if (end < count)
            memset(values + end, 0, (count - end) * sizeof(float));
    }
    zero_columns(values, first, count, width, 0, tap->low[WIDTH]);
    zero_columns(values, first, count, width, tap->high[WIDTH], width);
    if (adds)
        move_run(cells, 1, values + begin, end - begin, true);
}

INLINE void move_rows(const struct tap *tap, float *plane, int64_t first, int64_t count,
                      float *values, bool adds)
{
    const struct window_axis *axes = tap->window->axes;
    const int64_t width = axes[WIDTH].output, stride = axes[WIDTH].stride;
    const int64_t first_row = first / width;
    int64_t z = first_row / axes[HEIGHT].output, y = first_row % axes[HEIGHT].output;
    if (!adds)
        memset(values, 0, count * sizeof(float));
    /* `at` is where the row starts in `values`. */
    for (int64_t at = first_row * width - first; at < count; at += width) {
        const int64_t low = max64(tap->low[WIDTH], -at), high = min64(tap->high[WIDTH], count - at);
        if (z >= tap->low[DEPTH] && z < tap->high[DEPTH] && y >= tap->low[HEIGHT] &&
            y < tap->high[HEIGHT] && low < high) {
            const int64_t row = (z - tap->low[DEPTH]) * axes[DEPTH].stride * axes[HEIGHT].input +
                                (y - tap->low[HEIGHT]) * axes[HEIGHT].stride;
            float *cells = plane + tap->first_cell + row * axes[WIDTH].input +
                           (low - tap->low[WIDTH]) * stride;
            /* With a constant stride the loop is vectorised. */
            switch (stride) {
            case 1: move_run(cells, 1, values + (at + low), high - low, adds); break;
            case 2: move_run(cells, 2, values + (at + low), high - low, adds); break;
            default: move_run(cells, stride, values + (at + low), high - low, adds); break;
            }
        }
        if (++y == axes[HEIGHT].output) {
            y = 0;
            z++;
        }
    }
}

SIMD_FUNCTION(move,
              (const struct tap *tap, float *plane, int64_t first, int64_t count, float *values,
               bool adds),
              (tap, plane, first, count, values, adds))
{
    const struct window_axis *axes = tap->window->axes;
    if (keeps_step(&axes[WIDTH]) && axes[HEIGHT].stride == 1 && axes[DEPTH].output == 1 &&
        2 * (tap->high[WIDTH] - tap->low[WIDTH]) > axes[WIDTH].output)
        move_shifted(tap, plane, first, count, values, adds);
    else
        move_rows(tap, plane, first, count, values, adds);
}

void tap_gather(const struct tap *tap, const float *plane, int64_t first, int64_t count, float *out)
{
    move(tap, (float *)plane, first, count, out, false);
}

void tap_scatter(const struct tap *tap, float *plane, int64_t first, int64_t count, float *values)
{
    move(tap, plane, first, count, values, true);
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
        const struct window_axis *axis = &window->axes[WINDOW_MAX_RANK - window->rank + i];
        if (!(marks[i] = job_allocate(job, axis->input, sizeof(bool))))
            return;
        memset(marks[i], 0, axis->input * sizeof(bool));
        for (int64_t output = 0; output < axis->output; output++) {
            for (int64_t cell = 0; cell < axis->kernel; cell++) {
                const int64_t at = output * axis->stride + cell * axis->dilation - axis->before;
                if (at >= 0 && at < axis->input)
                    marks[i][at] = true;
            }
        }
    }
    window_touch_marked(job, input, window->rank, marks);
}
