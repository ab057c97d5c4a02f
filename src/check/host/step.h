/* What the watch needs of the processor, in a signal handler. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

void step_start(void);

const void *step_pc(const ucontext_t *context);
bool step_fault_is_store(const ucontext_t *context);

/* Has SIGTRAP raised after the interrupted instruction. Returns false where that cannot be done. */
bool step_begin(ucontext_t *context);
void step_end(ucontext_t *context);
