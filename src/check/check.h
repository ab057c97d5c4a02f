/*
 * The checker: an observer of the core that proves mistakes from one run, whatever its timing.
 *
 *     observer                     the hooks, which take the lock and call the rest
 *     actor, history               what happens before what
 *     shadow, allocation, carving  who last touched each byte, and the verdict on each access
 *     replay                       launches and updates of one model
 *     watch, redirect              the host's own loads and stores
 *     census, calls                leaks, and failed calls with their context
 *     finding, render, ...         reports
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Once, before any object or region exists. On failure `why` names the file at fault. */
bool check_start(char *why, size_t why_size);
