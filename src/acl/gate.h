/* What happens around every public function. tools/generate writes the gates that use it. */
#pragma once

#include "core/process/thread.h"

/* The functions that --fail may name, ended by NULL. Generated. */
extern const char *const failable_calls[];

/*
 * Starts the runtime if need be. On failure the function's body is skipped; call_end follows either
 * way. A hand-written entry such as belay_launch brackets itself the same way.
 */
aclError call_begin(struct call *call, const struct call_info *info, const void *site);
void call_end(struct call *call, aclError result);

/* The body of a function that cannot work here. */
aclError call_refuse(aclError code, const char *reason);
