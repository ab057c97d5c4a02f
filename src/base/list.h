/* Intrusive circular lists. A head and an unlinked node both point at themselves. */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"

struct list {
    struct list *next, *prev;
};

#define LIST_INIT(head) {&(head), &(head)}

/* Declares `item` and visits each element. The body may remove or free `item`, but no other. */
#define list_for_each(type, item, head, member)                                                    \
    for (type *item = list_item_at((head), (head)->next, offsetof(type, member)), *item##_next;    \
         item &&                                                                                   \
         (item##_next = list_item_at((head), item->member.next, offsetof(type, member)), 1);       \
         item = item##_next)

/* The first element, or NULL. */
#define list_first(type, head, member)                                                             \
    ((type *)list_item_at((head), (head)->next, offsetof(type, member)))

static inline void *list_item_at(const struct list *head, struct list *node, size_t offset)
{
    return node == head ? NULL : (char *)node - offset;
}

static inline void list_init(struct list *head)
{
    head->next = head->prev = head;
}

static inline bool list_is_empty(const struct list *head)
{
    return head->next == head;
}

static inline void list_append(struct list *head, struct list *node)
{
    node->next = head;
    node->prev = head->prev;
    head->prev->next = node;
    head->prev = node;
}

static inline void list_prepend(struct list *head, struct list *node)
{
    list_append(head->next, node);
}

/* Harmless on a node that is in no list. */
static inline void list_remove(struct list *node)
{
    node->prev->next = node->next;
    node->next->prev = node->prev;
    list_init(node);
}
