#include "tensor/resample.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "tensor/rows.h"
#include "tensor/sums.h"

enum {
    DEPTH,
    HEIGHT,
    WIDTH
};

static bool is_real(const struct window *window, int axis)
{
    return axis >= WINDOW_MAX_RANK - window->rank;
}

bool sampling_init(struct job *job, struct sampling *sampling, const struct window *window,
                   span_finder *find, const void *context)
{
    sampling->window = window;
    for (int axis = 0; axis < WINDOW_MAX_RANK; axis++) {
        const int64_t outputs = window->axes[axis].output;
        struct span *spans = sampling->spans[axis] = job_allocate(job, outputs, sizeof(*spans));
        for (int64_t i = 0; i < outputs && !job->failed; i++)
            spans[i] =
                is_real(window, axis) ? find(context, axis, i) : (struct span){0, 1, 1, NULL};
    }
    return !job->failed;
}

void sampling_touch(struct job *job, const struct sampling *sampling, const struct view *input)
{
    if (!job->observer)
        return;
    const struct window *window = sampling->window;
    bool *marks[WINDOW_MAX_RANK];
    for (int i = 0; i < WINDOW_MAX_RANK; i++) {
        const struct window_axis *axis = &window->axes[i];
        if (!(marks[i] = job_allocate(job, axis->input, sizeof(bool))))
            return;
        memset(marks[i], 0, axis->input * sizeof(bool));
        for (const struct span *span = sampling->spans[i]; span < sampling->spans[i] + axis->output;
             span++) {
            for (int64_t j = 0; j < span->count; j++)
                marks[i][span->first + j * axis->dilation] = true;
        }
    }
    window_touch_marked(job, input, window->rank, marks + WINDOW_MAX_RANK - window->rank);
}

/* Weighted sums, one axis at a time. */

enum {
    LONG_SPAN = 128, /* more terms than this are not added one after another in float32 */
    BAND = 256,
};

/* One axis of an array of [outer, inputs or outputs, inner]. */
struct axis_pass {
    const struct span *spans;
    int64_t outer, inputs, outputs, inner;
};

static inline float weight_at(const struct span *span, int64_t j)
{
    return span->weights ? span->weights[j] : 1;
}

static void sum_cells(const struct axis_pass *pass, float *out, const float *in)
{
    for (int64_t i = 0; i < pass->outputs; i++) {
        const struct span *span = &pass->spans[i];
        const float *cells = in + span->first, *weights = span->weights;
        float sum = 0;
        if (weights && span->count == 2) {
            sum = weights[0] * cells[0] + weights[1] * cells[1];
        } else if (span->count > LONG_SPAN) {
            sum = (float)(weights ? floats_comoment(cells, 0, weights, 0, span->count)
                                  : floats_sum(cells, span->count));
        } else {
            for (int64_t j = 0; j < span->count; j++)
                sum += weights ? weights[j] * cells[j] : cells[j];
        }
        out[i] = sum * span->scale;
    }
}

static void spread_cells(const struct axis_pass *pass, float *out, const float *in)
{
    for (int64_t i = 0; i < pass->outputs; i++) {
        const struct span *span = &pass->spans[i];
        const float value = in[i] * span->scale;
        for (int64_t j = 0; j < span->count; j++)
            out[span->first + j] += weight_at(span, j) * value;
    }
}

SIMD_FUNCTION(sum_many_rows, (const struct span *span, float *out, const float *in, int64_t inner),
              (span, out, in, inner))
{
    for (int64_t left = 0; left < inner; left += BAND) {
        const int64_t width = min64(BAND, inner - left);
        double sums[BAND] = {0};
        for (int64_t j = 0; j < span->count; j++) {
            const float weight = weight_at(span, j), *from = in + (span->first + j) * inner + left;
            SIMD_LOOP
            for (int64_t x = 0; x < width; x++)
                sums[x] += weight * from[x];
        }
        for (int64_t x = 0; x < width; x++)
            out[left + x] = (float)(sums[x] * span->scale);
    }
}

/* Both directions, where a cell is a whole row. `out` starts as zeros. */
SIMD_FUNCTION(add_rows, (const struct axis_pass *pass, float *out, const float *in, bool back),
              (pass, out, in, back))
{
    const int64_t inner = pass->inner;
    for (int64_t i = 0; i < pass->outputs; i++) {
        const struct span *span = &pass->spans[i];
        if (!back && span->count > LONG_SPAN) {
            sum_many_rows(span, out + i * inner, in, inner);
            continue;
        }
        for (int64_t j = 0; j < span->count; j++) {
            const float weight = weight_at(span, j) * span->scale;
            const float *from = in + (back ? i : span->first + j) * inner;
            float *to = out + (back ? span->first + j : i) * inner;
            SIMD_LOOP
            for (int64_t x = 0; x < inner; x++)
                to[x] += weight * from[x];
        }
    }
}

static void run_pass(const struct axis_pass *pass, float *out, const float *in, bool back)
{
    const int64_t in_size = (back ? pass->outputs : pass->inputs) * pass->inner;
    const int64_t out_size = (back ? pass->inputs : pass->outputs) * pass->inner;
    if (back || pass->inner != 1)
        memset(out, 0, pass->outer * out_size * sizeof(float));
    for (int64_t i = 0; i < pass->outer; i++, in += in_size, out += out_size) {
        if (pass->inner == 1)
            (back ? spread_cells : sum_cells)(pass, out, in);
        else
            add_rows(pass, out, in, back);
    }
}

struct passes {
    struct axis_pass each[WINDOW_MAX_RANK];
    int count;
    int64_t largest; /* of the arrays between them */
    bool back;
};

static void resample_plane(const struct row *row)
{
    const struct passes *passes = row->context;
    const float *in = row->in[0];
    for (int i = 0; i < passes->count; i++) {
        float *out =
            i + 1 < passes->count ? (float *)row->scratch + i * passes->largest : row->out[0];
        run_pass(&passes->each[passes->back ? passes->count - 1 - i : i], out, in, passes->back);
        in = out;
    }
}

/*
 * Axes that shrink go first, so nothing in between is larger than both ends. The last axis, which
 * is the slow one, is taken when there are fewest rows.
 */
static struct passes order_passes(const struct sampling *sampling, bool back)
{
    static const int order[] = {DEPTH, HEIGHT, WIDTH, WIDTH, HEIGHT, DEPTH};
    const struct window *window = sampling->window;
    struct view shape =
        SHAPE(window->axes[DEPTH].input, window->axes[HEIGHT].input, window->axes[WIDTH].input);
    struct passes passes = {.back = back};
    for (int turn = 0; turn < 2 * WINDOW_MAX_RANK; turn++) {
        const int i = order[turn];
        const struct window_axis *axis = &window->axes[i];
        if (!is_real(window, i) || (axis->output > axis->input) != (turn >= WINDOW_MAX_RANK))
            continue;
        if (passes.count)
            passes.largest = max64(passes.largest, view_count(&shape));
        passes.each[passes.count++] =
            (struct axis_pass){sampling->spans[i], view_count_axes(&shape, 0, i), axis->input,
                               axis->output, view_count_axes(&shape, i + 1, shape.rank)};
        shape.dims[i] = axis->output;
    }
    return passes;
}

static void run_passes(struct job *job, const struct sampling *sampling, const struct view *out,
                       const struct view *in, bool back)
{
    const struct passes passes = order_passes(sampling, back);
    rows_run(job,
             &(struct rows){.count = view_count(back ? out : in) / sampling->window->input_count,
                            .compute = resample_plane,
                            .context = &passes,
                            .scratch_size = (passes.count - 1) * passes.largest * sizeof(float),
                            .in = ROWS_OPERANDS({in, ACL_FLOAT}),
                            .out = ROWS_OPERANDS({out, ACL_FLOAT})});
}

void resample(struct job *job, const struct sampling *sampling, const struct view *out,
              const struct view *in)
{
    run_passes(job, sampling, out, in, false);
}

void resample_back(struct job *job, const struct sampling *sampling, const struct view *out,
                   const struct view *in)
{
    run_passes(job, sampling, out, in, true);
}

/* Picking cells. */

struct picking {
    const struct sampling *sampling;
    size_t size; /* of an element */
};

/* Inlined once for each size, which turns memcpy into a move. */
static inline __attribute__((always_inline)) void
pick_sized(char *to, const char *from, const struct span *spans, int64_t count, size_t size)
{
#pragma GCC unroll 4
    for (int64_t x = 0; x < count; x++)
        memcpy(to + x * size, from + spans[x].first * size, size);
}

static void pick_plane(const struct row *row)
{
    const struct picking *picking = row->context;
    const struct window_axis *axes = picking->sampling->window->axes;
    struct span *const *spans = picking->sampling->spans;
    const int64_t width = axes[WIDTH].output;
    const size_t size = picking->size;
    const char *previous = NULL;
    char *to = row->out[0];
    for (int64_t z = 0; z < axes[DEPTH].output; z++) {
        for (int64_t y = 0; y < axes[HEIGHT].output; y++, to += width * size) {
            const int64_t source =
                spans[DEPTH][z].first * axes[HEIGHT].input + spans[HEIGHT][y].first;
            const char *from = (const char *)row->in[0] + source * axes[WIDTH].input * size;
            switch (from == previous ? 0 : size) {
            case 0: memcpy(to, to - width * size, width * size); break;
            case 1: pick_sized(to, from, spans[WIDTH], width, 1); break;
            case 2: pick_sized(to, from, spans[WIDTH], width, 2); break;
            case 4: pick_sized(to, from, spans[WIDTH], width, 4); break;
            default: pick_sized(to, from, spans[WIDTH], width, 8); break;
            }
            previous = from;
        }
    }
}

void resample_first(struct job *job, const struct sampling *sampling, const struct view *out,
                    const struct view *in)
{
    rows_run(job, &(struct rows){.count = view_count(in) / sampling->window->input_count,
                                 .compute = pick_plane,
                                 .context = &(struct picking){sampling, dtype_size(in->dtype)},
                                 .in = ROWS_OPERANDS({in, in->dtype}),
                                 .out = ROWS_OPERANDS({out, in->dtype})});
}

/* Maxima: first down the columns of a box, which vectorises, and then across them. */

SIMD_FUNCTION(keep_larger,
              (float *best, int32_t *where, const float *cells, int32_t first_index, int32_t count,
               bool is_first),
              (best, where, cells, first_index, count, is_first))
{
    const int32_t always = is_first;
    SIMD_LOOP
    for (int32_t x = 0; x < count; x++) {
        const float cell = cells[x], held = best[x];
        const int32_t held_index = where[x], wins = always | (cell > held) | (cell != cell);
        best[x] = wins ? cell : held;
        where[x] = wins ? first_index + x : held_index;
    }
}

/* A number that orders cells as plane_maxima does, so that they are compared without branches. */
static inline int64_t rank_cell(float value, int32_t index)
{
    const int32_t bits = (int32_t)float_bits(value), magnitude = bits & INT32_MAX;
    const int64_t order = bits < 0 ? -magnitude : magnitude;
    return isnan(value) ? INT64_MAX - INT32_MAX + index : order * (INT64_C(1) << 32) - index;
}

void plane_maxima(const struct sampling *sampling, const float *plane, float *maxima,
                  int32_t *indices, void *scratch)
{
    const struct window_axis *axes = sampling->window->axes;
    const int64_t width = axes[WIDTH].input, step = axes[WIDTH].dilation;
    float *best = scratch;
    int32_t *where = (int32_t *)scratch + width;
    for (int64_t row = 0; row < axes[DEPTH].output * axes[HEIGHT].output; row++) {
        const struct span *deep = &sampling->spans[DEPTH][row / axes[HEIGHT].output];
        const struct span *high = &sampling->spans[HEIGHT][row % axes[HEIGHT].output];
        for (int64_t z = 0; z < deep->count; z++) {
            for (int64_t y = 0; y < high->count; y++) {
                const int64_t start =
                    ((deep->first + z * axes[DEPTH].dilation) * axes[HEIGHT].input + high->first +
                     y * axes[HEIGHT].dilation) *
                    width;
                keep_larger(best, where, plane + start, (int32_t)start, (int32_t)width, !z && !y);
            }
        }
        for (int64_t x = 0; x < axes[WIDTH].output; x++) {
            const struct span *wide = &sampling->spans[WIDTH][x];
            const int64_t count = deep->count && high->count ? wide->count : 0;
            int64_t top = INT64_MIN;
            int32_t index = 0;
            for (int64_t j = 0, at = wide->first; j < count; j++, at += step) {
                const int64_t rank = rank_cell(best[at], where[at]);
                index = rank > top ? where[at] : index;
                top = max64(top, rank);
            }
            *maxima++ = count ? plane[index] : -INFINITY;
            *indices++ = index;
        }
    }
}
