/* Lists of kernel arguments, built call by call. */
#pragma once

#include "acl/acl_rt.h"
#include "belay/kernel_abi.h"

enum {
    MAX_ARGUMENTS = 128
};

/* What a finalized list holds. The bytes are the list's own. */
struct argument_block {
    const void *bytes;
    size_t size;
    aclrtPlaceHolderInfo placeholders[MAX_ARGUMENTS];
    size_t placeholder_count;
};

/* Fails unless the list can be launched. Where it does not suit `kernel`, tells the checker. */
aclError arguments_block(aclrtArgsHandle handle, const struct belay_kernel *kernel,
                         struct argument_block *block);
