/* Copies and formatting that are told the size of the destination. Link with -lc_sec. */
#ifndef BELAY_SECUREC_H
#define BELAY_SECUREC_H

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int errno_t;

/* Results besides EINVAL and ERANGE. After an _AND_RESET failure the destination is cleared. */
#define EOK 0
#define EINVAL_AND_RESET (EINVAL | 0x80)
#define ERANGE_AND_RESET (ERANGE | 0x80)
#define EOVERLAP_AND_RESET 182

/* A larger destMax is taken for a negative number, and refused with ERANGE. */
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL
#define SECUREC_STRING_MAX_LEN 0x7fffffffUL

errno_t memset_s(void *dest, size_t destMax, int c, size_t count);
errno_t memcpy_s(void *dest, size_t destMax, const void *src, size_t count);
errno_t memmove_s(void *dest, size_t destMax, const void *src, size_t count);

/* A string that does not fit is an error, never cut short. */
errno_t strcpy_s(char *dest, size_t destMax, const char *src);
errno_t strncpy_s(char *dest, size_t destMax, const char *src, size_t count);
errno_t strcat_s(char *dest, size_t destMax, const char *src);
errno_t strncat_s(char *dest, size_t destMax, const char *src, size_t count);

/* The length written, or -1 if it did not fit. The forms with a count keep what did fit. */
int sprintf_s(char *dest, size_t destMax, const char *format, ...);
int vsprintf_s(char *dest, size_t destMax, const char *format, va_list arguments);
int snprintf_s(char *dest, size_t destMax, size_t count, const char *format, ...);
int vsnprintf_s(char *dest, size_t destMax, size_t count, const char *format, va_list arguments);

#ifdef __cplusplus
}
#endif

#endif
