/* Projects include this header without calling its operators, which Belay does not provide. */
#ifndef BELAY_ACLNNOP_ACLNN_GER_H
#define BELAY_ACLNNOP_ACLNN_GER_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#endif
