/* Functions of the program's, each for one kind of occasion, in order of registration. */
#pragma once

#include "core/process/listeners.h"

struct callback {
    uint64_t serial;
    int kind;
    any_function *function;
    void *argument;
};

/* All zeros is empty. The owner provides the locking. */
struct callback_list {
    struct callback *entries;
    size_t count;
    uint64_t last_serial;
};

aclError callback_list_add(struct callback_list *list, int kind, any_function *function,
                           void *argument);

/* Whether it holds `function` for `kind`; or, if that is NULL, any function. */
bool callback_list_has(const struct callback_list *list, int kind, any_function *function);

/* Removes the oldest such entry, and returns whether there was one. */
bool callback_list_remove(struct callback_list *list, int kind, any_function *function);

/* Replaces `*cursor`, zeroed at first, by the next of its kind. The list may change in between. */
bool callback_list_next(const struct callback_list *list, int kind, struct callback *cursor);
