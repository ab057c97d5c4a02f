/*
 * A process may end with work that has not run, and that still has a mistake to show. That work is
 * let finish first, whether the end is exit, _exit, abort, a crash or SIGTERM.
 */
#pragma once

#include <stdbool.h>

/* Runs all that can get further without the program. */
void ending_drain(void);

/*
 * Called after the drain. `status` is 0 unless the program is known to have failed. Returns a
 * status to exit with instead, or 0.
 */
typedef int ending_conclusion(bool exits, int status);

/* Takes charge of the abrupt ends, beneath any handler that the runtime installs later. */
void ending_start(ending_conclusion *conclude);

/* A stream exists. Until then an abrupt end is left alone. */
void ending_expect_work(void);

/* Stands in for the program's _exit. */
_Noreturn void ending_exit_at_once(int status);
