/* Formats of tensors. */
#pragma once

#include <stdbool.h>

#include "acl/acl_base.h"

/* Whether it only names the axes, and does not store the elements in blocks. */
static inline bool is_plain_format(aclFormat format)
{
    switch (format) {
    case ACL_FORMAT_ND:
    case ACL_FORMAT_NC:
    case ACL_FORMAT_NCL:
    case ACL_FORMAT_NCHW:
    case ACL_FORMAT_NHWC:
    case ACL_FORMAT_HWCN:
    case ACL_FORMAT_NCDHW:
    case ACL_FORMAT_NDHWC: return true;
    default: return false;
    }
}
