/*
 * The blocks of PyTorch's caching allocators, each the storage of a tensor.
 *
 * The allocator does not say which stream owns a block, and may rightly take one back while work on
 * it is queued. So a free proves nothing. The mistake shows when the next tenant races with the
 * last one, and these records then turn that race into what the user did.
 */
#pragma once

#include "check/memory/allocation.h"

/* A step of the host. */
struct host_step {
    struct stamp stamp;
    const struct stack *stack; /* NULL if it has not come */
};

struct tensor_block {
    struct extent addresses; /* first, since it is the search key */
    struct host_step made, freed;
    struct stamp placed, replaced; /* of this record, which may be what was left of a block */
    bool is_graphs_own;            /* it is in a graph's private pool, which keeps what is freed */
};

/* These take the checker's lock. */
void tensors_note_made(const void *address, size_t size);
void tensors_note_freed(const void *address);

/* The rest is under the lock. The records last until it is released. */

/* The block that was at the address when the program asked for `origin`; NULL if none is known. */
const struct tensor_block *tensors_find(const void *address, const struct origin *origin);

/* Judges an access as a whole. Returns its block if that may be read only where it was written. */
const struct tensor_block *tensors_check(const void *address, size_t span,
                                         const struct touch *touch);

/* `gap`, in the allocation, has not been written since the block was made. */
void tensors_note_unwritten(const struct tensor_block *block, const struct allocation *allocation,
                            struct extent gap, const struct touch *read);

/* Reports the reads of unwritten bytes that no race has explained. */
void tensors_report_unwritten(void);

/* The allocator has given this memory back to the runtime. */
void tensors_forget(const void *address, size_t size);
