/* Replaces functions for all loaded code but Belay's, by rewriting its tables of imports. */
#pragma once

struct import_patch {
    const char *name; /* NULL ends a list */
    void *replacement;
};

/* Cheap when nothing has been loaded since the last call, which must have had the same patches. */
void imports_patch(const struct import_patch *patches);
