/* Text of any origin as a JSON string. */
#pragma once

#include <stddef.h>

/*
 * Writes `text` with its quotes, cut short at a character if `size` (at least 16) is too small.
 * Bytes that are not UTF-8 become U+FFFD, since names and paths need not be. Returns `out`.
 */
const char *json_quote(const char *text, char *out, size_t size);
