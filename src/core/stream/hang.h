/*
 * Telling a wait that is slow from one that is dead. A wait is proved dead only when every thread
 * of the program is in an untimed wait, no task can run, and no other process could change that.
 */
#pragma once

#include "core/stream/wait.h"

/* Whether any task or callback can get further without the program's help. It ends grace periods.
 */
bool work_is_moving(void);

/*
 * Called now and then by a thread that sleeps in an untimed wait. True means that the wait is to
 * fail: it has been explained on stderr and in the call's error message.
 */
bool hang_check(struct wait *wait, uint64_t now);
