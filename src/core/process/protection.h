/*
 * Device pages carry a protection key that only threads doing device work hold. Where the host has
 * no keys, every thread can touch device memory.
 */
#pragma once

#include <stdbool.h>

/* -1 where there are none. */
int protection_key(void);

/*
 * Opens or closes device memory to the calling thread. Returns whether it was open, to be passed
 * back afterwards. A new thread inherits its creator's state; a signal handler starts closed.
 */
bool set_device_access(bool open);
