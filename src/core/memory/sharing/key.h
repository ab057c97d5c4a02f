/* The keys that programs pass to one another to share something. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SHARE_LOCATOR_BITS = 20,
    SHARE_KEY_TEXT_SIZE = 46, /* with its NUL */
};

struct share_key {
    uint32_t locator; /* names the exporter's socket, and is no secret */
    uint64_t secret[2];
};

/* Fills in a random secret: 128 bits, or with `as_number` the 44 that share_key_to_number keeps.
 * False, with errno set, if the kernel has no random bytes. */
bool share_key_draw(struct share_key *key, bool as_number);

bool share_key_equal(const struct share_key *a, const struct share_key *b);

/* The text is "belay1-LOCATOR-SECRET" in hexadecimal, where 1 is the version of the format. */
void share_key_to_text(const struct share_key *key, char text[SHARE_KEY_TEXT_SIZE]);

/* Accepts exactly what share_key_to_text writes. Reads no further than a NUL or `size` bytes. */
bool share_key_from_text(const char *text, size_t size, struct share_key *key);

uint64_t share_key_to_number(const struct share_key *key);
struct share_key share_key_from_number(uint64_t number);
