/*
 * A stream's tasks, back to back in recycled chunks. Writers hold the stream's lock. The one reader
 * needs no lock for a record that it knows to be complete, which the stream's counters tell it.
 */
#pragma once

#include "base/sync.h"
#include "core/stream/task.h"

struct queue_writer {
    struct queue_chunk *chunk;
    char *cursor, *end;
    struct queue_chunk *spare;
};

struct queue_reader {
    struct queue_chunk *chunk;
    char *cursor;
    struct queue_chunk *_Atomic used; /* read to the end, for the writer to take back */
};

struct task *queue_append_chunk(struct queue_writer *writer, struct queue_reader *reader,
                                size_t size);
void queue_next_chunk(struct queue_reader *reader);

/* Room for a record, or NULL when the host is out of memory. */
static inline struct task *queue_append(struct queue_writer *writer, struct queue_reader *reader,
                                        size_t size)
{
    char *record = writer->cursor;
    if (unlikely((uintptr_t)writer->end - (uintptr_t)record < size))
        return queue_append_chunk(writer, reader, size);
    writer->cursor += size;
    return (struct task *)record;
}

/* The oldest record, which must exist. A record with no type ends a chunk. */
static inline struct task *queue_peek(struct queue_reader *reader)
{
    if (unlikely(!((struct task *)reader->cursor)->type))
        queue_next_chunk(reader);
    return (struct task *)reader->cursor;
}

/* The record after the one that queue_peek gave. It must exist too. */
const struct task *queue_peek_second(const struct queue_reader *reader);

static inline void queue_pop(struct queue_reader *reader, const struct task *task)
{
    reader->cursor += task->size;
}

/* Moves an empty queue back to the start of its chunk, which is warm. Needs both roles. */
void queue_rewind(struct queue_writer *writer, struct queue_reader *reader);

void queue_finish(struct queue_writer *writer, struct queue_reader *reader);
