/* The engine for recurrent networks: layers of a cell, which run one way or both. */
#pragma once

#include "tensor/cell.h"
#include "tensor/job.h"

/* A pass is one direction of one layer. No size is 0. */
struct recurrence {
    const struct cell *cell;
    int64_t layers, directions, size;
    bool has_bias;
    /* For each pass: the weights of the input and of the hidden state, then any biases. */
    const struct view *parameters;
    const struct view *saved[LSTM_VALUES]; /* lists of [T, B, size] for each pass; or NULL */
    const int64_t *active;                 /* how many samples take each step; NULL for all */
};

/* A network's values, or their gradients. A state that is absent counts as zeros. */
struct recurrent_ends {
    struct view input, output;                /* [T, B, any] and [T, B, directions * size] */
    const struct view *initial[2], *final[2]; /* [passes, B, size], for each of the cell's states */
};

/* Writes the output, the final states and what is to be saved. */
void recurrence_forward(struct job *job, const struct recurrence *network,
                        const struct recurrent_ends *values);

/* From the gradients of the output, which may be absent, and final states, writes the others. */
void recurrence_backward(struct job *job, const struct recurrence *network,
                         const struct recurrent_ends *values,
                         const struct recurrent_ends *gradients, const struct view *d_parameters);
