#ifndef BELAY_ACLNNOP_ACLNN_MV_H
#define BELAY_ACLNNOP_ACLNN_MV_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The product of a matrix and a vector. */
aclnnStatus aclnnMvGetWorkspaceSize(const aclTensor *self, const aclTensor *vec, aclTensor *out,
                                    int8_t cubeMathType, uint64_t *workspaceSize,
                                    aclOpExecutor **executor);
aclnnStatus aclnnMv(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                    aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
