/*
 * Tasks that rewrite a stored task with what they find in device memory. Each goes on `stream`, and
 * its target is task `task_id` of `holder`, a stream that stores or captures.
 */
#pragma once

#include "core/graph/node.h"
#include "core/kernel/binary.h"

/* `entry` holds the key of a kernel of the binary, and `blocks` a count; both have 64 bits. */
aclError retarget_kernel(struct stream *stream, struct stream *holder, uint32_t task_id,
                         struct binary *binary, const void *entry, const void *blocks);

/* `info` holds an aclrtRandomNumTaskInfo, whose addresses, seed and count the target takes. */
aclError retarget_random(struct stream *stream, struct stream *holder, uint32_t task_id,
                         const void *info);
