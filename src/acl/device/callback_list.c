#include "acl/device/callback_list.h"

#include <stdlib.h>
#include <string.h>

#include "core/process/error.h"

static struct callback *find(const struct callback_list *list, int kind, any_function *function,
                             uint64_t after)
{
    for (size_t i = 0; i < list->count; i++) {
        struct callback *entry = &list->entries[i];
        if (entry->kind == kind && entry->serial > after &&
            (!function || entry->function == function))
            return entry;
    }
    return NULL;
}

aclError callback_list_add(struct callback_list *list, int kind, any_function *function,
                           void *argument)
{
    struct callback *entries = reallocarray(list->entries, list->count + 1, sizeof(*entries));
    if (!entries)
        return fail_no_memory();
    entries[list->count++] = (struct callback){++list->last_serial, kind, function, argument};
    list->entries = entries;
    return ACL_SUCCESS;
}

bool callback_list_has(const struct callback_list *list, int kind, any_function *function)
{
    return find(list, kind, function, 0);
}

bool callback_list_remove(struct callback_list *list, int kind, any_function *function)
{
    struct callback *entry = find(list, kind, function, 0);
    if (!entry)
        return false;
    list->count--;
    memmove(entry, entry + 1, (size_t)(list->entries + list->count - entry) * sizeof(*entry));
    return true;
}

bool callback_list_next(const struct callback_list *list, int kind, struct callback *cursor)
{
    const struct callback *entry = find(list, kind, NULL, cursor->serial);
    if (entry)
        *cursor = *entry;
    return entry;
}
