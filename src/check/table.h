/* A hash table from digests to pointers. Equal digests are taken for equal things. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* All zeros is empty. */
struct table {
    struct table_entry {
        uint64_t key;
        void *value; /* NULL in a free entry */
    } *entries;
    size_t count, capacity;
};

static inline uint64_t digest_add(uint64_t digest, uint64_t word)
{
    digest = (digest + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
    digest = (digest ^ digest >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return digest ^ digest >> 32;
}

static inline uint64_t digest_add_pointer(uint64_t digest, const void *pointer)
{
    return digest_add(digest, (uintptr_t)pointer);
}

static inline uint64_t digest_add_text(uint64_t digest, const char *text)
{
    for (; *text; text++)
        digest = digest_add(digest, (unsigned char)*text);
    return digest;
}

void *table_get(const struct table *table, uint64_t key);

/* `key` must be absent. */
void table_add(struct table *table, uint64_t key, void *value);

/* `key` must be present. */
void table_remove(struct table *table, uint64_t key);

/* Empties the table, passing each value to `release`. */
void table_clear(struct table *table, void (*release)(void *value));
