/* A second view of the program's own memory, so that the checker can protect the first. Private
 * pages cannot be mapped twice, so they are moved into a memory file for as long as it lasts. */
#pragma once

#include <stddef.h>

/* NULL unless the range is whole pages of one private, writable, anonymous mapping. */
char *host_view_open(char *address, size_t size);

/* Gives the program private pages again, with the same bytes, unless it has unmapped them. */
void host_view_detach(char *address, const char *view, size_t size);

void host_view_close(char *view, size_t size);
