#include "tensor/cell.h"

#include <string.h>

#include "base/simd.h"
#include "base/vmath.h"

/* out = sigmoid(a + b) */
static void open_gates(float *out, const float *a, const float *b, int64_t count)
{
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        out[i] = -(a[i] + b[i]);
    vmath_apply(VMATH_EXP, out, out, count);
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        out[i] = 1 / (1 + out[i]);
}

static float *value(const struct cell_step *step, int which)
{
    return step->record + which * step->size;
}

static void lstm_forward(const struct cell_step *step)
{
    const int64_t n = step->size;
    const float *a = step->of_input, *b = step->of_hidden, *old_cell = step->previous + n;
    float *input = value(step, LSTM_INPUT), *forget = value(step, LSTM_FORGET);
    float *candidate = value(step, LSTM_CANDIDATE), *output = value(step, LSTM_OUTPUT);
    float *cell = value(step, LSTM_CELL), *squashed = value(step, LSTM_TANH_CELL);
    open_gates(input, a, b, 2 * n);
    open_gates(output, a + 3 * n, b + 3 * n, n);
    SIMD_LOOP
    for (int64_t i = 0; i < n; i++)
        candidate[i] = a[2 * n + i] + b[2 * n + i];
    vmath_apply(VMATH_TANH, candidate, candidate, n);
    SIMD_LOOP
    for (int64_t i = 0; i < n; i++)
        cell[i] = forget[i] * old_cell[i] + input[i] * candidate[i];
    vmath_apply(VMATH_TANH, squashed, cell, n);
    SIMD_LOOP
    for (int64_t i = 0; i < n; i++)
        step->record[i] = output[i] * squashed[i];
}

static void lstm_backward(const struct cell_step *step, float *d_state)
{
    const int64_t n = step->size;
    const float *input = value(step, LSTM_INPUT), *forget = value(step, LSTM_FORGET);
    const float *candidate = value(step, LSTM_CANDIDATE), *output = value(step, LSTM_OUTPUT);
    const float *squashed = value(step, LSTM_TANH_CELL), *old_cell = step->previous + n;
    float *d = step->of_input;
    SIMD_LOOP
    for (int64_t i = 0; i < n; i++) {
        const float d_hidden = d_state[i];
        const float d_cell =
            d_state[n + i] + d_hidden * output[i] * (1 - squashed[i] * squashed[i]);
        d[i] = d_cell * candidate[i] * input[i] * (1 - input[i]);
        d[n + i] = d_cell * old_cell[i] * forget[i] * (1 - forget[i]);
        d[2 * n + i] = d_cell * input[i] * (1 - candidate[i] * candidate[i]);
        d[3 * n + i] = d_hidden * squashed[i] * output[i] * (1 - output[i]);
        d_state[i] = 0;
        d_state[n + i] = d_cell * forget[i];
    }
    memcpy(step->of_hidden, d, 4 * n * sizeof(*d));
}

static void gru_forward(const struct cell_step *step)
{
    const int64_t n = step->size;
    float *reset = value(step, GRU_RESET), *update = value(step, GRU_UPDATE);
    float *candidate = value(step, GRU_CANDIDATE), *part = value(step, GRU_HIDDEN_PART);
    open_gates(reset, step->of_input, step->of_hidden, 2 * n);
    SIMD_LOOP
    for (int64_t i = 0; i < n; i++) {
        part[i] = step->of_hidden[2 * n + i];
        candidate[i] = step->of_input[2 * n + i] + reset[i] * part[i];
    }
    vmath_apply(VMATH_TANH, candidate, candidate, n);
    SIMD_LOOP
    for (int64_t i = 0; i < n; i++)
        step->record[i] = candidate[i] + update[i] * (step->previous[i] - candidate[i]);
}

static void gru_backward(const struct cell_step *step, float *d_state)
{
    const int64_t n = step->size;
    const float *reset = value(step, GRU_RESET), *update = value(step, GRU_UPDATE);
    const float *candidate = value(step, GRU_CANDIDATE), *part = value(step, GRU_HIDDEN_PART);
    float *a = step->of_input, *b = step->of_hidden;
    SIMD_LOOP
    for (int64_t i = 0; i < n; i++) {
        const float d_candidate = d_state[i] * (1 - update[i]) * (1 - candidate[i] * candidate[i]);
        a[i] = b[i] = d_candidate * part[i] * reset[i] * (1 - reset[i]);
        a[n + i] = b[n + i] =
            d_state[i] * (step->previous[i] - candidate[i]) * update[i] * (1 - update[i]);
        a[2 * n + i] = d_candidate;
        b[2 * n + i] = d_candidate * reset[i];
        d_state[i] *= update[i];
    }
}

const struct cell lstm_cell = {4, 2, LSTM_VALUES, lstm_forward, lstm_backward};
const struct cell gru_cell = {3, 1, GRU_VALUES, gru_forward, gru_backward};
