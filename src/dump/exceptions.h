/* Exception dumps: a file for each failed task, and those that the program saves itself. */
#pragma once

/* From now on a failed task is dumped, whenever dump_wants_exceptions says so. */
void dump_exceptions_listen(void);
