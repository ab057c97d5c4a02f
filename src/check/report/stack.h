/* The program's call stacks. Equal stacks are one record, which lasts for good. Under the lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    STACK_MAX_DEPTH = 24
};

struct stack {
    const struct python_stack *python; /* NULL if there are no Python frames */
    uint64_t key;                      /* stack_key's answer, once asked for */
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

/* Only the call's site and the Python frames, if there are any, which is much quicker. */
const struct stack *stack_of_call_in_brief(void);

/* Equal for stacks that are one place to the user, so that a mistake there is shown once. */
uint64_t stack_key(const struct stack *stack);

/* The same for the host's own access, which may be any of the instructions of a memcpy or a sum. */
uint64_t stack_key_of_access(const struct stack *stack);
