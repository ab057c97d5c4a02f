/*
 * The addresses of device memory that the program holds are inaccessible, and the runtime works
 * through a second view. But a kernel's raw loads and stores use the program's addresses, so the
 * span that one touches is opened, to every thread, until no kernel is running.
 */
#pragma once

#include <stdbool.h>

struct span;

/* Around each kernel. Leaving returns whether any span is open. */
void aperture_enter(void);
bool aperture_leave(void);

/* Between those, before a raw access or in the handler of its fault. False unless `address` is
 * device memory. */
bool aperture_open(const void *address);

void aperture_close_if_idle(void);

/* Before the span moves, or its pages are replaced. A running kernel opens again what it needs.
 * NULL is ignored. */
void aperture_forget(const struct span *span);
