/*
 * The mappings that were ended last. Their addresses go back to a reservation, or to the host, so
 * no region is left to say who unmapped them. Under the checker's lock.
 */
#pragma once

#include "check/memory/allocation.h"

void unmapped_remember(const struct allocation *mapping);

/* Reports a use after free, and returns true, if some of these bytes were in one and are in no
 * other now. */
bool unmapped_explain(const char *start, size_t size, const struct touch *touch);
