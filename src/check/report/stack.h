/* The program's call stacks. Equal stacks are one record, which lasts for good. Under the lock. */
#pragma once

#include <stddef.h>

enum {
    STACK_MAX_DEPTH = 24
};

struct stack {
    size_t depth;
    const void *frames[]; /* return addresses, innermost first */
};

/* Loads the unwinder. Without one, every stack is a single frame. */
void stack_start(void);

/* Outwards from the call in progress; NULL if this thread is in none. */
const struct stack *stack_of_call(void);

/* Outwards from the frame that `site` returns to. Slow. */
const struct stack *stack_from(const void *site);

/* From a signal handler: outwards from the instruction that was interrupted. */
const struct stack *stack_of_fault(const void *pc);

/* One return address alone; NULL for NULL. */
const struct stack *stack_of_site(const void *site);

/* Without its innermost frames in the C library, where one memcpy is many instructions. */
const struct stack *stack_outside_libc(const struct stack *stack);
