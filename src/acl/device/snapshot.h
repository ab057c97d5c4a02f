/* While a snapshot has the process locked, the calls that would change a device wait. */
#pragma once

#include <stdatomic.h>

#include "acl/acl_base.h"

extern atomic_bool snapshot_locked;

/* Blocks until the unlock. Fails only if that can never come. */
aclError snapshot_wait(void);
