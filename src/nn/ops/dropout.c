/* Dropout: making a mask with a bit for each element, and applying it. */
#include "operators/dropout.h"

#include "base/simd.h"
#include "nn/base/layer_rules.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/random.h"
#include "tensor/softmax.h"

enum {
    BLOCK_BYTES = 256,
    BLOCK = 8 * BLOCK_BYTES,
};

struct making {
    struct view mask;
    struct random_key key;
    uint64_t least; /* of the random words that keep an element */
};

/* Each bit of a byte takes its word from another stretch, so that the loop needs no shuffle. */
SIMD_FUNCTION(pack_bits, (uint32_t *bytes, const uint32_t *words, uint32_t least),
              (bytes, words, least))
{
    for (int bit = 0; bit < 8; bit++, words += BLOCK_BYTES) {
        SIMD_LOOP
        for (int i = 0; i < BLOCK_BYTES; i++)
            bytes[i] |= (uint32_t)(words[i] >= least) << bit;
    }
}

static void make_blocks(const void *context, int64_t begin, int64_t end, void *words)
{
    const struct making *making = context;
    const int64_t count = view_count(&making->mask);
    for (int64_t block = begin; block < end; block++) {
        uint32_t bytes[BLOCK_BYTES] = {0};
        random_words(making->key, block * BLOCK, BLOCK, words);
        if (making->least <= UINT32_MAX)
            pack_bits(bytes, words, (uint32_t)making->least);
        const int64_t first = block * BLOCK_BYTES;
        elements_write(&making->mask, first, min64(BLOCK_BYTES, count - first), ACL_INT32, bytes);
    }
}

struct applying {
    struct view in, out;
    const uint8_t *bits;
    float factor;
};

static void apply_blocks(const void *context, int64_t begin, int64_t end, void *buffer)
{
    const struct applying *applying = context;
    const int64_t total = view_count(&applying->in);
    for (int64_t first = begin * BLOCK; first < end * BLOCK; first += BLOCK) {
        const int64_t count = min64(BLOCK, total - first);
        const float *in = elements_read(&applying->in, first, count, ACL_FLOAT, buffer);
        float *out = elements_in_place(&applying->out, first, count, ACL_FLOAT, buffer);
        floats_keep(out, in, applying->factor, applying->bits, first, count);
        elements_write(&applying->out, first, count, ACL_FLOAT, out);
    }
}

static void run_dropout(struct job *job)
{
    const struct dropout_arguments *a = job->arguments;
    if (view_present(a->maskOut)) {
        const struct making making = {
            view_compact(*a->maskOut),
            random_key(a->seedTensor, a->offsetTensor, a->seed, a->offset),
            (uint64_t)(a->prob * 0x1p32)};
        job_spread(job, divide_up(view_count(a->maskOut), BLOCK_BYTES), 4 * BLOCK,
                   BLOCK * sizeof(uint32_t), make_blocks, &making);
    }
    if (view_present(a->self)) {
        const struct applying applying = {view_compact(*a->self), view_compact(*a->out),
                                          copy_to_array(job, *a->mask, ACL_UINT8),
                                          (float)(a->has_scale ? a->scale : 1 / (1 - a->prob))};
        if (!job->failed)
            job_spread(job, divide_up(view_count(a->self), BLOCK), BLOCK, BLOCK * sizeof(float),
                       apply_blocks, &applying);
    }
}

job_function *plan_dropout(struct plan *plan, struct dropout_arguments *a)
{
    const bool applies = view_present(a->self);
    const struct view *mask = applies ? a->mask : a->maskOut;
    REQUIRE(plan, a->prob >= 0 && a->prob <= 1, "the probability is %g, but must be from 0 to 1",
            a->prob);
    REQUIRE(plan, !view_present(a->optionalNoiseShape), "a noise shape is not implemented");
    REQUIRE_SHAPES(plan, &SHAPE(1), a->seedTensor, a->offsetTensor);
    require_ints_within(plan, a->shape, 0, INT64_MAX);
    double count = applies ? (double)view_count(a->self) : 1;
    for (int64_t i = 0; i < a->shape.count; i++)
        count *= (double)a->shape.values[i];
    REQUIRE(plan, 8 * (double)view_count(mask) >= count,
            "%s has shape %s, which is too few bits for %.0f elements", mask->name,
            view_shape_text(mask).text, count);
    if (applies) {
        require_shape(plan, a->out, a->self);
        plan_in_place(plan, a->out);
    }
    return run_dropout;
}
