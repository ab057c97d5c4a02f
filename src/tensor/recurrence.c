#include "tensor/recurrence.h"

#include <string.h>

#include "tensor/copy.h"
#include "tensor/product.h"
#include "tensor/sums.h"

enum parameter {
    INPUT_WEIGHT,
    HIDDEN_WEIGHT,
    INPUT_BIAS,
    HIDDEN_BIAS
};

/* The memory is dense floats, and serves one pass after another. */
struct pass {
    const struct recurrence *network;
    int64_t steps, batches;
    bool reversed;
    const struct view *parameters;
    const float *biases[2];
    struct view records;             /* [T + 2, B, values, size]: either end can hold the start */
    struct view of_input, of_hidden; /* [T, B, gates * size] */
    struct view outputs;             /* [T, B, directions * size], or their gradients */
    struct view d_states, d_carried; /* [B, states, size] and [B, size] */
    int64_t step;
};

static float *row_of(const struct view *view, int64_t step, int64_t sample)
{
    return (float *)view->base + step * view->strides[0] + sample * view->strides[1];
}

/* One value of the records of some steps, which count from -1. */
static struct view recorded(const struct pass *pass, int value, int64_t first, int64_t count)
{
    return view_narrow(view_select(pass->records, 2, value), 0, first + 1, count);
}

static struct view recorded_at(const struct pass *pass, int value, int64_t step)
{
    return view_select(recorded(pass, value, step, 1), 0, 0);
}

/* The step that comes after `done` others. */
static int64_t step_after(const struct pass *pass, int64_t done)
{
    return pass->reversed ? pass->steps - 1 - done : done;
}

static int64_t step_before(const struct pass *pass, int64_t step)
{
    return pass->reversed ? step + 1 : step - 1;
}

/* [T, B, size] as [T * B, size]. The steps follow one another as the samples do. */
static struct view as_matrix(struct view view)
{
    view.dims[1] *= view.dims[0];
    return view_select(view, 0, 0);
}

static struct view dense_copy(struct job *job, const struct view *view)
{
    return view_dense((void *)copy_to_array(job, *view, ACL_FLOAT), ACL_FLOAT, view);
}

static void copy_or_clear(struct job *job, struct view to, const struct view *from, int64_t index)
{
    if (from && view_present(from))
        copy_view(job, to, view_select(*from, 0, index));
    else
        copy_fill(job, to, SCALAR_ZERO);
}

static struct pass allocate_pass(struct job *job, const struct recurrence *network,
                                 const struct view *input)
{
    const int64_t steps = input->dims[0], batches = input->dims[1], size = network->size;
    const struct cell *cell = network->cell;
    return (struct pass){
        .network = network,
        .steps = steps,
        .batches = batches,
        .records = sums_allocate(job, &SHAPE(steps + 2, batches, cell->values, size)),
        .of_input = sums_allocate(job, &SHAPE(steps, batches, cell->gates * size)),
        .of_hidden = sums_allocate(job, &SHAPE(steps, batches, cell->gates * size)),
        .d_states = sums_allocate(job, &SHAPE(batches, cell->states, size)),
        .d_carried = sums_allocate(job, &SHAPE(batches, size))};
}

static void start_pass(struct job *job, struct pass *pass, int64_t index,
                       const struct recurrent_ends *values)
{
    const struct recurrence *network = pass->network;
    pass->reversed = index % network->directions;
    pass->parameters = network->parameters + index * (network->has_bias ? 4 : 2);
    for (int i = 0; i < network->cell->states; i++)
        copy_or_clear(job, recorded_at(pass, i, step_after(pass, -1)), values->initial[i], index);
}

static struct cell_step step_of(const struct pass *pass, int64_t sample)
{
    return (struct cell_step){pass->network->size, row_of(&pass->records, pass->step + 1, sample),
                              row_of(&pass->records, step_before(pass, pass->step) + 1, sample),
                              row_of(&pass->of_input, pass->step, sample),
                              row_of(&pass->of_hidden, pass->step, sample)};
}

static bool is_active(const struct pass *pass, int64_t sample)
{
    return !pass->network->active || sample < pass->network->active[pass->step];
}

static float *output_of(const struct pass *pass, int64_t sample)
{
    return row_of(&pass->outputs, pass->step, sample) + pass->reversed * pass->network->size;
}

/* A sample that takes no step keeps its state, and its output stays 0. */
static void step_forward(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct pass *pass = context;
    const struct cell *cell = pass->network->cell;
    for (int64_t sample = begin; sample < end; sample++) {
        const struct cell_step step = step_of(pass, sample);
        if (!is_active(pass, sample)) {
            memcpy(step.record, step.previous, cell->states * step.size * sizeof(float));
            continue;
        }
        if (pass->network->has_bias) {
            floats_add(step.of_input, pass->biases[0], 1, cell->gates * step.size);
            floats_add(step.of_hidden, pass->biases[1], 1, cell->gates * step.size);
        }
        cell->forward(&step);
        memcpy(output_of(pass, sample), step.record, step.size * sizeof(float));
    }
}

static void multiply(struct job *job, struct view c, struct view a, struct view b)
{
    if (!job->failed)
        product_run(job, (struct product){.a = a, .b = b, .c = c});
}

static void run_forward(struct job *job, struct pass *pass, const struct view *input)
{
    const struct view *parameters = pass->parameters;
    for (int i = 0; i < 2 && pass->network->has_bias; i++)
        pass->biases[i] = copy_to_array(job, parameters[INPUT_BIAS + i], ACL_FLOAT);
    multiply(job, as_matrix(pass->of_input), as_matrix(*input),
             view_transpose(parameters[INPUT_WEIGHT]));
    for (int64_t done = 0; done < pass->steps && !job->failed; done++) {
        pass->step = step_after(pass, done);
        multiply(job, view_select(pass->of_hidden, 0, pass->step),
                 recorded_at(pass, 0, step_before(pass, pass->step)),
                 view_transpose(parameters[HIDDEN_WEIGHT]));
        job_spread(job, pass->batches, 32 * pass->network->size, 0, step_forward, pass);
    }
}

void recurrence_forward(struct job *job, const struct recurrence *network,
                        const struct recurrent_ends *values)
{
    struct pass pass = allocate_pass(job, network, &values->input);
    struct view input = dense_copy(job, &values->input);
    for (int64_t index = 0; index < network->layers * network->directions; index++) {
        if (index % network->directions == 0) {
            input = index ? pass.outputs : input;
            pass.outputs = sums_allocate(job, &values->output);
        }
        if (job->failed)
            return;
        start_pass(job, &pass, index, values);
        run_forward(job, &pass, &input);
        for (int i = 0; i < network->cell->states; i++)
            copy_view(job, view_select(*values->final[i], 0, index),
                      recorded_at(&pass, i, step_after(&pass, pass.steps - 1)));
        for (int i = 0; i < network->cell->values && network->saved[i]; i++)
            copy_view(job, network->saved[i][index], recorded(&pass, i, 0, pass.steps));
    }
    copy_view(job, values->output, pass.outputs);
}

static void step_backward(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct pass *pass = context;
    const struct cell *cell = pass->network->cell;
    for (int64_t sample = begin; sample < end; sample++) {
        const struct cell_step step = step_of(pass, sample);
        float *d_state = row_of(&pass->d_states, sample, 0);
        if (is_active(pass, sample)) {
            floats_add(d_state, output_of(pass, sample), 1, step.size);
            cell->backward(&step, d_state);
        } else {
            memset(step.of_input, 0, cell->gates * step.size * sizeof(float));
            memset(step.of_hidden, 0, cell->gates * step.size * sizeof(float));
        }
    }
}

/* Leaves the gradients of the gates and of the initial states. */
static void run_backward(struct job *job, struct pass *pass)
{
    const int64_t size = pass->network->size;
    for (int64_t done = pass->steps; done-- && !job->failed;) {
        pass->step = step_after(pass, done);
        job_spread(job, pass->batches, 16 * size, 0, step_backward, pass);
        multiply(job, pass->d_carried, view_select(pass->of_hidden, 0, pass->step),
                 pass->parameters[HIDDEN_WEIGHT]);
        for (int64_t sample = 0; sample < pass->batches; sample++)
            floats_add(row_of(&pass->d_states, sample, 0), row_of(&pass->d_carried, sample, 0), 1,
                       size);
    }
}

/* Also adds to `d_input`. It uses up the gradients of the gates. */
static void write_parameter_gradients(struct job *job, const struct pass *pass,
                                      const struct view *out, const struct view *input,
                                      const struct view *d_input)
{
    const struct view of_input = as_matrix(pass->of_input), of_hidden = as_matrix(pass->of_hidden);
    const struct view part = sums_allocate(job, d_input);
    multiply(job, as_matrix(part), of_input, pass->parameters[INPUT_WEIGHT]);
    if (job->failed)
        return;
    floats_add((float *)d_input->base, (float *)part.base, 1, view_count(&part));
    multiply(job, out[INPUT_WEIGHT], view_transpose(of_input), as_matrix(*input));
    multiply(job, out[HIDDEN_WEIGHT], view_transpose(of_hidden),
             as_matrix(recorded(pass, 0, step_before(pass, 0), pass->steps)));
    if (pass->network->has_bias) {
        sums_finish(job, &out[INPUT_BIAS], &of_input);
        sums_finish(job, &out[HIDDEN_BIAS], &of_hidden);
    }
}

/* The saved outputs of a layer's directions, side by side. */
static struct view saved_outputs(struct job *job, const struct pass *pass, int64_t layer)
{
    const struct recurrence *network = pass->network;
    const struct view outputs = sums_allocate(job, &pass->outputs);
    for (int64_t way = 0; way < network->directions && !job->failed; way++)
        copy_view(job, view_narrow(outputs, 2, way * network->size, network->size),
                  network->saved[0][layer * network->directions + way]);
    return outputs;
}

void recurrence_backward(struct job *job, const struct recurrence *network,
                         const struct recurrent_ends *values,
                         const struct recurrent_ends *gradients, const struct view *d_parameters)
{
    const struct cell *cell = network->cell;
    struct pass pass = allocate_pass(job, network, &values->input);
    const struct view shape = SHAPE(pass.steps, pass.batches, network->directions * network->size);
    pass.outputs = view_present(&gradients->output) ? dense_copy(job, &gradients->output)
                                                    : sums_allocate(job, &shape);
    for (int64_t layer = network->layers; layer--;) {
        const struct view input =
            layer ? saved_outputs(job, &pass, layer - 1) : dense_copy(job, &values->input);
        const struct view d_input = sums_allocate(job, &input);
        for (int64_t way = 0; way < network->directions && !job->failed; way++) {
            const int64_t index = layer * network->directions + way;
            start_pass(job, &pass, index, values);
            for (int i = 0; i < cell->values; i++)
                copy_view(job, recorded(&pass, i, 0, pass.steps), network->saved[i][index]);
            for (int i = 0; i < cell->states; i++)
                copy_or_clear(job, view_select(pass.d_states, 1, i), gradients->final[i], index);
            run_backward(job, &pass);
            for (int i = 0; i < cell->states; i++)
                copy_view(job, view_select(*gradients->initial[i], 0, index),
                          view_select(pass.d_states, 1, i));
            write_parameter_gradients(job, &pass,
                                      d_parameters + (pass.parameters - network->parameters),
                                      &input, &d_input);
        }
        pass.outputs = d_input;
    }
    if (!job->failed)
        copy_view(job, gradients->input, pass.outputs);
}
