/*
 * A harmless touch of a watched page raises SIGSEGV and then SIGTRAP. They must reach the checker,
 * although programs block all signals in their threads and install handlers whenever they like.
 */
#pragma once

#include "check/host/imports.h"

extern const struct import_patches signal_guard_patches;

void signal_guard_start(void);

/* Unblocks them, the first time that a thread calls it. It may have blocked them long before. */
void signal_guard_enter_thread(void);
