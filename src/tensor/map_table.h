/*
 * Functions of one 16-bit float, by table. For a large tensor it is quicker to compute all 65,536
 * results once, and they are the same as if each element had been computed.
 */
#pragma once

#include "tensor/map_large.h"

enum {
    TABLE_ENTRIES = 1 << 16,
    TABLE_MIN_COUNT = 8 * TABLE_ENTRIES, /* elements that repay the making of a table */
};

/* A wide kernel on every processor. Its second input is the table. */
map_kernel table_look_up;
