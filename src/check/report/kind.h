/* The kinds of finding, by the names that reports and suppression files use. */
#pragma once

#include "core/process/hooks.h"

enum {
    KIND_COUNT = FINDING_MISUSE + 1
};

static inline const char *kind_name(enum finding_kind kind)
{
    static const char *const names[KIND_COUNT] = {
        [FINDING_RACE] = "race",
        [FINDING_HOST_RACE] = "host-race",
        [FINDING_USE_AFTER_FREE] = "use-after-free",
        [FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
        [FINDING_PEER_ACCESS] = "peer-access",
        [FINDING_DEADLOCK] = "deadlock",
        [FINDING_KERNEL] = "kernel",
        [FINDING_COLLECTIVE] = "collective",
        [FINDING_UNINITIALIZED] = "uninitialized",
        [FINDING_LEAK] = "leak",
        [FINDING_API_ERROR] = "api-error",
        [FINDING_MISUSE] = "misuse",
    };
    return names[kind];
}

/* The others are warnings. */
static inline bool kind_is_error(enum finding_kind kind)
{
    return kind < FINDING_UNINITIALIZED;
}
