/* The part of launching that editing a stored launch shares. */
#pragma once

#include "core/kernel/binary.h"
#include "core/kernel/kernel.h"

/*
 * Given a launch with its blocks and arguments, checks `cfg`, which may be NULL, and fills in the
 * rest. The launch then points into `cfg`.
 */
aclError launch_configure(struct kernel_launch *launch, struct function *function,
                          const aclrtLaunchKernelCfg *cfg);
