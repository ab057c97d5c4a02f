/*
 * The checker: an observer of the core that proves mistakes from one run, whatever its timing.
 *
 *     observer.c  the hooks, which take the lock and call the rest
 *     order/      what happens before what
 *     memory/     who last touched each byte, and what is still allocated
 *     host/       the host's own loads and stores
 *     report/     findings: their words, stacks, suppression and output
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Once, before any object or region exists. On failure `why` names the file at fault. */
bool check_start(char *why, size_t why_size);
