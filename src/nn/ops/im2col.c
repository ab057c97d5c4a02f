/* Laying the windows of an image out as columns, and adding such columns up again. */
#include "operators/im2col.h"

#include <string.h>

#include "nn/base/window_rules.h"
#include "tensor/rows.h"

/* A row of the engine is a plane, or all that the taps see of it. */
static void unfold_plane(const struct row *row)
{
    const struct tap *taps = row->context;
    const int64_t positions = taps->window->output_count;
    for (int64_t i = 0; i < taps->window->taps; i++)
        tap_gather(&taps[i], row->in[0], 0, positions, (float *)row->out[0] + i * positions);
}

static void fold_plane(const struct row *row)
{
    const struct tap *taps = row->context;
    const int64_t positions = taps->window->output_count;
    memset(row->out[0], 0, taps->window->input_count * sizeof(float));
    for (int64_t i = 0; i < taps->window->taps; i++) {
        memcpy(row->scratch, (const float *)row->in[0] + i * positions, positions * sizeof(float));
        tap_scatter(&taps[i], row->out[0], 0, positions, row->scratch);
    }
}

static void run_im2col(struct job *job)
{
    const struct im2col_arguments *a = job->arguments;
    const struct window *window = job->state;
    if (!a->backward)
        window_touch(job, window, a->self);
    rows_run(job, &(struct rows){.count = view_count(a->backward ? a->out : a->self) /
                                          window->input_count,
                                 .compute = a->backward ? fold_plane : unfold_plane,
                                 .context = window_taps(job, window),
                                 .scratch_size = a->backward * window->output_count * sizeof(float),
                                 .in = ROWS_OPERANDS({a->self, ACL_FLOAT}),
                                 .out = ROWS_OPERANDS({a->out, ACL_FLOAT})});
}

job_function *plan_im2col(struct plan *plan, struct im2col_arguments *a)
{
    const struct view *image = a->backward ? a->out : a->self;
    const struct view *columns = a->backward ? a->self : a->out;
    const struct window_arguments arguments = {.rank = 2,
                                               .kernel = a->kernelSize,
                                               .dilation = a->dilation,
                                               .padding = a->padding,
                                               .stride = a->stride};
    require_rank(plan, image, 3, 4);
    if (a->backward) {
        const struct window sizes = require_resizing(plan, image, 2, a->inputSize, 1);
        require_output_planes(plan, image, &sizes, *image);
    }
    const struct window window = require_window(plan, image, &arguments);
    if (REQUIRE(plan, view_dim(image, -3) <= ATTRIBUTE_MAX, "%s has too many channels",
                image->name)) {
        struct view shape = view_select(*image, image->rank - 1, 0);
        shape.dims[shape.rank - 2] *= window.taps;
        shape.dims[shape.rank - 1] = window.output_count;
        require_shape(plan, columns, &shape);
    }
    PLAN_KEEP(plan, window);
    return run_im2col;
}
