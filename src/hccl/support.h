/* Which operations and element types each chip has. */
#pragma once

#include "comm/signature.h"

/* Fails with HCCL_E_NOT_SUPPORT, and says what the chip does take. */
aclError support_check(const struct signature *signature);
