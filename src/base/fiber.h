/*
 * Fibers: functions that run on a guarded stack of their own and can be suspended. A fiber stays on
 * the thread that started it, so the code in it may keep addresses of thread-local variables.
 * ASan, TSan, valgrind and gdb are told of every stack and switch.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

struct fiber;

/* NULL if there is no address space for the stack. */
struct fiber *fiber_create(size_t stack_size);

/* The fiber may be suspended, but not running. */
void fiber_destroy(struct fiber *fiber);

/* Both run the fiber until it yields (false), or until its function ends or is abandoned (true). */
bool fiber_start(struct fiber *fiber, void (*function)(void *), void *argument);
bool fiber_resume(struct fiber *fiber);

/* These two are called on the fiber. Abandoning drops its frames without unwinding them. */
void fiber_yield(struct fiber *fiber);
_Noreturn void fiber_abandon(struct fiber *fiber);

/*
 * For a signal handler that interrupted the fiber, given the handler's third argument: when the
 * handler returns, the fiber is abandoned instead of continued. Leaving by that door, rather than
 * by a jump, restores the signal mask.
 */
void fiber_abandon_after_signal(struct fiber *fiber, void *signal_context);

/* The address of the instruction that a signal interrupted. */
uintptr_t signal_context_pc(const void *signal_context);

bool fiber_guard_contains(const struct fiber *fiber, uintptr_t address);
