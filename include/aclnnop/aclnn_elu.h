#ifndef BELAY_ACLNNOP_ACLNN_ELU_H
#define BELAY_ACLNNOP_ACLNN_ELU_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* out = scale * (self > 0 ? self : alpha * expm1(inputScale * self)). */
aclnnStatus aclnnEluGetWorkspaceSize(const aclTensor *self, const aclScalar *alpha,
                                     const aclScalar *scale, const aclScalar *inputScale,
                                     aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor);
aclnnStatus aclnnElu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                     aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
