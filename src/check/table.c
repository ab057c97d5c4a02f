#include "check/table.h"

#include <stdlib.h>

#include "check/own_heap.h"

/* Open addressing with linear probing, at most half full. */
static size_t position(const struct table *table, uint64_t key)
{
    size_t mask = table->capacity - 1;
    size_t at = key & mask;
    while (table->entries[at].value && table->entries[at].key != key)
        at = (at + 1) & mask;
    return at;
}

void *table_get(const struct table *table, uint64_t key)
{
    return table->count ? table->entries[position(table, key)].value : NULL;
}

static void grow(struct table *table)
{
    struct table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 8;
    table->entries = own_heap_zeroed(table->capacity * sizeof(*table->entries));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            table->entries[position(table, old.entries[i].key)] = old.entries[i];
    free(old.entries);
}

void table_add(struct table *table, uint64_t key, void *value)
{
    if (2 * ++table->count > table->capacity)
        grow(table);
    table->entries[position(table, key)] = (struct table_entry){key, value};
}

void table_remove(struct table *table, uint64_t key)
{
    size_t mask = table->capacity - 1;
    size_t at = position(table, key);
    table->entries[at].value = NULL;
    table->count--;

    /* Entries that probed past this one must find their place again. */
    for (at = (at + 1) & mask; table->entries[at].value; at = (at + 1) & mask) {
        struct table_entry entry = table->entries[at];
        table->entries[at].value = NULL;
        table->entries[position(table, entry.key)] = entry;
    }
}

void table_clear(struct table *table, void (*release)(void *value))
{
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value)
            release(table->entries[i].value);
    free(table->entries);
    *table = (struct table){0};
}
