/* --summary: time and bytes by operator, kernel, other task and call. */
#pragma once

#include "trace/timeline.h"

/* Has the totals printed on stderr when this process exits. */
void summary_start(void);

/* Does nothing unless started. Thread-safe. */
void summary_add(const struct slice *slice);
