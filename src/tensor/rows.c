#include "tensor/rows.h"

#include "tensor/elements.h"

enum {
    /* Short rows are read and written together, about this many elements at a time. */
    BATCH = 512,
    ALIGNMENT = 64,
};

struct lane {
    struct view view;
    aclDataType as;
    int64_t length;
    size_t row_size; /* in bytes */
    size_t buffer;   /* its place in the scratch memory */
    bool present;
};

struct rows_pass {
    const struct rows *rows;
    struct lane in[ROWS_MAX_INPUTS], out[ROWS_MAX_OUTPUTS];
    int64_t batch;
    size_t scratch_size;
};

static size_t reserve(struct rows_pass *pass, size_t size)
{
    const size_t place = pass->scratch_size;
    pass->scratch_size += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return place;
}

static void prepare_lane(struct rows_pass *pass, struct lane *lane,
                         const struct rows_operand *operand)
{
    lane->present = operand->view && view_present(operand->view);
    if (!lane->present)
        return;
    lane->view = view_compact(*operand->view);
    lane->as = operand->as;
    lane->length = view_count(&lane->view) / pass->rows->count;
    lane->row_size = lane->length * dtype_size(lane->as);
    lane->buffer = reserve(pass, pass->batch * lane->row_size);
}

static void compute_batch(const struct rows_pass *pass, int64_t first, int64_t count, char *scratch)
{
    struct row row = {
        .length = pass->in[0].length, .scratch = scratch, .context = pass->rows->context};
    const char *in[ROWS_MAX_INPUTS] = {0};
    char *out[ROWS_MAX_OUTPUTS] = {0};
    for (int i = 0; i < ROWS_MAX_INPUTS; i++) {
        const struct lane *lane = &pass->in[i];
        if (lane->present)
            in[i] = elements_read(&lane->view, first * lane->length, count * lane->length, lane->as,
                                  scratch + lane->buffer);
    }
    for (int i = 0; i < ROWS_MAX_OUTPUTS; i++) {
        const struct lane *lane = &pass->out[i];
        if (lane->present)
            out[i] = elements_in_place(&lane->view, first * lane->length, count * lane->length,
                                       lane->as, scratch + lane->buffer);
    }
    for (int64_t index = 0; index < count; index++) {
        for (int i = 0; i < ROWS_MAX_INPUTS; i++)
            row.in[i] = in[i] ? in[i] + index * pass->in[i].row_size : NULL;
        for (int i = 0; i < ROWS_MAX_OUTPUTS; i++)
            row.out[i] = out[i] ? out[i] + index * pass->out[i].row_size : NULL;
        pass->rows->compute(&row);
    }
    for (int i = 0; i < ROWS_MAX_OUTPUTS; i++) {
        const struct lane *lane = &pass->out[i];
        if (lane->present)
            elements_write(&lane->view, first * lane->length, count * lane->length, lane->as,
                           out[i]);
    }
}

static void compute_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct rows_pass *pass = context;
    for (int64_t first = begin; first < end; first += pass->batch)
        compute_batch(pass, first, min64(pass->batch, end - first), scratch);
}

void rows_run(struct job *job, const struct rows *rows)
{
    if (!rows->count)
        return;
    const int64_t length = max64(1, view_count(rows->in[0].view) / rows->count);
    struct rows_pass pass = {.rows = rows, .batch = clamp64(BATCH / length, 1, rows->count)};
    reserve(&pass, rows->scratch_size);
    for (int i = 0; i < ROWS_MAX_INPUTS; i++)
        prepare_lane(&pass, &pass.in[i], &rows->in[i]);
    for (int i = 0; i < ROWS_MAX_OUTPUTS; i++)
        prepare_lane(&pass, &pass.out[i], &rows->out[i]);
    job_spread(job, rows->count, 4 * length, pass.scratch_size, compute_rows, &pass);
}
