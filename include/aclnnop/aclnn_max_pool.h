#ifndef BELAY_ACLNNOP_ACLNN_MAX_POOL_H
#define BELAY_ACLNNOP_ACLNN_MAX_POOL_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The maximum of each window over the last two dimensions. */
aclnnStatus aclnnMaxPoolGetWorkspaceSize(const aclTensor *self, const aclIntArray *kernelShape,
                                         const aclIntArray *strides, int64_t autoPad,
                                         const aclIntArray *pads, const aclIntArray *dilations,
                                         int64_t ceilMode, aclTensor *out, uint64_t *workspaceSize,
                                         aclOpExecutor **executor);
aclnnStatus aclnnMaxPool(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                         aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
