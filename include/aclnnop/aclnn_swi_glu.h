#ifndef BELAY_ACLNNOP_ACLNN_SWI_GLU_H
#define BELAY_ACLNNOP_ACLNN_SWI_GLU_H

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Splits x in two along dim, and multiplies the SiLU of the first half by the second. */
aclnnStatus aclnnSwiGluGetWorkspaceSize(const aclTensor *x, int64_t dim, const aclTensor *out,
                                        uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus aclnnSwiGlu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                        aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
