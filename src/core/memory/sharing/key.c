#include "core/memory/sharing/key.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#define KEY_PREFIX "belay1-"

enum {
    NUMBER_SECRET_BITS = 64 - SHARE_LOCATOR_BITS
};
#define NUMBER_SECRET_MASK ((UINT64_C(1) << NUMBER_SECRET_BITS) - 1)

bool share_key_draw(struct share_key *key, bool as_number)
{
    while (getrandom(key->secret, sizeof key->secret, 0) != sizeof key->secret)
        if (errno != EINTR)
            return false;
    if (as_number) {
        key->secret[0] &= NUMBER_SECRET_MASK;
        key->secret[1] = 0;
    }
    return true;
}

bool share_key_equal(const struct share_key *a, const struct share_key *b)
{
    return ((a->locator ^ b->locator) | (a->secret[0] ^ b->secret[0]) |
            (a->secret[1] ^ b->secret[1])) == 0;
}

void share_key_to_text(const struct share_key *key, char text[SHARE_KEY_TEXT_SIZE])
{
    snprintf(text, SHARE_KEY_TEXT_SIZE, KEY_PREFIX "%05" PRIx32 "-%016" PRIx64 "%016" PRIx64,
             key->locator & ((1U << SHARE_LOCATOR_BITS) - 1), key->secret[0], key->secret[1]);
}

static bool take_hex(const char **text, int digit_count, uint64_t *value)
{
    static const char digits[16] = "0123456789abcdef";
    *value = 0;
    for (int i = 0; i < digit_count; i++) {
        const char *digit = memchr(digits, *(*text)++, sizeof digits);
        if (!digit)
            return false;
        *value = *value << 4 | (uint64_t)(digit - digits);
    }
    return true;
}

bool share_key_from_text(const char *text, size_t size, struct share_key *key)
{
    if (size < SHARE_KEY_TEXT_SIZE || strnlen(text, size) != SHARE_KEY_TEXT_SIZE - 1 ||
        strncmp(text, KEY_PREFIX, strlen(KEY_PREFIX)) != 0)
        return false;
    text += strlen(KEY_PREFIX);
    uint64_t locator;
    if (!take_hex(&text, SHARE_LOCATOR_BITS / 4, &locator) || *text++ != '-')
        return false;
    key->locator = (uint32_t)locator;
    return take_hex(&text, 16, &key->secret[0]) && take_hex(&text, 16, &key->secret[1]);
}

uint64_t share_key_to_number(const struct share_key *key)
{
    return (uint64_t)key->locator << NUMBER_SECRET_BITS | key->secret[0];
}

struct share_key share_key_from_number(uint64_t number)
{
    return (struct share_key){.locator = (uint32_t)(number >> NUMBER_SECRET_BITS),
                              .secret = {number & NUMBER_SECRET_MASK}};
}
