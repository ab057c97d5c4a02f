#ifndef BELAY_ACLNNOP_ACLNN_MM_H
#define BELAY_ACLNNOP_ACLNN_MM_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The matrix product of [M,K] and [K,N]. */
aclnnStatus aclnnMmGetWorkspaceSize(const aclTensor *self, const aclTensor *mat2, aclTensor *out,
                                    int8_t cubeMathType, uint64_t *workspaceSize,
                                    aclOpExecutor **executor);
aclnnStatus aclnnMm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                    aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
