/* Tensor descriptors for .om models, which Belay does not run. Kept so that includes resolve. */
#ifndef BELAY_ACL_BASE_MDL_H
#define BELAY_ACL_BASE_MDL_H

#include "acl_base_rt.h"

#endif
