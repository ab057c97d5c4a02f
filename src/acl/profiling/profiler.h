/* The state behind aclprofInit and its relatives, as far as other families need it. */
#pragma once

#include "acl/acl_base.h"

/* For the "profiler" object of aclInit's config. An empty `path` is the working directory. */
aclError profiler_start_configured(const char *path);
void profiler_stop_configured(void);

/* Whether a collection that includes ACL_PROF_MSPROFTX is running. */
bool profiler_takes_marks(void);

/* Subscriptions and sessions exclude each other. Joining fails while there is a session. */
aclError profiler_add_subscription(void);
void profiler_remove_subscription(void);
