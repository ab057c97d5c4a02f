/* AscendCL: the one header that most programs need. */
#ifndef BELAY_ACL_H
#define BELAY_ACL_H

#include "acl_mdl.h"
#include "acl_op.h"
#include "acl_rt.h"

#endif
