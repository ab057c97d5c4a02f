#include "dump/tensor_copy.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/float16.h"
#include "core/memory/region.h"

/* `kind` is NumPy's letter; V is plain bytes. */
static const struct element_type {
    char kind;
    unsigned char size;
} types[] = {
    [ACL_FLOAT] = {'f', 4},         [ACL_FLOAT16] = {'f', 2},     [ACL_DOUBLE] = {'f', 8},
    [ACL_INT8] = {'i', 1},          [ACL_INT16] = {'i', 2},       [ACL_INT32] = {'i', 4},
    [ACL_INT64] = {'i', 8},         [ACL_UINT8] = {'u', 1},       [ACL_UINT16] = {'u', 2},
    [ACL_UINT32] = {'u', 4},        [ACL_UINT64] = {'u', 8},      [ACL_BOOL] = {'b', 1},
    [ACL_COMPLEX64] = {'c', 8},     [ACL_COMPLEX128] = {'c', 16}, [ACL_COMPLEX32] = {'V', 4},
    [ACL_BF16] = {'V', 2},          [ACL_HIFLOAT8] = {'V', 1},    [ACL_FLOAT8_E5M2] = {'V', 1},
    [ACL_FLOAT8_E4M3FN] = {'V', 1}, [ACL_FLOAT8_E8M0] = {'V', 1},
};

/* Elements are written to the high end of their place, which turns a bfloat16 into a float. */
static void gather(const struct task_operand *operand, const char *first, size_t size,
                   const struct tensor_copy *copy)
{
    char *to = copy->elements + copy->type->size - size;
    for (size_t i = 0; i < copy->count; i++, to += copy->type->size) {
        int64_t rest = (int64_t)i, offset = 0;
        for (int axis = operand->rank - 1; axis >= 0; axis--) {
            offset += rest % operand->dims[axis] * operand->strides[axis];
            rest /= operand->dims[axis];
        }
        memcpy(to, first + offset * (int64_t)size, size);
    }
}

bool tensor_copy_take(const struct task_operand *operand, int device, struct tensor_copy *out)
{
    int64_t size = (unsigned)operand->dtype < countof(types) ? types[operand->dtype].size : 0;
    int64_t count = 1, lowest = 0, highest = 0;
    for (int axis = 0; axis < operand->rank; axis++) {
        int64_t reach = (operand->dims[axis] - 1) * operand->strides[axis];
        *(reach < 0 ? &lowest : &highest) += reach;
        count *= operand->dims[axis];
    }
    const char *first = (const char *)((uintptr_t)operand->base + operand->offset * size);
    if (!size || (count && region_check(device, first + lowest * size,
                                        (size_t)((highest - lowest + 1) * size),
                                        REGION_BY_KERNEL | REGION_BY_TASK, NULL)))
        return false;

    out->type = &types[operand->dtype == ACL_BF16 ? ACL_FLOAT : operand->dtype];
    out->count = (size_t)count;
    out->bytes = out->count * out->type->size;
    out->elements = calloc(out->count + 1, out->type->size);
    if (!out->elements) {
        fprintf(stderr, "belay: the host has no memory to dump a tensor of %zu bytes\n",
                out->bytes);
        return false;
    }
    bool was_open = set_device_access(true);
    gather(operand, region_device_view(region_find(first), first), (size_t)size, out);
    set_device_access(was_open);
    return true;
}

static double element_at(const struct tensor_copy *copy, size_t index)
{
    unsigned size = copy->type->size, unused_bits = 64 - 8 * size;
    union {
        uint64_t bits;
        double wide;
    } value = {0};
    memcpy(&value, copy->elements + index * size, size);
    if (copy->type->kind == 'i')
        return (double)((int64_t)(value.bits << unused_bits) >> unused_bits);
    if (copy->type->kind != 'f')
        return (double)value.bits;
    if (size == sizeof(double))
        return value.wide;
    return size == sizeof(float) ? float_from_bits((uint32_t)value.bits)
                                 : f16_to_float((uint16_t)value.bits);
}

struct tensor_statistics tensor_copy_statistics(const struct tensor_copy *copy)
{
    struct tensor_statistics found = {0};
    size_t count = strchr("fiub", copy->type->kind) ? copy->count : 0, finite = 0;
    for (size_t i = 0; i < count; i++) {
        double value = element_at(copy, i);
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
    if (operand->is_output && tensor_copy_take(operand, search->device, &copy)) {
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

void tensor_copy_npy_header(const struct tensor_copy *copy, const struct task_operand *operand,
                            char out[NPY_HEADER_SIZE])
{
    /* The magic, version 1.0, and the length of the rest in two bytes. */
    static const unsigned char opening[] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_SIZE - 10, 0};
    char shape[160] = "";
    for (int axis = 0; axis < operand->rank; axis++)
        snprintf(shape + strlen(shape), sizeof(shape) - strlen(shape), "%" PRId64 ",",
                 operand->dims[axis]);
    memcpy(out, opening, sizeof(opening));
    size_t used = sizeof(opening);
    used += (size_t)snprintf(out + used, NPY_HEADER_SIZE - used,
                             "{'descr': '<%c%u', 'fortran_order': False, 'shape': (%s)}",
                             copy->type->kind, copy->type->size, shape);
    memset(out + used, ' ', NPY_HEADER_SIZE - used);
    out[NPY_HEADER_SIZE - 1] = '\n';
}
