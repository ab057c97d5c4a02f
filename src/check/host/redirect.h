/*
 * A system call on a protected page fails with EFAULT instead of faulting. So the program's calls
 * of read, write and their kin are pointed at wrappers, which pass the device's view of the buffer
 * and tell the watch what was touched. check/host/other_calls.h has the other calls.
 */
#pragma once

#include <stdbool.h>

void redirect_start(void);

/* False in a program that defines these functions itself, as one with clang's sanitizers does. */
bool redirect_is_possible(void);

/* Asks that libraries loaded since the last time be redirected too. */
void redirect_request(void);

/* Does what was asked. It enters the loader, so no lock of the runtime may be held. */
void redirect_refresh(void);
