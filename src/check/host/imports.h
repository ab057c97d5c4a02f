/* Replaces functions for all loaded code but Belay's, by rewriting its tables of imports. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct import_patch {
    const char *name;
    void *replacement;
};

struct import_patches {
    const struct import_patch *each;
    size_t count;
};

/* Cheap when nothing has been loaded since the last call, which must have had the same patches. */
void imports_patch(const struct import_patches *sets, size_t set_count);

/* Whether the main program has a function of that name itself, which it then does not import. */
bool imports_program_defines(const char *name);
