// Belay does not run Ascend 950's C API yet. Including this is fine, and using it is one error.
#pragma once

#include "../kernel_operator.h"

#define BELAY_NO_C_API                                                                             \
    BELAY_STOP("this kernel uses the Ascend 950 C API, which Belay does not run yet")

// A kernel in that API starts with one of these.
#define asc_init BELAY_NO_C_API
#define asc_copy_gm2ub BELAY_NO_C_API
#define asc_copy_gm2ub_sync BELAY_NO_C_API
#define asc_copy_gm2ub_align BELAY_NO_C_API
#define asc_copy_gm2l1 BELAY_NO_C_API
#define asc_get_block_idx BELAY_NO_C_API
#define asc_sync BELAY_NO_C_API
#define asc_sync_notify BELAY_NO_C_API
