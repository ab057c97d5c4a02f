/* Hears of the host's own loads, stores and system calls on memory that it should leave alone. */
#pragma once

#include <stddef.h>

void touch_start(void);

/* Before a page is protected: a fault must reach the checker, whatever the program has set up. */
void touch_prepare_for_faults(void);

/*
 * A system call on a guarded page raises no signal, and leaves only EFAULT in errno. These look for
 * that as the thread enters and leaves the runtime. Without the checker's lock.
 */
void touch_enter_runtime(void);
void touch_leave_runtime(void);

/* Stand in for the program's calls, which use no byte, and yet fail on a guarded page. */
int touch_mlock(const void *address, size_t size);
int touch_mlock2(const void *address, size_t size, unsigned flags);
