/* The names of C++ and Rust functions as they are written, without their parameters. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Looks for the C++ library's demangler. Call it with no lock held, since the loader has its own.
 */
void demangle_load(void);

/* Returns false, leaving `out` undefined, for a name that it cannot read. */
bool demangle(const char *name, char *out, size_t size);
