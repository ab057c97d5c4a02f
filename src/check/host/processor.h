/* What the signal handlers need to know of the processor. */
#pragma once

#include <stdbool.h>
#include <ucontext.h>

/* Of a page fault. */
bool processor_fault_is_store(const ucontext_t *context);

/* Whether a watchpoint stops after its instruction, rather than at it. */
extern const bool processor_watchpoint_is_late;

/* Whether the instruction that set off a watchpoint may have had a mask. Some processors count the
 * lanes that are masked out. */
bool processor_access_may_be_masked(const unsigned char *pc);
