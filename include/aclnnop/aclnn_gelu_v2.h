#ifndef BELAY_ACLNNOP_ACLNN_GELU_V2_H
#define BELAY_ACLNNOP_ACLNN_GELU_V2_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* GELU: exact if approximate is 0, the tanh approximation if it is 1. */
aclnnStatus aclnnGeluV2GetWorkspaceSize(const aclTensor *x, int64_t approximate, aclTensor *y,
                                        uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnGeluV2(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                        aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
