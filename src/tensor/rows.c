#include "tensor/rows.h"

#include "tensor/elements.h"

enum {
    /* Short rows are read and written together, about this many elements at a time. */
    BATCH = 512,
    ALIGNMENT = 64,
};

struct buffered {
    struct view view;
    aclDataType as;
    int64_t length;
    size_t row_size; /* in bytes */
    size_t buffer;   /* its place in the scratch memory */
    bool present;
};

struct rows_pass {
    const struct rows *rows;
    struct buffered *in, *out;
    int64_t batch, band;
    size_t scratch_size;
};

static size_t reserve(struct rows_pass *pass, size_t size)
{
    const size_t place = pass->scratch_size;
    pass->scratch_size += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return place;
}

static void prepare_operand(struct rows_pass *pass, struct buffered *operand,
                            const struct rows_operand *given)
{
    operand->present = view_present(given->view);
    if (!operand->present)
        return;
    operand->view = view_compact(*given->view);
    operand->as = given->as;
    operand->length = view_count(&operand->view) / pass->rows->count;
    operand->row_size = operand->length * dtype_size(operand->as);
    operand->buffer = reserve(pass, pass->batch * operand->row_size);
}

static void compute_batch(const struct rows_pass *pass, int64_t first, int64_t count, char *scratch)
{
    const int inputs = pass->rows->in.count, outputs = pass->rows->out.count;
    const char *in[inputs];
    char *out[outputs];
    const void *row_in[inputs];
    void *row_out[outputs];
    struct row row = {row_in, row_out, pass->in[0].length, first, scratch, pass->rows->context};
    for (int i = 0; i < inputs; i++) {
        const struct buffered *operand = &pass->in[i];
        in[i] = NULL;
        if (operand->present)
            in[i] = elements_read(&operand->view, first * operand->length, count * operand->length,
                                  operand->as, scratch + operand->buffer);
    }
    for (int i = 0; i < outputs; i++) {
        const struct buffered *operand = &pass->out[i];
        out[i] = NULL;
        if (operand->present)
            out[i] =
                elements_in_place(&operand->view, first * operand->length, count * operand->length,
                                  operand->as, scratch + operand->buffer);
    }
    for (int64_t index = 0; index < count; index++, row.index++) {
        for (int i = 0; i < inputs; i++)
            row_in[i] = in[i] ? in[i] + index * pass->in[i].row_size : NULL;
        for (int i = 0; i < outputs; i++)
            row_out[i] = out[i] ? out[i] + index * pass->out[i].row_size : NULL;
        pass->rows->compute(&row);
    }
    for (int i = 0; i < outputs; i++) {
        const struct buffered *operand = &pass->out[i];
        if (operand->present)
            elements_write(&operand->view, first * operand->length, count * operand->length,
                           operand->as, out[i]);
    }
}

static void compute_rows(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct rows_pass *pass = context;
    end = min64(end * pass->band, pass->rows->count);
    for (int64_t first = begin * pass->band; first < end; first += pass->batch)
        compute_batch(pass, first, min64(pass->batch, end - first), scratch);
}

void rows_run(struct job *job, const struct rows *rows)
{
    if (!rows->count || job->failed)
        return;
    const int64_t length = max64(1, view_count(rows->in.items[0].view) / rows->count);
    struct buffered in[rows->in.count], out[rows->out.count];
    struct rows_pass pass = {
        rows, in, out, clamp64(BATCH / length, 1, rows->count), max64(1, rows->band), 0};
    reserve(&pass, rows->scratch_size);
    for (int i = 0; i < rows->in.count; i++)
        prepare_operand(&pass, &in[i], &rows->in.items[i]);
    for (int i = 0; i < rows->out.count; i++)
        prepare_operand(&pass, &out[i], &rows->out.items[i]);
    job_spread(job, divide_up(rows->count, pass.band), 4 * length * pass.band, pass.scratch_size,
               compute_rows, &pass);
}
