/* Exception dumps: a file for each failed task, and those that the program saves itself. */
#pragma once

#include "dump/dump.h"

/* From now on a failed task is dumped, whenever dump_wants_exceptions says so. */
void dump_exceptions_listen(void);

/* The tensors have passed region_check. `tag` may be NULL. */
aclError dump_save_exception(int device, const char *name, const char *tag,
                             const acldumpTensorInfo *tensors, size_t count);
