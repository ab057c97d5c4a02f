/* What the workloads need of a runtime. One program links them to Belay, another to PoCL. */
#pragma once

#include <stddef.h>

/* Queues, buffers and graphs are the runtime's own handles. Any failure ends the process. */
void backend_start(void);

void *queue_create(void);
void queue_wait(void *queue);
void queue_copy(void *queue, void *to, void *from, size_t size);
void queue_empty_kernel(void *queue);
/* Makes the later work of `second` wait, through an event, for the work now on `first`. */
void queue_order(void *first, void *second);

void *buffer_create(size_t size);
void buffer_destroy(void *buffer);
/* These two block. */
void buffer_fill(void *queue, void *buffer, unsigned char byte, size_t size);
unsigned char buffer_peek(void *queue, void *buffer, size_t offset);

/* A graph of `nodes` copies, one after the other. */
void *graph_record(void *queue, void *to, void *from, size_t size, size_t nodes);
void graph_launch(void *queue, void *graph);
