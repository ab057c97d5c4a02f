#include "tensor/convolve.h"

#include <string.h>

#include "tensor/copy.h"
#include "tensor/depthwise.h"
#include "tensor/elements.h"
#include "tensor/gemm.h"
#include "tensor/product.h"

enum {
    /* Images with fewer positions are laid side by side, to make a product wide enough. */
    MANY_POSITIONS = 768,
    /* The rows of a product that is then scattered, and the cells that it may be scattered over. */
    SCATTER_ROWS = 288,
    SCATTER_CELLS = 1 << 20,
};

static struct view channels_outermost(struct view images)
{
    return view_move(images, 1, 0);
}

/* A bias, repeated in the shape of [N, C, ...]. */
static struct view spread_bias(const struct view *bias, const struct view *images)
{
    if (!view_present(bias))
        return VIEW_ABSENT;
    struct view spread = view_compact(*bias);
    while (spread.rank < images->rank - 1)
        spread = view_insert(spread, spread.rank, 1);
    return view_broadcast(spread, images, 0);
}

/* The matrix of what each tap sees. A line covers one image, or all of them side by side. */
struct unfolded {
    const struct tap *taps;
    const float *planes;
    int64_t channels, line_length;
    int64_t spacing; /* about how many cells there are for each position */
};

static void read_unfolded(const void *source, int64_t first, int64_t count, float *out)
{
    const struct unfolded *unfolded = source;
    const struct window *window = unfolded->taps->window;
    const int64_t line = first / unfolded->line_length, column = first % unfolded->line_length;
    const struct tap *tap = &unfolded->taps[line % window->taps];
    int64_t plane = line / window->taps + column / window->output_count * unfolded->channels;
    for (int64_t at = column % window->output_count; count; at = 0, plane += unfolded->channels) {
        const int64_t length = min64(count, window->output_count - at);
        const float *cells = unfolded->planes + plane * window->input_count;
        tap_gather(tap, cells, at, length, out);
        /* The first tap of a channel meets cold memory. The next channel will need the same part.
         */
        if (tap == unfolded->taps)
            prefetch_bytes((uintptr_t)cells +
                               (window->input_count + at * unfolded->spacing) * sizeof(float),
                           length * unfolded->spacing * sizeof(float));
        out += length;
        count -= length;
    }
}

/* `storage` must outlive the factor. */
static struct factor unfold(struct job *job, const struct window *window, const struct view *image,
                            bool side_by_side, struct unfolded *storage)
{
    if (window_is_pointwise(window) || !view_count(image))
        return (struct factor){.view = side_by_side ? channels_outermost(*image) : *image};
    *storage = (struct unfolded){
        window_taps(job, window), copy_to_array(job, *image, ACL_FLOAT), image->dims[1],
        window->output_count * (side_by_side ? image->dims[0] : 1),
        clamp64(window->input_count / window->output_count, 1, window->taps)};
    return (struct factor){.read = read_unfolded, .source = storage};
}

/* out = filters * the unfolded `in` + bias, in each group. */
static void apply_filters(struct job *job, const struct convolution *convolution,
                          const struct view *in, const struct view *out, const struct view *bias,
                          bool transposed)
{
    const struct window *window = convolution->window;
    const int64_t images = in->dims[0];
    const bool side_by_side = window->output_count < MANY_POSITIONS;
    struct blend blend = {spread_bias(bias, out), 1, 1};
    if (side_by_side && view_present(bias))
        blend.addend = channels_outermost(blend.addend);
    struct unfolded unfolded;
    flat_product_run(
        job, (struct flat_product){
                 .m = out->dims[1] / convolution->groups,
                 .n = window->output_count * (side_by_side ? images : 1),
                 .k = in->dims[1] / convolution->groups * window->taps,
                 .a = {.view = view_insert(convolution->filters, 0, side_by_side ? 1 : images),
                       .by_columns = transposed},
                 .b = unfold(job, window, in, side_by_side, &unfolded),
                 .c = side_by_side ? channels_outermost(*out) : *out,
                 .blend = &blend});
}

void convolve(struct job *job, const struct convolution *convolution, const struct view *bias)
{
    if (!convolve_depthwise(job, convolution, bias, false))
        apply_filters(job, convolution, &convolution->image, &convolution->response, bias, false);
}

void convolve_to_filters(struct job *job, const struct convolution *convolution)
{
    const struct view *filters = &convolution->filters, *image = &convolution->image;
    struct unfolded unfolded;
    struct flat_product product = {.m = filters->dims[0] / convolution->groups,
                                   .n = view_count_axes(filters, 1, filters->rank),
                                   .k = image->dims[0] * convolution->window->output_count,
                                   .a.view = channels_outermost(convolution->response),
                                   .b = unfold(job, convolution->window, image, true, &unfolded),
                                   .c = *filters};
    product.b.by_columns = true;
    flat_product_run(job, product);
}

void sum_channels(struct job *job, const struct view *sums, const struct view *images)
{
    const struct scalar one = {.dtype = ACL_FLOAT, .value.f32 = 1};
    const int64_t count = images->dims[0] * view_count_axes(images, 2, images->rank);
    flat_product_run(
        job, (struct flat_product){.m = 1,
                                   .n = images->dims[1],
                                   .k = count,
                                   .a.view = view_constant(&one, &SHAPE(count)),
                                   .b = {.view = channels_outermost(*images), .by_columns = true},
                                   .c = *sums});
}

/*
 * Towards the image, a product gives what each tap contributes, and that is added up in planes.
 * One worker owns each plane, so the order of the additions is fixed.
 */
struct folding {
    const struct tap *taps;
    const float *bias;
    struct view image, filters, response; /* compacted; the response has its channels outermost */
    int64_t images, groups;
    int64_t channels, filter_count;       /* of a group */
    int64_t block_images, block_channels; /* the most in one item */
};

struct fold_block {
    int64_t group, first_image, images, first_channel, channels;
    float *planes; /* [image, channel, cell] */
};

/* `values` has a row for each tap of the block's channels, and `count` of its columns. */
static void scatter_columns(const struct folding *folding, const struct fold_block *block,
                            float *values, int64_t first, int64_t count)
{
    const struct window *window = folding->taps->window;
    for (int64_t done = 0, length; done < count; done += length) {
        const int64_t image = (first + done) / window->output_count;
        const int64_t at = (first + done) % window->output_count;
        length = min64(count - done, window->output_count - at);
        for (int64_t channel = 0; channel < block->channels; channel++) {
            float *plane =
                block->planes + (image * block->channels + channel) * window->input_count;
            for (int64_t tap = 0; tap < window->taps; tap++)
                tap_scatter(&folding->taps[tap], plane, at, length,
                            values + (channel * window->taps + tap) * count + done);
        }
    }
}

static void fold_block(const struct folding *folding, const struct fold_block *block, float *values)
{
    const struct window *window = folding->taps->window;
    const int64_t positions = window->output_count, cells = window->input_count;
    const int64_t depth = folding->filter_count, rows = block->channels * window->taps;
    const int64_t first_channel = block->group * folding->channels + block->first_channel;
    const struct matrix filters = matrix_transpose(matrix_part(
        matrix_in_view(&folding->filters, depth, folding->channels * window->taps, block->group), 0,
        depth, block->first_channel * window->taps, rows));
    const struct matrix response =
        matrix_in_view(&folding->response, depth, folding->images * positions, block->group);

    memset(block->planes, 0, block->images * block->channels * cells * sizeof(float));
    for (int64_t first = 0; first < block->images * positions; first += GEMM_BLOCK_COLUMNS) {
        const int64_t count = min64(GEMM_BLOCK_COLUMNS, block->images * positions - first);
        gemm(values, count, filters,
             matrix_part(response, 0, depth, block->first_image * positions + first, count), false);
        scatter_columns(folding, block, values, first, count);
    }
    for (int64_t plane = 0; folding->bias && plane < block->images * block->channels; plane++) {
        const float bias = folding->bias[first_channel + plane % block->channels];
        for (int64_t i = 0; i < cells; i++)
            block->planes[plane * cells + i] += bias;
    }
    for (int64_t image = 0; image < block->images; image++) {
        const int64_t plane =
            (block->first_image + image) * folding->groups * folding->channels + first_channel;
        elements_write(&folding->image, plane * cells, block->channels * cells, ACL_FLOAT,
                       block->planes + image * block->channels * cells);
    }
}

static int64_t values_size(const struct folding *folding)
{
    return folding->block_channels * folding->taps->window->taps * GEMM_BLOCK_COLUMNS;
}

static void fold_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct folding *folding = context;
    const int64_t across = divide_up(folding->channels, folding->block_channels);
    for (int64_t item = begin; item < end; item++) {
        struct fold_block block = {.group = item / across % folding->groups,
                                   .first_image =
                                       item / across / folding->groups * folding->block_images,
                                   .first_channel = item % across * folding->block_channels,
                                   .planes = (float *)scratch + values_size(folding)};
        block.images = min64(folding->block_images, folding->images - block.first_image);
        block.channels = min64(folding->block_channels, folding->channels - block.first_channel);
        fold_block(folding, &block, scratch);
    }
}

void convolve_to_image(struct job *job, const struct convolution *convolution,
                       const struct view *bias)
{
    const struct window *window = convolution->window;
    const struct view *image = &convolution->image, *filters = &convolution->filters;
    if (!view_count(image) || convolve_depthwise(job, convolution, bias, true))
        return;
    if (window_is_pointwise(window)) {
        apply_filters(job, convolution, &convolution->response, image, bias, true);
        return;
    }
    struct folding folding = {
        .taps = window_taps(job, window),
        .bias = copy_to_array(job, *bias, ACL_FLOAT),
        .image = view_compact(*image),
        .filters = view_compact(*filters),
        .response = view_compact(channels_outermost(convolution->response)),
        .images = image->dims[0],
        .groups = convolution->groups,
        .channels = filters->dims[1],
        .filter_count = filters->dims[0] / convolution->groups,
        .block_images = clamp64(MANY_POSITIONS / window->output_count, 1, image->dims[0]),
    };
    if (job->failed)
        return;
    const int64_t cells = folding.block_images * window->input_count;
    folding.block_channels =
        clamp64(min64(SCATTER_ROWS / window->taps, SCATTER_CELLS / cells), 1, folding.channels);
    job_spread(job,
               divide_up(folding.images, folding.block_images) * folding.groups *
                   divide_up(folding.channels, folding.block_channels),
               values_size(&folding) + cells,
               (values_size(&folding) + folding.block_channels * cells) * sizeof(float),
               fold_blocks, &folding);
}
