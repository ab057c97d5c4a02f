/* The cells of recurrent networks: one step for one sample, forwards and backwards. */
#pragma once

#include <stdint.h>

/* A record is what a step computes: several values of `size` floats each, the state first. */
enum lstm_value {
    LSTM_HIDDEN,
    LSTM_CELL,
    LSTM_INPUT, /* the gates, in the order of the weights */
    LSTM_FORGET,
    LSTM_CANDIDATE,
    LSTM_OUTPUT,
    LSTM_TANH_CELL,
    LSTM_VALUES
};

enum gru_value {
    GRU_HIDDEN,
    GRU_RESET, /* likewise */
    GRU_UPDATE,
    GRU_CANDIDATE,
    GRU_HIDDEN_PART, /* of the candidate, before the reset */
    GRU_VALUES
};

struct cell_step {
    int64_t size;
    float *record;
    const float *previous; /* state */
    /* The gates' arguments from each side, which are read; or their gradients, which are written.
     */
    float *of_input, *of_hidden;
};

struct cell {
    int gates, states, values;
    void (*forward)(const struct cell_step *step);
    /* Turns the gradient of the state into that of the previous one, less what the gates carry. */
    void (*backward)(const struct cell_step *step, float *d_state);
};

extern const struct cell lstm_cell, gru_cell;
