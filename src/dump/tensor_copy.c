#include "dump/tensor_copy.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory/region.h"
#include "tensor/elements.h"

/* The view as the device has it, or false if it may not read it. */
static bool reach(struct view *view, int device)
{
    const struct byte_range extent = view_extent(view);
    const char *start = (const char *)((uintptr_t)view->base + extent.start);
    if (!dtype_size(view->dtype) ||
        region_check(device, start, extent.size, REGION_BY_KERNEL | REGION_BY_TASK, NULL))
        return false;
    view->base = region_device_view(region_find(start), view->base);
    return true;
}

bool tensor_copy_take(const struct view *tensor, int device, struct tensor_copy *out)
{
    struct view view = view_compact(*tensor);
    if (!reach(&view, device))
        return false;
    out->dtype = view.dtype == ACL_BF16 ? ACL_FLOAT : view.dtype;
    out->count = (size_t)view_count(&view);
    out->bytes = out->count * dtype_size(out->dtype);
    out->elements = calloc(out->count + 1, dtype_size(out->dtype));
    if (!out->elements) {
        fprintf(stderr, "belay: the host has no memory to dump a tensor of %zu bytes\n",
                out->bytes);
        return false;
    }
    elements_load(&view, 0, (int64_t)out->count, out->dtype, out->elements);
    return true;
}

struct tensor_statistics tensor_copy_statistics(const struct tensor_copy *copy)
{
    struct tensor_statistics found = {0};
    size_t count = dtype_in(copy->dtype, CONVERTIBLE & ~COMPLEXES) ? copy->count : 0, finite = 0;
    for (size_t i = 0; i < count; i++) {
        double value;
        convert(&value, ACL_DOUBLE, copy->elements + i * dtype_size(copy->dtype), copy->dtype, 1);
        if (!isfinite(value))
            continue;
        found.least = finite ? fmin(found.least, value) : value;
        found.greatest = finite ? fmax(found.greatest, value) : value;
        finite++;
        found.mean += value / (double)finite - found.mean / (double)finite;
    }
    found.not_finite = count - finite;
    return found;
}

struct overflow_search {
    int device;
    bool found;
};

static void look_for_overflow(const struct task_operand *operand, void *argument)
{
    struct overflow_search *search = argument;
    struct tensor_copy copy;
    if (operand->is_output && tensor_copy_take(operand->view, search->device, &copy)) {
        search->found |= tensor_copy_statistics(&copy).not_finite > 0;
        free(copy.elements);
    }
}

bool operator_overflowed(const struct task *task, int device)
{
    struct overflow_search search = {.device = device};
    task->type->visit_operands(task, look_for_overflow, &search);
    return search.found;
}

void tensor_copy_npy_header(const struct tensor_copy *copy, const struct view *shape,
                            char out[NPY_HEADER_SIZE])
{
    /* The magic, version 1.0, and the length of the rest in two bytes. */
    static const unsigned char opening[] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_SIZE - 10, 0};
    char sizes[TENSOR_MAX_RANK * 20] = "";
    for (int axis = 0; axis < shape->rank; axis++)
        snprintf(sizes + strlen(sizes), sizeof(sizes) - strlen(sizes), "%" PRId64 ",",
                 shape->dims[axis]);
    memcpy(out, opening, sizeof(opening));
    size_t used = sizeof(opening);
    used += (size_t)snprintf(out + used, NPY_HEADER_SIZE - used,
                             "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%s)}",
                             dtype_table[copy->dtype].kind, dtype_size(copy->dtype), sizes);
    memset(out + used, ' ', NPY_HEADER_SIZE - used);
    out[NPY_HEADER_SIZE - 1] = '\n';
}
