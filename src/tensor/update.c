#include "tensor/update.h"

#include "tensor/elements.h"

struct update {
    update_kernel *kernel;
    const void *context;
    int count;
    int places[UPDATE_MAX_OPERANDS]; /* of the present operands, among all */
    struct view views[UPDATE_MAX_OPERANDS];
    const struct update_operand *operands;
};

static void update_elements(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct update *update = context;
    float(*buffers)[UPDATE_BLOCK] = scratch, *arrays[UPDATE_MAX_OPERANDS] = {0};
    for (int64_t first = begin; first < end; first += UPDATE_BLOCK) {
        const int64_t count = min64(UPDATE_BLOCK, end - first);
        for (int i = 0; i < update->count; i++) {
            const int place = update->places[i];
            arrays[place] =
                elements_in_place(&update->views[i], first, count, ACL_FLOAT, buffers[i]);
            if (arrays[place] == buffers[i] && update->operands[place].is_read)
                elements_load(&update->views[i], first, count, ACL_FLOAT, buffers[i]);
        }
        update->kernel(update->context, arrays, count);
        for (int i = 0; i < update->count; i++) {
            const int place = update->places[i];
            if (arrays[place] == buffers[i] && update->operands[place].is_written)
                elements_write(&update->views[i], first, count, ACL_FLOAT, buffers[i]);
        }
    }
}

void update_run(struct job *job, update_kernel *kernel, const void *context,
                const struct update_operand *operands, int operand_count)
{
    const int64_t count = view_count(operands[0].view);
    if (!count)
        return;
    struct update update = {.kernel = kernel, .context = context, .operands = operands};
    for (int i = 0; i < operand_count; i++) {
        if (!view_present(operands[i].view))
            continue;
        if (operands[i].is_read)
            job_touch(job, operands[i].view, TOUCH_READ);
        if (operands[i].is_written)
            job_touch(job, operands[i].view, TOUCH_WRITE);
        update.places[update.count] = i;
        update.views[update.count++] = *operands[i].view;
    }
    if (count > 1) /* one element may come in different shapes */
        views_sort_axes(update.views, update.count);
    for (int i = 0; i < update.count; i++)
        update.views[i] = view_compact(update.views[i]);
    job_spread(job, count, update.count, sizeof(float[UPDATE_BLOCK]) * update.count,
               update_elements, &update);
}
