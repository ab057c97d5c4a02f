/* Models. Belay runs captured and built models (rt/model.h); it does not load .om files. */
#ifndef BELAY_ACL_MDL_H
#define BELAY_ACL_MDL_H

#include "acl_base.h"
#include "acl_rt.h"

/* The flag of aclmdlRIBindStream: a head stream starts as soon as the model is executed. */
#define ACL_MODEL_STREAM_FLAG_HEAD 0x0U
#define ACL_MODEL_STREAM_FLAG_DEFAULT 0x7FFFFFFFU

#endif
