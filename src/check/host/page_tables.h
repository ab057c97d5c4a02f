/*
 * mprotect visits every resident page, which for a large block takes as long as copying it. So
 * before pages are protected, their page tables are moved aside whole, and moved back when they are
 * opened. Both places show the same file, so this changes only speed, and may be left undone: a
 * page without its table is faulted in again. Under the checker's lock.
 */
#pragma once

#include <stddef.h>

struct tables_aside;

/* Each takes the tables that lie wholly within the range, which is part of a heap block. */
void page_tables_set_aside(struct tables_aside **list, char *start, size_t size);
void page_tables_put_back(struct tables_aside **list, const char *start, size_t size);

/* Drops whatever is still aside. */
void page_tables_discard(struct tables_aside **list);
