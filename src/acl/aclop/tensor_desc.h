/* aclTensorDesc: an element type, a shape and a format. */
#pragma once

#include <stdbool.h>

#include "acl/acl_base.h"

/* Whether it is live, and its elements are stored in row-major order. */
bool tensor_desc_is_plain(const aclTensorDesc *desc);
