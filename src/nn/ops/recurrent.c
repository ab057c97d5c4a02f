/* LSTM and GRU networks, single steps of an LSTM, and their gradients. */
#include "operators/recurrent.h"

#include <inttypes.h>
#include <string.h>

#include "base/vmath.h"
#include "nn/base/layer_rules.h"
#include "tensor/copy.h"
#include "tensor/recurrence.h"
#include "tensor/rows.h"
#include "tensor/sums.h"

static const struct cell *cell_of(const struct recurrent_arguments *a)
{
    return a->is_gru ? &gru_cell : &lstm_cell;
}

struct saved_lists {
    struct tensors of[LSTM_VALUES];
};

/* In the order of a cell's record. */
static struct saved_lists saved_lists(const struct recurrent_arguments *a)
{
    if (a->is_gru)
        return (struct saved_lists){{a->hOut, a->rOut, a->zOut, a->nOut, a->hnOut}};
    return (struct saved_lists){
        {a->hOut, a->cOut, a->iOut, a->fOut, a->jOut, a->oOut, a->tanhCOut}};
}

static const struct view *initial_state(const struct recurrent_arguments *a, int which)
{
    return which < a->hx.count ? &a->hx.values[which] : which ? &absent_view : a->h0;
}

/* As [T, B, size]. */
static struct view by_steps(const struct recurrent_arguments *a, const struct view *view)
{
    if (view->rank == 2)
        return view_split(*view, 0, view_count(a->batchSizes));
    return a->batchFirst && view->rank == 3 ? view_move(*view, 1, 0) : *view;
}

static void run_recurrent(struct job *job)
{
    const struct recurrent_arguments *a = job->arguments;
    struct recurrence network = {.cell = cell_of(a),
                                 .layers = a->numLayers,
                                 .directions = 1 + a->bidirectional,
                                 .size = a->params.values[1].dims[1],
                                 .has_bias = a->hasBias,
                                 .parameters = a->params.values};
    const struct saved_lists lists = saved_lists(a);
    for (int i = 0; i < cell_of(a)->values; i++)
        network.saved[i] = lists.of[i].values;
    network.active = copy_to_array(job, *a->batchSizes, ACL_INT64);
    const struct recurrent_ends values = {by_steps(a, a->input),
                                          by_steps(a, a->output),
                                          {initial_state(a, 0), initial_state(a, 1)},
                                          {a->hy, a->cy}};
    for (int64_t t = 0; network.active && t < values.input.dims[0]; t++) {
        /* PyTorch's own packing has no padding, and so fewer rows than the first step needs. */
        if (network.active[t] < 0 || network.active[t] > values.input.dims[1])
            job_fail(job, "%s[%" PRId64 "] is %" PRId64 ", but input holds %" PRId64 " samples",
                     a->batchSizes->name, t, network.active[t], values.input.dims[1]);
    }
    if (!view_present(a->dxOut)) {
        recurrence_forward(job, &network, &values);
        return;
    }
    const struct recurrent_ends gradients = {
        by_steps(a, a->dxOut), values.output, {a->dhPrevOut, a->dcPrevOut}, {a->hy, a->cy}};
    recurrence_backward(job, &network, &values, &gradients, a->dparamsOut.values);
}

/* Unlike require_shape, it holds a tensor of one element to its rank too. */
static void require_exactly(struct plan *plan, const struct view *view, const struct view *shape)
{
    if (view_present(view) && require_shape(plan, view, shape))
        require_rank(plan, view, shape->rank, shape->rank);
}

static bool require_members(struct plan *plan, struct tensors list, int64_t count)
{
    return REQUIRE(plan, list.count == count, "%s has %" PRId64 " members, but must have %" PRId64,
                   list.name, list.count, count);
}

static void require_parameters(struct plan *plan, const struct recurrent_arguments *a,
                               struct tensors list, int64_t size)
{
    const int64_t each = a->hasBias ? 4 : 2, directions = 1 + a->bidirectional;
    const int64_t gates = cell_of(a)->gates * size;
    require_members(plan, list, a->params.count);
    for (int64_t i = 0; i < list.count && plan_ok(plan); i++) {
        const int64_t inputs = i < each * directions ? view_dim(a->input, -1) : directions * size;
        require_exactly(plan, &list.values[i],
                        i % each >= 2 ? &SHAPE(gates) : &SHAPE(gates, i % each ? size : inputs));
    }
}

static bool require_sequences(struct plan *plan, const struct recurrent_arguments *a)
{
    const bool packed = view_present(a->batchSizes);
    const int64_t steps = view_count(a->batchSizes);
    require_rank(plan, a->input, packed ? 2 : 3, packed ? 2 : 3);
    REQUIRE(plan, view_count(a->input), "input is empty");
    REQUIRE(plan, a->numLayers >= 1 && a->numLayers <= ATTRIBUTE_MAX,
            "numLayers is %" PRId64 ", but must be positive", a->numLayers);
    REQUIRE(plan, !a->train || a->numLayers == 1 || a->dropout == 0,
            "dropout between layers is not implemented");
    REQUIRE(plan, !a->outputMask.count, "outputMask is not implemented");
    return REQUIRE(plan, !packed || (steps && view_dim(a->input, 0) % steps == 0),
                   "input has shape %s, which does not hold %" PRId64 " equal steps",
                   view_shape_text(a->input).text, steps);
}

job_function *plan_recurrent(struct plan *plan, struct recurrent_arguments *a)
{
    if (!require_sequences(plan, a))
        return NULL;
    const int64_t directions = 1 + a->bidirectional, passes = a->numLayers * directions;
    if (!require_members(plan, a->params, passes * (a->hasBias ? 4 : 2)))
        return NULL;
    const struct view x = by_steps(a, a->input);
    const int64_t size = view_dim(&a->params.values[1], 1), steps = x.dims[0], batches = x.dims[1];
    REQUIRE(plan, size > 0, "the hidden state is empty");
    require_parameters(plan, a, a->params, size);
    if (a->hx.count)
        require_members(plan, a->hx, cell_of(a)->states);
    const struct view *const states[] = {initial_state(a, 0), initial_state(a, 1), a->hy, a->cy,
                                         a->dhPrevOut,        a->dcPrevOut};
    for (size_t i = 0; i < countof(states); i++)
        require_exactly(plan, states[i], &SHAPE(passes, batches, size));
    const struct view output = SHAPE(steps, batches, directions * size);
    const struct view moved = a->batchFirst ? view_move(output, 1, 0) : output;
    require_exactly(plan, a->output, &moved);
    const struct saved_lists lists = saved_lists(a);
    for (int i = 0; i < cell_of(a)->values && lists.of[i].values; i++) {
        for (int64_t pass = 0; pass < passes && require_members(plan, lists.of[i], passes); pass++)
            require_shape(plan, &lists.of[i].values[pass], &SHAPE(steps, batches, size));
    }
    require_exactly(plan, a->dxOut, a->input);
    if (view_present(a->dxOut))
        require_parameters(plan, a, a->dparamsOut, size);
    return run_recurrent;
}

/* Single steps. A row is a sample, and its scratch memory is this many times the cell's size. */

enum {
    GATES = 4,
    STEP_SCRATCH = LSTM_VALUES + 2 + 2 * GATES + 2
};

/* Lays out the scratch memory, with zeros but for the previous cell, which is in[0]. */
static struct cell_step step_in_scratch(const struct row *row)
{
    const int64_t size = row->length;
    float *record = memset(row->scratch, 0, STEP_SCRATCH * size * sizeof(float));
    float *previous = record + LSTM_VALUES * size, *gates = previous + 2 * size;
    memcpy(previous + size, row->in[0], size * sizeof(float));
    return (struct cell_step){size, record, previous, gates, gates + GATES * size};
}

static void fused_cell_row(const struct row *row)
{
    const struct cell_step step = step_in_scratch(row);
    const size_t bytes = step.size * sizeof(float);
    for (int i = 1; i <= 4; i++) {
        if (row->in[i])
            floats_add(i % 2 ? step.of_input : step.of_hidden, row->in[i], 1, GATES * step.size);
    }
    lstm_cell.forward(&step);
    memcpy(row->out[0], step.record, bytes);
    memcpy(row->out[1], step.record + LSTM_CELL * step.size, bytes);
    memcpy(row->out[2], step.record + LSTM_INPUT * step.size, GATES * bytes);
}

static void run_fused_cell(struct job *job)
{
    const struct fused_cell_arguments *a = job->arguments;
    const struct view gates = SHAPE(a->cx->dims[0], GATES * a->cx->dims[1]);
    const struct view input_bias = view_broadcast(*a->inputBias, &gates, 0);
    const struct view hidden_bias = view_broadcast(*a->hiddenBias, &gates, 0);
    rows_run(job, &(struct rows){.count = a->cx->dims[0],
                                 .compute = fused_cell_row,
                                 .scratch_size = STEP_SCRATCH * a->cx->dims[1] * sizeof(float),
                                 .in = ROWS_OPERANDS({.view = a->cx}, {.view = a->inputGates},
                                                     {.view = a->hiddenGates},
                                                     {.view = &input_bias}, {.view = &hidden_bias}),
                                 .out = ROWS_OPERANDS({.view = a->hyOut}, {.view = a->cyOut},
                                                      {.view = a->storageOut})});
}

job_function *plan_fused_cell(struct plan *plan, struct fused_cell_arguments *a)
{
    require_rank(plan, a->cx, 2, 2);
    const int64_t gates = GATES * view_dim(a->cx, 1);
    REQUIRE_SHAPES(plan, &SHAPE(view_dim(a->cx, 0), gates), a->inputGates, a->hiddenGates,
                   a->storageOut);
    REQUIRE_SHAPES(plan, &SHAPE(gates), a->inputBias, a->hiddenBias);
    REQUIRE_SHAPES(plan, a->cx, a->hyOut, a->cyOut);
    return run_fused_cell;
}

static void fused_cell_gradient_row(const struct row *row)
{
    const struct cell_step step = step_in_scratch(row);
    const size_t bytes = step.size * sizeof(float);
    float *d_state = step.of_hidden + GATES * step.size;
    vmath_apply(VMATH_TANH, step.record + LSTM_TANH_CELL * step.size, row->in[1], step.size);
    memcpy(step.record + LSTM_INPUT * step.size, row->in[2], GATES * bytes);
    for (int i = 0; i < 2; i++) {
        if (row->in[3 + i])
            memcpy(d_state + i * step.size, row->in[3 + i], bytes);
    }
    lstm_cell.backward(&step, d_state);
    memcpy(row->out[0], step.of_input, GATES * bytes);
    memcpy(row->out[1], d_state + step.size, bytes);
}

static void run_fused_cell_gradient(struct job *job)
{
    const struct fused_cell_gradient_arguments *a = job->arguments;
    const struct view d_gates = sums_allocate(job, a->storage);
    rows_run(job, &(struct rows){.count = a->cx->dims[0],
                                 .compute = fused_cell_gradient_row,
                                 .scratch_size = STEP_SCRATCH * a->cx->dims[1] * sizeof(float),
                                 .in = ROWS_OPERANDS({.view = a->cx}, {.view = a->cy},
                                                     {.view = a->storage}, {.view = a->gradHy},
                                                     {.view = a->gradC}),
                                 .out = ROWS_OPERANDS({.view = &d_gates}, {.view = a->gradCxOut})});
    if (view_count(&d_gates) && !job->failed)
        copy_view(job, *a->gradGatesOut, d_gates);
    sums_finish(job, a->gradBiasOut, &d_gates);
}

job_function *plan_fused_cell_gradient(struct plan *plan, struct fused_cell_gradient_arguments *a)
{
    require_rank(plan, a->cx, 2, 2);
    const int64_t gates = GATES * view_dim(a->cx, 1);
    REQUIRE_SHAPES(plan, &SHAPE(view_dim(a->cx, 0), gates), a->storage, a->gradGatesOut);
    require_shape(plan, a->gradBiasOut, &SHAPE(gates));
    REQUIRE_SHAPES(plan, a->cx, a->cy, a->gradHy, a->gradC, a->gradCxOut);
    return run_fused_cell_gradient;
}
