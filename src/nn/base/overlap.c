#include "nn/base/overlap.h"

#include <stdlib.h>
#include <string.h>

/* The memory of an output. Lists may bring a million, so they are sorted and searched. */
struct written {
    uintptr_t start, end;
    uintptr_t furthest; /* the highest end of this one and those before it */
    int operand;
};

static struct written range_of(const struct view *view)
{
    const struct byte_range extent = view_extent(view);
    const uintptr_t start = (uintptr_t)view->base + extent.start;
    return (struct written){start, start + extent.size, 0, view->operand};
}

static int compare_starts(const void *first, const void *second)
{
    const struct written *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static bool is_in_place(const struct operation *operation, const struct written *in,
                        const struct written *out)
{
    const struct operand *operands = operation_operands(operation);
    if (!((operands[in->operand].role | operands[out->operand].role) & IN_PLACE) ||
        in->start != out->start || operands[in->operand].member != operands[out->operand].member)
        return false;
    const struct view a = view_compact(operation->views[in->operand]);
    const struct view b = view_compact(operation->views[out->operand]);
    return dtype_size(a.dtype) == dtype_size(b.dtype) && view_same_shape(&a, &b) &&
           !memcmp(a.strides, b.strides, a.rank * sizeof(*a.strides));
}

static bool is_overwritten(const struct operation *operation, const struct written *in,
                           const struct written *outputs, int count)
{
    int after = 0; /* the outputs before this one start below the input's end */
    for (int high = count; after < high;) {
        const int middle = (after + high) / 2;
        if (outputs[middle].start < in->end)
            after = middle + 1;
        else
            high = middle;
    }
    while (after-- && outputs[after].furthest > in->start) {
        if (outputs[after].end > in->start && !is_in_place(operation, in, &outputs[after]))
            return true;
    }
    return false;
}

/* False only if each axis steps beyond all that the finer axes reach. */
static bool may_overlap_itself(const struct view *view)
{
    for (int axis = 0; axis < view->rank; axis++) {
        const int64_t step = llabs(view->strides[axis]);
        int64_t reach = 0;
        for (int other = 0; other < view->rank; other++) {
            if (other != axis && llabs(view->strides[other]) <= step)
                reach += (view->dims[other] - 1) * llabs(view->strides[other]);
        }
        if (view->dims[axis] > 1 && step <= reach)
            return true;
    }
    return false;
}

void handle_overlaps(struct job *job, struct operation *operation)
{
    const struct operand *operands = operation_operands(operation);
    struct written *outputs = job_allocate(job, operation->operand_count, sizeof(*outputs));
    if (!outputs)
        return;
    int count = 0;
    for (int i = 0; i < operation->operand_count; i++) {
        if (operands[i].role & OUT) {
            outputs[count] = range_of(&operation->views[i]);
            count += outputs[count].start != outputs[count].end;
        }
    }
    qsort(outputs, count, sizeof(*outputs), compare_starts);
    for (int i = 0; i < count; i++) {
        const uintptr_t before = i ? outputs[i - 1].furthest : 0;
        outputs[i].furthest = MAX(outputs[i].end, before);
        if (outputs[i].start < before || may_overlap_itself(&operation->views[outputs[i].operand]))
            job->threads = 1;
    }

    for (int i = 0; i < operation->operand_count && !job->failed; i++) {
        if (operands[i].role & OUT)
            continue;
        struct view *input = &operation->views[i];
        const struct written in = range_of(input);
        if (in.start == in.end || !is_overwritten(operation, &in, outputs, count))
            continue;
        char *copy = job_allocate(job, (int64_t)(in.end - in.start), 1);
        if (copy) {
            memcpy(copy, (const void *)in.start, in.end - in.start);
            input->base = (char *)((uintptr_t)input->base - in.start + (uintptr_t)copy);
        }
    }
}
