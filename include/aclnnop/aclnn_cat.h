#ifndef BELAY_ACLNNOP_ACLNN_CAT_H
#define BELAY_ACLNNOP_ACLNN_CAT_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Concatenates the tensors along dim. */
aclnnStatus aclnnCatGetWorkspaceSize(const aclTensorList *tensors, int64_t dim, aclTensor *out,
                                     uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnCat(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                     aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
