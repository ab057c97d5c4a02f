#ifndef BELAY_ACLNNOP_ACLNN_SIGN_H
#define BELAY_ACLNNOP_ACLNN_SIGN_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* result = (self > 0) - (self < 0). */
aclnnStatus aclnnSignGetWorkspaceSize(const aclTensor *self, aclTensor *result,
                                      uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnSign(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                      aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
