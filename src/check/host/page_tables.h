/*
 * mprotect visits every resident page, which for a large block takes as long as copying it. So
 * before pages are protected, their page tables are moved aside whole, and moved back when they are
 * opened. Both places show the same file, so this changes only speed, and may be left undone: a
 * page without its table is faulted in again. Under the lock.
 */
#pragma once

#include "check/memory/allocation.h"

/* Each takes the tables that lie wholly within these bytes of the block. */
void page_tables_set_aside(struct allocation *allocation, struct extent bytes);
void page_tables_put_back(struct allocation *allocation, struct extent bytes);

/* Drops whatever is still aside. */
void page_tables_discard(struct allocation *allocation);
