/* The types and status codes that all of AscendCL shares. */
#ifndef BELAY_ACL_BASE_H
#define BELAY_ACL_BASE_H

#include "acl_base_mdl.h"
#include "acl_base_rt.h"

#endif
