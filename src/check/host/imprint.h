/* Digests of bytes that the host must leave as they are. Under the checker's lock. */
#pragma once

#include "check/memory/allocation.h"

struct imprint {
    struct extent bytes; /* empty if none has been taken */
    uint64_t digest;
    struct vector_clock *known; /* the writes that had surely ended when it was taken */
};

/*
 * Takes a new imprint of `bytes`, as `actor` sees them. Returns whether the host's own code has
 * changed them since the last one.
 */
bool imprint_renew(struct imprint *imprint, struct allocation *allocation, struct extent bytes,
                   struct actor *actor);

/* Forgets it, and returns the same. */
bool imprint_end(struct imprint *imprint, struct allocation *allocation);

void imprint_forget(struct imprint *imprint);
