/* Files and paths. Failures leave their cause in errno. */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"

/*
 * All of a regular file, with a NUL added, for the caller to free. Fails with EFBIG past `limit`
 * bytes, and with EINVAL for a directory, a pipe or a device, on which it never blocks.
 */
char *file_read(const char *path, size_t limit, size_t *size);

/* Words for a failure of file_read. */
const char *file_read_error(int error);

/* Opens for writing with the given further flags, making missing directories. -1 on failure. */
int file_create(const char *path, int flags);

/* `size` zero bytes in no file system, or -1. `name` shows in /proc. */
int file_create_in_memory(const char *name, size_t size);

bool file_write(int fd, const void *bytes, size_t size);

/* As `mkdir -p`, and the directory must be writable. */
bool directory_create(const char *path);

/* The formatted path, joined to the working directory if relative. The caller frees it. */
PRINTF_LIKE(1, 2) char *path_absolute(const char *format, ...);

/* The local time as names of files carry it: YYYYMMDDhhmmssmmm. */
void path_timestamp(char text[static 24]);
