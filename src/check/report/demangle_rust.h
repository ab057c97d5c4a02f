/* Both of Rust's manglings. No library that reads them is on every host. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Gives the path, without hashes and generic arguments. False if `name` is not Rust's. */
bool demangle_rust(const char *name, char *out, size_t size);
