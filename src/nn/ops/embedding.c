/* Operators on tables whose rows are named by number. Embedding itself is in index.c. */
#include "operators/embedding.h"

#include <inttypes.h>
#include <string.h>

#include "base/simd.h"
#include "nn/ops/formulas.h"
#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/selection.h"
#include "tensor/shapes.h"

static int64_t *row_numbers(struct job *job, const struct view *indices, const struct view *table)
{
    const struct indexed_axis rows = {table->name, 0, table->dims[0], 1, false};
    return offsets_of_index(job, indices, rows, NULL);
}

static int64_t *zeros(struct job *job, int64_t count)
{
    int64_t *values = job_allocate(job, count, sizeof(*values));
    return values ? memset(values, 0, count * sizeof(*values)) : NULL;
}

/* Only the rows that are named get sums, which are kept in the working type until the end. */
static void run_embedding_gradient(struct job *job)
{
    const struct embedding_gradient_arguments *a = job->arguments;
    const int64_t count = view_count(a->indices), width = a->out->dims[1];
    int64_t *places = row_numbers(job, a->indices, a->out);
    int64_t *slots = zeros(job, a->out->dims[0]); /* of each row, from 1 */
    int64_t *rows = zeros(job, count), *uses = zeros(job, count), named = 0;
    for (int64_t i = 0; !job->failed && i < count; i++) {
        int64_t *slot = &slots[places[i]];
        if (!*slot) {
            rows[named] = places[i] * a->out->strides[0];
            *slot = ++named;
        }
        uses[*slot - 1]++;
        places[i] = (*slot - 1) * width;
    }
    const aclDataType working = dtype_working(a->out->dtype);
    const struct view sums = view_dense(job_allocate(job, named * width, dtype_size(working)),
                                        working, &SHAPE(named, width));
    const struct selection terms = selection_along(sums, 0, 1, places, count);
    copy_fill(job, sums, SCALAR_ZERO);
    selection_scatter(job, &terms, *a->grad, COMBINE_SUM);
    const struct view divisors = view_dense(uses, ACL_INT64, &SHAPE(named, 1));
    if (a->scaleGradByFreq && named && !job->failed)
        map_run(job, &(struct map){&formula_quotient, working, 0}, &sums,
                (const struct view *[]){&sums, &divisors});

    struct view out = *a->out;
    out.visible = NULL; /* all of it counts as written already */
    const struct selection results = selection_along(out, 0, 1, rows, named);
    copy_fill(job, out, SCALAR_ZERO);
    selection_scatter(job, &results, sums, COMBINE_REPLACE);
    if (a->paddingIdx < a->numWeights)
        copy_fill(job, view_select(out, 0, (int64_t)a->paddingIdx), SCALAR_ZERO);
}

job_function *plan_embedding_gradient(struct plan *plan, struct embedding_gradient_arguments *a)
{
    const int64_t width = view_dim(a->grad, -1);
    REQUIRE(plan, view_count_axes(a->grad, 0, a->grad->rank - 1) == view_count(a->indices),
            "grad has shape %s, but needs a row for each of %" PRId64 " indices",
            view_shape_text(a->grad).text, view_count(a->indices));
    require_rank(plan, a->out, 2, 2);
    require_shape(plan, a->out, &SHAPE((int64_t)a->numWeights, width));
    return run_embedding_gradient;
}

enum {
    BAG_SUM,
    BAG_MEAN,
    BAG_MAX
};

struct bags {
    const struct embedding_bag_arguments *a;
    struct view weight, output, winners;
    const int64_t *rows, *starts;
    const float *factors;
    int64_t width, *sizes;
};

SIMD_FUNCTION(reduce_bags, (const void *context, int64_t begin, int64_t end, void *scratch),
              (context, begin, end, scratch))
{
    const struct bags *b = context;
    const int64_t width = b->width, mode = b->a->mode;
    int64_t *winners = scratch;
    float *total = (float *)(winners + width);
    for (int64_t bag = begin; bag < end; bag++) {
        int64_t size = 0;
        memset(scratch, 0, width * (sizeof(*winners) + sizeof(*total)));
        for (int64_t at = b->starts[bag]; at < b->starts[bag + 1]; at++) {
            const int64_t row = b->rows[at];
            if (row == b->a->paddingIdx)
                continue;
            const float *x =
                elements_read(&b->weight, row * width, width, ACL_FLOAT, total + width);
            const float factor = b->factors ? b->factors[at] : 1;
            for (int64_t i = 0; mode == BAG_MAX && i < width; i++) {
                if (!size || x[i] > total[i])
                    total[i] = x[i], winners[i] = row;
            }
            const int64_t summed = mode == BAG_MAX ? 0 : width;
            SIMD_LOOP
            for (int64_t i = 0; i < summed; i++)
                total[i] += factor * x[i];
            size++;
        }
        for (int64_t i = 0; mode == BAG_MEAN && size && i < width; i++)
            total[i] /= (float)size;
        b->sizes[bag] = size;
        elements_write(&b->output, bag * width, width, ACL_FLOAT, total);
        if (mode == BAG_MAX)
            elements_write(&b->winners, bag * width, width, ACL_INT64, winners);
    }
}

/* Where each bag starts, and then where the last one ends. */
static int64_t *bag_starts(struct job *job, int64_t count)
{
    const struct embedding_bag_arguments *a = job->arguments;
    const int64_t given = view_count(a->offsets);
    int64_t *starts = job_allocate(job, given + 1, sizeof(*starts));
    copy_view(job, view_dense(starts, ACL_INT64, a->offsets), *a->offsets);
    for (int64_t i = 0; i < given && !job->failed; i++) {
        const int64_t least = i ? starts[i - 1] : 0;
        if (starts[i] < least || starts[i] > count)
            job_fail(job,
                     "offsets[%" PRId64 "] is %" PRId64 ", but must be from %" PRId64
                     " to %" PRId64,
                     i, starts[i], least, count);
    }
    if (starts)
        starts[given] = count;
    return starts;
}

static void run_embedding_bag(struct job *job)
{
    const struct embedding_bag_arguments *a = job->arguments;
    const int64_t count = view_count(a->indices), bag_count = a->output->dims[0];
    const struct bags b = {.a = a,
                           .weight = view_compact(*a->weight),
                           .output = view_compact(*a->output),
                           .winners = view_compact(*a->maxIndices),
                           .rows = row_numbers(job, a->indices, a->weight),
                           .starts = bag_starts(job, count),
                           .factors = copy_to_array(job, *a->perSampleWeights, ACL_FLOAT),
                           .width = a->weight->dims[1],
                           .sizes = zeros(job, view_count(a->bagSize))};
    int64_t *owners = zeros(job, count);
    for (int64_t bag = 0; !job->failed && bag < bag_count; bag++) {
        for (int64_t at = b.starts[bag]; at < b.starts[bag + 1]; at++) {
            owners[at] = bag;
            if (job->observer && b.rows[at] != a->paddingIdx)
                job_touch_range(job, &b.weight, b.rows[at] * b.width, b.width, TOUCH_READ);
        }
    }
    job_spread(job, bag_count, (count / max64(1, bag_count) + 1) * min64(b.width, 1 << 14),
               b.width * (sizeof(int64_t) + sizeof(float[2])), reduce_bags, &b);
    copy_view(job, *a->offset2bag, view_dense(owners, ACL_INT64, a->offset2bag));
    copy_view(job, *a->bagSize, view_dense(b.sizes, ACL_INT64, a->bagSize));
    if (a->mode != BAG_MAX)
        copy_fill(job, *a->maxIndices, SCALAR_ZERO);
}

job_function *plan_embedding_bag(struct plan *plan, struct embedding_bag_arguments *a)
{
    REQUIRE(plan, a->mode >= BAG_SUM && a->mode <= BAG_MAX,
            "mode is %" PRId64 ", but must be 0, 1 or 2", a->mode);
    REQUIRE(plan, a->mode == BAG_SUM || !view_present(a->perSampleWeights),
            "perSampleWeights goes only with mode 0");
    require_rank(plan, a->weight, 2, 2);
    require_rank(plan, a->indices, 0, 1);
    require_rank(plan, a->offsets, 0, 1);
    require_rank(plan, a->output, 2, 2);
    require_shape(plan, a->perSampleWeights, a->indices);
    const int64_t bags = view_count(a->offsets) - a->includeLastOffset;
    require_shape(plan, a->output, &SHAPE(bags, view_dim(a->weight, 1)));
    if (view_count(a->offset2bag))
        require_shape(plan, a->offset2bag, a->indices);
    if (!view_same_shape(a->bagSize, a->offsets))
        require_shape(plan, a->bagSize, &SHAPE(bags));
    if (a->mode == BAG_MAX)
        require_shape(plan, a->maxIndices, a->output);
    return run_embedding_bag;
}

/* As on the hardware, a class that does not exist gives only offValue. */
static void run_one_hot(struct job *job)
{
    const struct one_hot_arguments *a = job->arguments;
    const int64_t count = view_count(a->self), stride = a->out->strides[a->axis];
    const struct view first_class = view_select(*a->out, (int)a->axis, 0);
    int64_t *offsets = offsets_of_view(job, &first_class), kept = 0;
    const int64_t *classes = copy_to_array(job, *a->self, ACL_INT64);
    for (int64_t i = 0; !job->failed && i < count; i++) {
        const int64_t class = classes[i];
        if (class >= 0 && class < a->numClasses)
            offsets[kept++] = offsets[i] + class * stride;
    }
    struct view out = *a->out;
    out.visible = NULL; /* all of it counts as written already */
    const struct selection hot = selection_along(out, 0, out.rank, offsets, kept);
    copy_view(job, out, view_broadcast(*a->offValue, &out, 0));
    selection_scatter(job, &hot, view_broadcast(*a->onValue, &SHAPE(kept), 0), COMBINE_REPLACE);
}

job_function *plan_one_hot(struct plan *plan, struct one_hot_arguments *a)
{
    require_shape(plan, a->onValue, &SHAPE(1));
    require_shape(plan, a->offValue, &SHAPE(1));
    if (require_rank(plan, a->out, a->self->rank + 1, a->self->rank + 1)) {
        a->axis = require_axis(plan, a->out, a->axis);
        const struct view shape = view_insert(*a->self, (int)a->axis, a->numClasses);
        require_shape(plan, a->out, &shape);
    }
    return run_one_hot;
}

static void run_coalesce(struct job *job)
{
    const struct coalesce_arguments *a = job->arguments;
    const struct selection indices =
        selection_by_index(job, a->newIndices, 0, a->uniqueIndices, false);
    const struct selection values =
        selection_by_index(job, a->newValues, 0, a->uniqueIndices, false);
    selection_scatter(job, &indices, *a->indices, COMBINE_REPLACE);
    copy_fill(job, *a->newValues, SCALAR_ZERO);
    selection_scatter(job, &values, *a->values, COMBINE_SUM);
}

static void require_merged(struct plan *plan, const struct coalesce_arguments *a,
                           const struct view *entries, const struct view *merged)
{
    struct view shape = *entries;
    require_rank(plan, entries, 1, TENSOR_MAX_RANK);
    require_rank(plan, merged, entries->rank, entries->rank);
    shape.dims[0] = view_count(a->uniqueIndices);
    require_shape(plan, entries, &shape);
    shape.dims[0] = view_count(a->uniqueLen);
    require_shape(plan, merged, &shape);
}

job_function *plan_coalesce(struct plan *plan, struct coalesce_arguments *a)
{
    require_merged(plan, a, a->indices, a->newIndices);
    require_merged(plan, a, a->values, a->newValues);
    return run_coalesce;
}
