/* The aclop* operator calls, which Belay lacks (use aclnn). Kept so that includes resolve. */
#ifndef BELAY_ACL_OP_H
#define BELAY_ACL_OP_H

#include "acl_base.h"
#include "acl_rt.h"

#endif
