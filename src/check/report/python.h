/*
 * Python's call stacks, read from the interpreter's own records. Nothing here takes the GIL, runs
 * Python code or changes a reference count. Under the checker's lock.
 */
#pragma once

#include <stdbool.h>

#include "check/report/symbols.h"

enum {
    PYTHON_MAX_DEPTH = 48
};

/* Stacks with the same lines are one record, which lasts for good. */
struct python_stack {
    bool is_borrowed; /* from the thread on whose behalf this one works */
    size_t depth;
    const struct frame *frames[]; /* innermost first */
};

/* Looks for an interpreter in the process. */
void python_start(void);
bool python_is_present(void);

/* Whether the address is in the interpreter's own code. */
bool python_contains(const void *address);

/* This thread's frames, or NULL if it has none. */
const struct python_stack *python_stack_of_thread(void);

/* This thread is queuing work. If it runs Python, it is the one whose frames are borrowed. */
void python_follow_thread(void);

/* For a native library's helper thread: where the Python thread that last queued work is now. */
const struct python_stack *python_stack_borrowed(void);

/* The same for PyTorch's backward pass, which that thread waits for; on other threads, NULL. */
const struct python_stack *python_stack_of_backward(void);
