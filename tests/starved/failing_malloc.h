/* Stands in front of the C library's allocator, for the whole process, and refuses on request. */
#pragma once

#include <stdbool.h>

/* After `allowed` more allocations, the next `refused` fail. */
void starve_after(long allowed, long refused);

/* Lets all allocations succeed again. Returns whether any was refused. */
bool stop_starving(void);
