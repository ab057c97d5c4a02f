/* Inputs that share memory with an output. */
#pragma once

#include "nn/base/operation.h"

/* Replaces each that an output would overwrite by a copy, so that all are as if read first. */
void protect_inputs(struct job *job, struct operation *operation);
