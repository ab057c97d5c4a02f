/* What happens around every public function. tools/exports.py writes the gates that use it. */
#pragma once

#include "core/process/thread.h"

/* Every public function, ended by an entry with no name. Generated from src/exports. */
extern const struct call_info call_table[];
extern const size_t call_count;

/*
 * Starts the runtime if need be. On failure the function's body is skipped; call_end follows either
 * way. A hand-written entry such as belay_launch brackets itself the same way.
 */
aclError call_begin(struct call *call, const struct call_info *info, const void *site);
void call_end(struct call *call, aclError result);

/* The body of a function that cannot work here. */
aclError call_refuse(aclError code, const char *reason);
