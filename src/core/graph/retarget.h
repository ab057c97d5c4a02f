/* A task that gives a stored kernel launch the function and block count it finds in device memory.
 */
#pragma once

#include "core/graph/node.h"
#include "core/kernel/binary.h"

/* Task `task_id` of a stream that stores or captures, pinned. It must be a kernel launch. */
aclError retarget_find(struct stream *stream, uint32_t task_id, struct node **out);

/* `entry` holds the 64-bit key of a kernel of the binary, and `blocks` a 32-bit count. */
aclError retarget_submit(struct stream *stream, struct node *node, struct binary *binary,
                         const void *entry, const void *blocks);
