#pragma once

#include "tools/cc/host.h"

/* Writes aclrtlaunch_<kernel>.h for each kernel of the command's sources into the directory of its
 * output, which is the index that they all include. Files are touched only when they change. */
void write_launch_headers(const struct host *host);
