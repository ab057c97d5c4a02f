#ifndef BELAY_ACLNNOP_ACLNN_UTIL_H
#define BELAY_ACLNNOP_ACLNN_UTIL_H

/* For libraries of custom operators, which mark their exports with it. */
#define ACLNN_API __attribute__((visibility("default")))

#endif
