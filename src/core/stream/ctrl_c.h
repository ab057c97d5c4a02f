/*
 * A handler for SIGINT often only sets a flag, as Python's does, and a thread that is stuck in a
 * wait never looks at it. So long waits listen for the signal too, in front of that handler.
 */
#pragma once

#include "base/clock.h"

/* A press stands for this long, since the program may wait again as it cleans up. */
#define CTRL_C_MEMORY (10 * SECOND)

/* In pairs, which may overlap. A program that has no handler is left to die of the signal. */
void ctrl_c_listen(void);
void ctrl_c_stop_listening(void);

/* When it was last heard, or 0. Further presses while one stands are not counted. */
uint64_t ctrl_c_time(void);
