/* The calls that switch dumps on and off. */
#pragma once

#include "dump/dump.h"

/* For aclFinalize. */
void dump_finalize(void);
