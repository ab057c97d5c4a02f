/*
 * Telling a wait that is slow from one that is dead. A wait is proved dead when no task can run, no
 * other process could change that, and every thread of the program sleeps until another wakes it.
 */
#pragma once

#include "core/stream/wait.h"

/*
 * Called now and then by a thread that sleeps in a wait. True means that the wait is to fail: it
 * has been explained on stderr and in the call's error message.
 */
bool hang_check(struct wait *wait, uint64_t now);

/* As that wait ends. */
void hang_forget(struct wait *wait);
