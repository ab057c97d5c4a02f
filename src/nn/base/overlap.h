/* Operands that share memory with an output. */
#pragma once

#include "nn/base/operation.h"

/*
 * Replaces each input that an output would overwrite by a copy, so that all are as if read first.
 * Keeps the job to one thread if an element may be written twice, so that the result is repeatable.
 */
void handle_overlaps(struct job *job, struct operation *operation);
