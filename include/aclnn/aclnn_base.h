#ifndef BELAY_ACLNN_ACLNN_BASE_H
#define BELAY_ACLNN_ACLNN_BASE_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Optional: aclInit and aclFinalize cover the operators too. configPath is NULL or a JSON file. */
aclnnStatus aclnnInit(const char *configPath);
aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif

#endif
