/*
 * A process may end with work that has not run, and that still has a mistake to show. That work is
 * let finish first, whether the end is exit, _exit, abort, a crash or SIGTERM.
 */
#pragma once

#include <stdbool.h>

/* Runs all that can get further without the program. */
void ending_drain(void);

/*
 * Takes charge of the abrupt ends, beneath any handler that the runtime installs later.
 * `conclude` is called after the drain, and returns a status to exit with instead, or 0.
 */
void ending_start(int (*conclude)(bool exits));

/* A stream exists. Until then an abrupt end is left alone. */
void ending_expect_work(void);

/* As a call returns, since it takes the loader's lock: redirects _exit if a stream is new. */
void ending_redirect(void);
