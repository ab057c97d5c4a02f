/* The AscendCL runtime, one header for each family of calls. */
#ifndef BELAY_ACL_RT_H
#define BELAY_ACL_RT_H

#include "acl_base.h"
#include "acl_rt_allocator.h"
#include "acl_rt_memory_soma.h"
#include "rt/copy.h"
#include "rt/device.h"
#include "rt/dump.h"
#include "rt/error.h"
#include "rt/event.h"
#include "rt/kernel.h"
#include "rt/mapping.h"
#include "rt/memory.h"
#include "rt/model.h"
#include "rt/process.h"
#include "rt/stream.h"

#endif
