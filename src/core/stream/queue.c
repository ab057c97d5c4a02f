#include "core/stream/queue.h"

#include <stdlib.h>

/* Small, so that two thousand streams with a few tasks each still fit in the caches. */
enum {
    CHUNK_BYTES = 4096 - 64
};

struct queue_chunk {
    struct queue_chunk *next;
    size_t capacity; /* after which there is room for the record that ends the chunk */
    _Alignas(TASK_ALIGNMENT) char bytes[];
};

static struct queue_chunk *take_chunk(struct queue_writer *writer, struct queue_reader *reader,
                                      size_t size)
{
    if (!writer->spare)
        writer->spare = atomic_exchange(&reader->used, NULL);
    struct queue_chunk *chunk = writer->spare;
    if (chunk && size <= CHUNK_BYTES) {
        writer->spare = chunk->next;
        return chunk;
    }
    size_t capacity = MAX(size, CHUNK_BYTES);
    chunk = malloc(sizeof(*chunk) + capacity + sizeof(struct task));
    if (chunk)
        chunk->capacity = capacity;
    return chunk;
}

struct task *queue_append_chunk(struct queue_writer *writer, struct queue_reader *reader,
                                size_t size)
{
    struct queue_chunk *chunk = take_chunk(writer, reader, size);
    if (!chunk)
        return NULL;
    chunk->next = NULL;
    if (writer->chunk) {
        writer->chunk->next = chunk;
        ((struct task *)writer->cursor)->type = NULL;
    } else {
        reader->chunk = chunk;
        reader->cursor = chunk->bytes;
    }
    writer->chunk = chunk;
    writer->cursor = chunk->bytes + size;
    writer->end = chunk->bytes + chunk->capacity;
    return (struct task *)chunk->bytes;
}

void queue_next_chunk(struct queue_reader *reader)
{
    struct queue_chunk *used = reader->chunk;
    reader->chunk = used->next;
    reader->cursor = reader->chunk->bytes;
    if (used->capacity > CHUNK_BYTES) {
        free(used);
        return;
    }
    struct queue_chunk *others = load_relaxed(&reader->used);
    do
        used->next = others;
    while (!atomic_compare_exchange_weak(&reader->used, &others, used));
}

const struct task *queue_peek_second(const struct queue_reader *reader)
{
    const struct task *first = (const struct task *)reader->cursor;
    const struct task *second = (const struct task *)(reader->cursor + first->size);
    return second->type ? second : (const struct task *)reader->chunk->next->bytes;
}

void queue_rewind(struct queue_writer *writer, struct queue_reader *reader)
{
    if (writer->chunk)
        writer->cursor = reader->cursor = writer->chunk->bytes;
}

static void free_chunks(struct queue_chunk *chunk)
{
    while (chunk) {
        struct queue_chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

void queue_finish(struct queue_writer *writer, struct queue_reader *reader)
{
    free_chunks(writer->spare);
    free_chunks(reader->used);
    free_chunks(reader->chunk);
}
