/*
 * The vendor's log, steered by the ASCEND_* variables, which are read on first use. A line that
 * cannot be written is dropped: logging never fails a call. Thread-safe, and safe after a fork.
 */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
    LOG_LEVEL_NONE,
    LOG_LEVEL_EVENT, /* has a switch of its own, and goes to the run log */
};

/* Whether the user set any of the variables. Until then Belay logs only what a call asks it to. */
bool log_is_configured(void);

/* One line, if its level is enabled. `module` is "RUNTIME", "ASCENDCL" or "APP". */
PRINTF_LIKE(3, 4) void log_write(const char *module, enum log_level level, const char *format, ...);
