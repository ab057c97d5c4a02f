#include "nn/base/operation.h"

#include <stdio.h>
#include <string.h>

#include "core/kernel/kernel.h"
#include "core/memory/region.h"
#include "core/process/hooks.h"
#include "core/process/runtime.h"
#include "core/stream/monitor.h"
#include "dump/tensor_copy.h"

/* The operation is the task's extra bytes. */
struct operator_task {
    struct task task;
    const char *name;
    uint64_t timeout;
    aclError injected_fault;
    bool detects_overflow;
};

struct execution {
    struct job job;
    struct watchdog watchdog;
    _Atomic aclError interruption;
};

static char *lowest_byte(const struct view *view)
{
    return (char *)((uintptr_t)view->base + view_extent(view).start);
}

static bool overlap(const struct view *a, const struct view *b)
{
    const uintptr_t a_start = (uintptr_t)lowest_byte(a), b_start = (uintptr_t)lowest_byte(b);
    return MAX(a_start, b_start) <
           MIN(a_start + view_extent(a).size, b_start + view_extent(b).size);
}

static bool same_elements(const struct view *a, const struct view *b)
{
    const struct view first = view_compact(*a), second = view_compact(*b);
    return lowest_byte(a) == lowest_byte(b) && dtype_size(a->dtype) == dtype_size(b->dtype) &&
           view_same_shape(&first, &second) &&
           !memcmp(first.strides, second.strides, first.rank * sizeof(*first.strides));
}

/* Checks that the device may touch the operand, and finds where it does. */
static void resolve(struct job *job, struct view *view, unsigned role, int device)
{
    const struct byte_range extent = view_extent(view);
    const unsigned access = REGION_BY_TASK | REGION_BY_KERNEL | (role & OUT ? REGION_WRITE : 0);
    char *start = lowest_byte(view);
    struct region_text why;
    view->visible = view->base;
    if (region_check(device, start, extent.size, access, &why)) {
        job_touch(job, view, role & OUT ? TOUCH_WRITE : TOUCH_READ); /* the checker says more */
        job_fail(job, "%s (%s %s): %s", view->name, dtype_name(view->dtype),
                 view_shape_text(view).text, why.text);
    } else if (extent.size) {
        view->base += (char *)region_device_view(region_find(start), start) - start;
    }
}

/* Copies an input that an output would overwrite, so that all inputs are as if read first. */
static void protect_input(struct job *job, const struct operation *operation, struct view *views,
                          int first_output, struct view *input)
{
    for (int i = first_output; i < operation->operand_count; i++) {
        if (!(operation->operands[i].role & OUT))
            continue;
        const bool in_place = operation->in_place && i == first_output;
        if (!overlap(input, &views[i]) || (in_place && same_elements(input, &views[i])))
            continue;
        const struct byte_range extent = view_extent(input);
        char *copy = job_allocate(job, extent.size, 1);
        if (copy)
            input->base =
                (char *)((uintptr_t)memcpy(copy, lowest_byte(input), extent.size) - extent.start);
        return;
    }
}

static void touch_whole_operands(struct job *job, const struct operation *operation,
                                 enum touch touch)
{
    for (int i = 0; i < operation->operand_count; i++) {
        const unsigned role = operation->operands[i].role;
        if (!(role & IN_PART) && touch == (role & OUT ? TOUCH_WRITE : TOUCH_READ))
            job_touch(job, &job->operands[i], touch);
    }
}

static void perform(struct job *job, const struct operation *operation, int device)
{
    const int count = operation->operand_count;
    struct view *views = job_allocate(job, count, sizeof(*views));
    for (int i = 0; i < count && !job->failed; i++) {
        views[i] = operation->operands[i].view;
        resolve(job, &views[i], operation->operands[i].role, device);
    }
    int first_output = 0; /* found once, since a list may bring a million inputs */
    while (first_output < count && !(operation->operands[first_output].role & OUT))
        first_output++;
    for (int i = 0; i < count && !job->failed; i++) {
        if (!(operation->operands[i].role & OUT))
            protect_input(job, operation, views, first_output, &views[i]);
    }
    if (job->failed)
        return;
    job->operands = views;
    job->operand_count = count;
    job->attributes = operation_attributes(operation);
    touch_whole_operands(job, operation, TOUCH_READ);
    touch_whole_operands(job, operation, TOUCH_WRITE);
    operation->run(job);
}

static void interrupt(struct watchdog *watchdog, aclError why)
{
    struct execution *execution = container_of(watchdog, struct execution, watchdog);
    execution->interruption = why;
    execution->job.failed = true;
}

static aclError run_operator(struct task *task, struct stream *stream)
{
    const struct operator_task *launch = container_of(task, struct operator_task, task);
    const struct operation *operation = task_extra(task);
    if (launch->injected_fault)
        return task_fail(stream, launch->injected_fault, "it failed, as --fail asked");
    struct execution execution = {.job.observed = observed(),
                                  .watchdog = {.timeout = launch->timeout, .interrupt = interrupt}};
    watchdog_arm(&execution.watchdog, stream);
    perform(&execution.job, operation, stream->device->id);
    watchdog_disarm(&execution.watchdog);
    job_release(&execution.job);

    const bool on_ai_core = operation->uses_cube || chip_is(CHIP_310P);
    if (execution.interruption == ACL_ERROR_RT_TASK_TIMEOUT)
        return task_fail(
            stream, on_ai_core ? ACL_ERROR_RT_AICORE_TIMEOUT : ACL_ERROR_RT_VECTOR_CORE_TIMEOUT,
            "it ran past the execute timeout");
    if (execution.interruption)
        return task_fail(stream, execution.interruption, "it was stopped before it had finished");
    if (execution.job.failed)
        return task_fail(
            stream, on_ai_core ? ACL_ERROR_RT_AICORE_EXCEPTION : ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
            "%s", execution.job.failure);
    if (launch->detects_overflow && operator_overflowed(task, stream->device->id))
        stream->device->overflowed = 1;
    return ACL_SUCCESS;
}

static void describe_operator(const struct task *task, char *text, size_t size)
{
    snprintf(text, size, "%s", container_of(task, struct operator_task, task)->name);
}

static void visit_operands(const struct task *task, task_operand_visitor *visit, void *argument)
{
    const struct operation *operation = task_extra(task);
    for (int i = 0; i < operation->operand_count; i++) {
        const struct view *view = &operation->operands[i].view;
        const unsigned role = operation->operands[i].role;
        if (view_present(view))
            visit(&(struct task_operand){.name = view->name,
                                         .is_input = role & IN,
                                         .is_output = role & OUT,
                                         .dtype = view->dtype,
                                         .format = view->format,
                                         .base = view->base,
                                         .offset = view->offset,
                                         .rank = view->rank,
                                         .dims = view->dims,
                                         .strides = view->strides},
                  argument);
    }
}

static void foresee_operator(const struct task *task, const void *extra, struct stream *stream)
{
    (void)task;
    const struct operation *operation = extra;
    for (int i = 0; i < operation->operand_count; i++) {
        const struct view *view = &operation->operands[i].view;
        observe(foreseen, stream, lowest_byte(view), view_extent(view).size,
                operation->operands[i].role & OUT ? ACCESS_WRITE : ACCESS_READ);
    }
}

static const struct task_type operator_task_type = {
    .name = "KERNEL_AICORE",
    .size = sizeof(struct operator_task),
    .model_type = ACL_MODEL_RI_TASK_KERNEL,
    .raises_exception = true,
    .run = run_operator,
    .foresee = foresee_operator,
    .describe = describe_operator,
    .visit_operands = visit_operands,
};

aclError operation_submit(const struct operation *operation, const char *name,
                          struct stream *stream)
{
    bool writes = false;
    for (int i = 0; i < operation->operand_count; i++) {
        const struct view *view = &operation->operands[i].view;
        writes |= (operation->operands[i].role & OUT) && view_extent(view).size;
        region_mark_stream(lowest_byte(view), stream);
    }
    if (!writes)
        return stream_check_current(stream);
    struct operator_task launch = {.task.type = &operator_task_type,
                                   .name = name,
                                   .timeout = runtime.execute_timeout,
                                   .injected_fault = kernel_injected_fault(),
                                   .detects_overflow = load_relaxed(&stream->detects_overflow)};
    return stream_submit(stream, &launch.task, operation, operation->size);
}
