/* Building a message in an array, piece by piece. */
#pragma once

#include "base/compiler.h"

/* Adds to the string in `text` as much as fits. */
PRINTF_LIKE(3, 4) void string_append(char *text, size_t size, const char *format, ...);

#define APPEND(array, ...) string_append((array), sizeof(array), __VA_ARGS__)
