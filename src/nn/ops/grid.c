/* Sampling images at the points of a grid, whose coordinates run from -1 to 1, last axis first. */
#include "operators/grid.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "nn/base/layer_rules.h"
#include "nn/ops/cubic.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/rows.h"

enum interpolation {
    LINEAR,
    NEAREST,
    CUBIC
};

enum padding {
    ZEROS,
    BORDER,
    REFLECTION
};

enum {
    MAX_RANK = 3,
    MAX_CELLS = 16, /* around one point */
    POINTS = 64,    /* that are located together, and then serve every channel */
    CHANNELS = 8,   /* that one worker takes at a time */
};

/* A coordinate in cells, and its derivative by the grid's coordinate. */
struct coordinate {
    float value, slope;
};

static struct coordinate pad(const struct grid_sampler_arguments *a, struct coordinate x,
                             int64_t size)
{
    const float last = (float)(size - 1);
    if (a->paddingMode == REFLECTION) {
        const float edge = a->alignCorners ? 0 : -0.5F, span = last - 2 * edge;
        const float phase = span > 0 ? fmodf(fabsf(x.value - edge), 2 * span) : 0;
        x.slope *= (x.value < edge) == (phase < span) ? -1 : 1;
        x.value = edge + (phase < span ? phase : 2 * span - phase);
    }
    if (a->paddingMode != ZEROS && !(x.value > 0 && x.value < last))
        return (struct coordinate){x.value > 0 ? last : 0, 0};
    return x;
}

/* The cells of the image that a point draws on. */
struct stencil {
    int count;
    struct cell {
        int64_t index;
        float weight, slopes[MAX_RANK]; /* the derivatives of the weight */
    } cells[MAX_CELLS];
};

/* The same along one axis. */
struct neighbours {
    int count;
    struct neighbour {
        int64_t index;
        float weight, slope;
    } each[4];
};

static void add_neighbour(struct neighbours *found, float place, int64_t size, float weight,
                          float slope)
{
    if (place >= 0 && (double)place < (double)size)
        found->each[found->count++] = (struct neighbour){(int64_t)place, weight, slope};
}

static void find_neighbours(const struct grid_sampler_arguments *a, float position, int64_t size,
                            struct neighbours *found)
{
    const float half = (float)(size - a->alignCorners) / 2;
    struct coordinate x = {(position + 1) * half - (a->alignCorners ? 0 : 0.5F), half};
    if (a->interpolationMode != CUBIC)
        x = pad(a, x, size);
    const float below = floorf(x.value), fraction = x.value - below;
    found->count = 0;
    if (a->interpolationMode == NEAREST) {
        add_neighbour(found, nearbyintf(x.value), size, 1, 0);
    } else if (a->interpolationMode == LINEAR) {
        add_neighbour(found, below, size, 1 - fraction, -x.slope);
        add_neighbour(found, below + 1, size, fraction, x.slope);
    } else {
        for (int j = -1; j <= 2; j++) {
            const float distance = fabsf((float)j - fraction);
            add_neighbour(found, pad(a, (struct coordinate){below + (float)j, 0}, size).value, size,
                          cubic_weight(distance, CUBIC_SHARP),
                          cubic_slope(distance, CUBIC_SHARP) * (j > 0 ? -x.slope : x.slope));
        }
    }
}

static void find_stencil(const struct grid_sampler_arguments *a, const float *point,
                         struct stencil *stencil)
{
    struct neighbours along[MAX_RANK];
    along[2].count = 1;
    along[2].each[0] = (struct neighbour){0, 1, 0};
    for (int i = 0; i < (a->rank == 2 ? 2 : MAX_RANK); i++)
        find_neighbours(a, point[i], view_dim(a->input, -1 - i), &along[i]);
    const int64_t width = view_dim(a->input, -1), height = view_dim(a->input, -2);
    stencil->count = 0;
    for (const struct neighbour *z = along[2].each; z < along[2].each + along[2].count; z++) {
        for (const struct neighbour *y = along[1].each; y < along[1].each + along[1].count; y++) {
            for (const struct neighbour *x = along[0].each; x < along[0].each + along[0].count; x++)
                stencil->cells[stencil->count++] = (struct cell){
                    (z->index * height + y->index) * width + x->index,
                    x->weight * y->weight * z->weight,
                    {x->slope * y->weight * z->weight, x->weight * y->slope * z->weight,
                     x->weight * y->weight * z->slope}};
        }
    }
}

struct sampler {
    const struct grid_sampler_arguments *arguments;
    int64_t channels, cells, points; /* of one image */
    const float *grid, *input, *gradients;
    struct view out;
};

/* Returns how many points there are, from the `first` of an image. */
static int64_t find_stencils(const struct sampler *sampler, int64_t image, int64_t first,
                             struct stencil *stencils)
{
    const struct grid_sampler_arguments *a = sampler->arguments;
    const int64_t count = min64(POINTS, sampler->points - first);
    for (int64_t i = 0; i < count; i++)
        find_stencil(a, sampler->grid + (image * sampler->points + first + i) * a->rank,
                     &stencils[i]);
    return count;
}

/* Several channels go together, so that the stencil is read once and no sum waits for another. */
static void sample_point(float out[CHANNELS][POINTS], int64_t point,
                         const float *const planes[CHANNELS], const struct stencil *stencil)
{
    float sums[CHANNELS] = {0};
    for (const struct cell *cell = stencil->cells; cell < stencil->cells + stencil->count; cell++) {
#pragma GCC unroll 8
        for (int c = 0; c < CHANNELS; c++)
            sums[c] += cell->weight * planes[c][cell->index];
    }
#pragma GCC unroll 8
    for (int c = 0; c < CHANNELS; c++)
        out[c][point] = sums[c];
}

/* Here an item is a run of points. */
static void sample_points(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct sampler *sampler = context;
    const int64_t runs = divide_up(sampler->points, POINTS);
    const struct stencil *stencils = scratch;
    for (int64_t item = begin; item < end; item++) {
        const int64_t image = item / runs, first = item % runs * POINTS;
        const int64_t count = find_stencils(sampler, image, first, scratch);
        const int64_t end_plane = (image + 1) * sampler->channels;
        for (int64_t plane = image * sampler->channels; plane < end_plane; plane += CHANNELS) {
            const float *planes[CHANNELS];
            float sums[CHANNELS][POINTS];
            for (int c = 0; c < CHANNELS; c++)
                planes[c] = sampler->input + min64(plane + c, end_plane - 1) * sampler->cells;
            for (int64_t i = 0; i < count; i++)
                sample_point(sums, i, planes, &stencils[i]);
            for (int c = 0; c < min64(CHANNELS, end_plane - plane); c++)
                elements_write(&sampler->out, (plane + c) * sampler->points + first, count,
                               ACL_FLOAT, sums[c]);
        }
    }
}

static void differentiate_points(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct sampler *sampler = context;
    const int64_t runs = divide_up(sampler->points, POINTS), rank = sampler->arguments->rank;
    const struct stencil *stencils = scratch;
    for (int64_t item = begin; item < end; item++) {
        const int64_t image = item / runs, first = item % runs * POINTS;
        const int64_t count = find_stencils(sampler, image, first, scratch);
        float sums[POINTS][MAX_RANK] = {0};
        for (int64_t plane = image * sampler->channels; plane < (image + 1) * sampler->channels;
             plane++) {
            const float *cells = sampler->input + plane * sampler->cells;
            for (int64_t i = 0; i < count; i++) {
                const float gradient = sampler->gradients[plane * sampler->points + first + i];
                for (int j = 0; j < stencils[i].count; j++) {
                    const struct cell *cell = &stencils[i].cells[j];
                    for (int axis = 0; axis < MAX_RANK; axis++)
                        sums[i][axis] += cell->slopes[axis] * (gradient * cells[cell->index]);
                }
            }
        }
        for (int64_t i = 0; i < count; i++)
            elements_write(&sampler->out, (image * sampler->points + first + i) * rank, rank,
                           ACL_FLOAT, sums[i]);
    }
}

/* Here an item is a run of channels, so that no two workers add to one plane. */
static void spread_gradients(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct sampler *sampler = context;
    const int64_t runs = divide_up(sampler->channels, CHANNELS);
    struct stencil *stencils = scratch;
    float *planes = (float *)(stencils + POINTS);
    for (int64_t item = begin; item < end; item++) {
        const int64_t image = item / runs,
                      first_plane = image * sampler->channels + item % runs * CHANNELS;
        const int64_t channels = min64(CHANNELS, sampler->channels - item % runs * CHANNELS);
        memset(planes, 0, channels * sampler->cells * sizeof(float));
        for (int64_t first = 0; first < sampler->points; first += POINTS) {
            const int64_t count = find_stencils(sampler, image, first, stencils);
            for (int64_t channel = 0; channel < channels; channel++) {
                const float *gradients =
                    sampler->gradients + (first_plane + channel) * sampler->points + first;
                float *cells = planes + channel * sampler->cells;
                for (int64_t i = 0; i < count; i++) {
                    for (int j = 0; j < stencils[i].count; j++)
                        cells[stencils[i].cells[j].index] +=
                            stencils[i].cells[j].weight * gradients[i];
                }
            }
        }
        elements_write(&sampler->out, first_plane * sampler->cells, channels * sampler->cells,
                       ACL_FLOAT, planes);
    }
}

static void run_grid_sampler(struct job *job)
{
    const struct grid_sampler_arguments *a = job->arguments;
    const int64_t images = a->input->dims[0];
    struct sampler sampler = {.arguments = a,
                              .channels = a->input->dims[1],
                              .cells = view_count_axes(a->input, 2, a->input->rank),
                              .points = view_count_axes(a->grid, 1, a->grid->rank - 1),
                              .grid = copy_to_array(job, *a->grid, ACL_FLOAT),
                              .input = copy_to_array(job, *a->input, ACL_FLOAT),
                              .gradients = copy_to_array(job, *a->gradOutput, ACL_FLOAT)};
    const size_t stencils_size = POINTS * sizeof(struct stencil);
    const bool backward = view_present(a->gradOutput);
    job_touch(job, a->gridGrad, TOUCH_WRITE);
    job_touch(job, a->inputGrad, TOUCH_WRITE);
    if (!backward || view_present(a->gridGrad)) {
        sampler.out = view_compact(backward ? *a->gridGrad : *a->out);
        job_spread(job, images * divide_up(sampler.points, POINTS),
                   POINTS * (sampler.channels + MAX_CELLS), stencils_size,
                   backward ? differentiate_points : sample_points, &sampler);
    }
    if (view_present(a->inputGrad)) {
        sampler.out = view_compact(*a->inputGrad);
        job_spread(job, images * divide_up(sampler.channels, CHANNELS),
                   sampler.points * MAX_CELLS + sampler.cells,
                   stencils_size +
                       min64(CHANNELS, sampler.channels) * sampler.cells * sizeof(float),
                   spread_gradients, &sampler);
    }
}

job_function *plan_grid_sampler(struct plan *plan, struct grid_sampler_arguments *a)
{
    const int rank = (int)a->rank, last_mode = rank == 2 ? CUBIC : NEAREST;
    const bool backward = view_present(a->gradOutput);
    REQUIRE(plan, a->interpolationMode >= LINEAR && a->interpolationMode <= last_mode,
            "interpolationMode is %" PRId64 ", but must be 0 to %d", a->interpolationMode,
            last_mode);
    REQUIRE(plan, a->paddingMode >= ZEROS && a->paddingMode <= REFLECTION,
            "paddingMode is %" PRId64 ", but must be 0 to %d", a->paddingMode, REFLECTION);
    require_rank(plan, a->input, rank + 2, rank + 2);
    if (!require_rank(plan, a->grid, rank + 2, rank + 2))
        return NULL;
    REQUIRE(plan, view_count_axes(a->input, 2, rank + 2),
            "input has a spatial dimension of size 0");
    struct view shape = *a->grid;
    shape.dims[0] = a->input->dims[0];
    shape.dims[rank + 1] = rank;
    require_shape(plan, a->grid, &shape);
    shape.dims[rank + 1] = a->input->dims[1];
    shape = view_move(shape, rank + 1, 1);
    require_shape(plan, backward ? a->gradOutput : a->out, &shape);
    if (backward)
        require_masked(plan, a->outputMask, &a->inputGrad, &a->gridGrad, NULL);
    require_shape(plan, a->inputGrad, a->input);
    require_shape(plan, a->gridGrad, a->grid);
    return run_grid_sampler;
}

/* The coordinate of a cell's centre. */
static float centre(int64_t cell, int64_t size, bool align_corners)
{
    return size > 1 ? (float)(2 * cell + 1 - size) / (float)(size - align_corners) : 0;
}

/* A row of the engine is a row of the grid. */
static void transform_row(const struct row *row)
{
    const struct affine_grid_arguments *a = row->context;
    const int64_t rank = view_dim(a->out, -1), width = view_dim(a->out, -2);
    const int64_t height = view_dim(a->out, -3), depth = rank == 3 ? a->out->dims[1] : 1;
    const float y = centre(row->index % height, height, a->alignCorners);
    const float z = centre(row->index / height % depth, depth, a->alignCorners);
    for (int64_t axis = 0; axis < rank; axis++) {
        const float *theta = (const float *)row->in[0] + axis * (rank + 1);
        const float rest = theta[1] * y + (rank == 3 ? theta[2] * z : 0) + theta[rank];
        for (int64_t x = 0; x < width; x++)
            ((float *)row->out[0])[x * rank + axis] =
                theta[0] * centre(x, width, a->alignCorners) + rest;
    }
}

static void run_affine_grid(struct job *job)
{
    const struct affine_grid_arguments *a = job->arguments;
    const int64_t rows = view_count_axes(a->out, 1, a->out->rank - 2);
    const struct view theta = view_insert(*a->theta, 1, rows);
    rows_run(job, &(struct rows){.count = theta.dims[0] * rows,
                                 .compute = transform_row,
                                 .context = a,
                                 .in = ROWS_OPERANDS({&theta, ACL_FLOAT}),
                                 .out = ROWS_OPERANDS({a->out, ACL_FLOAT})});
}

job_function *plan_affine_grid(struct plan *plan, struct affine_grid_arguments *a)
{
    const int64_t rank = a->size.count - 2;
    require_ints_within(plan, a->size, 0, ATTRIBUTE_MAX);
    if (!REQUIRE(plan, rank == 2 || rank == 3, "size has %" PRId64 " values, but needs 4 or 5",
                 a->size.count))
        return NULL;
    struct view shape = SHAPE(a->size.values[0]);
    require_shape(plan, a->theta, &SHAPE(shape.dims[0], rank, rank + 1));
    for (int64_t i = 0; i < rank; i++)
        shape_append(&shape, a->size.values[2 + i]);
    shape_append(&shape, rank);
    require_rank(plan, a->out, shape.rank, shape.rank);
    require_shape(plan, a->out, &shape);
    return run_affine_grid;
}
