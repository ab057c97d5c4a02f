/* Bytes are accepted as a sharing key only if they are exactly what that key is written as. */
#include "core/memory/sharing/key.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct share_key key;
    struct share_key again;
    char text[SHARE_KEY_TEXT_SIZE];
    if (share_key_from_text((const char *)data, size, &key)) {
        share_key_to_text(&key, text);
        assert(memcmp(text, data, sizeof text) == 0);
    }

    uint64_t number = 0;
    memcpy(&number, data, size < sizeof number ? size : sizeof number);
    key = share_key_from_number(number);
    share_key_to_text(&key, text);
    assert(share_key_from_text(text, sizeof text, &again) && share_key_equal(&key, &again));
    assert(share_key_to_number(&again) == number);
    return 0;
}
