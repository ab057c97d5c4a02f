#include "base/json_text.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The length of the multi-byte character at `text`, or 0 if it is malformed. */
static size_t sequence_length(const unsigned char *text)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    size_t length = 2U + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t code = text[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code < lowest[length] || code > 0x10ffff || (code >> 11) == 0x1b ? 0 : length;
}

const char *json_quote(const char *text, char *out, size_t size)
{
    const size_t reserve = sizeof("\\u0000\"");
    size_t used = 0;
    out[used++] = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at && used + reserve <= size;) {
        size_t length = *at < 0x80 ? 1 : sequence_length(at);
        if (length == 0 || *at < ' ') {
            used += (size_t)snprintf(out + used, reserve, "\\u%04x", length ? *at : 0xfffdU);
            at++;
            continue;
        }
        if (*at == '"' || *at == '\\')
            out[used++] = '\\';
        memcpy(out + used, at, length);
        used += length;
        at += length;
    }
    memcpy(out + used, "\"", 2);
    return out;
}
