#ifndef BELAY_ACLNNOP_ACLNN_UTIL_H
#define BELAY_ACLNNOP_ACLNN_UTIL_H

#define ACLNN_API __attribute__((visibility("default")))

#endif
