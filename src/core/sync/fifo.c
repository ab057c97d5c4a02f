#include "core/sync/fifo.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/process/error.h"
#include "core/stream/wait.h"

struct fifo_wait {
    struct wait wait;
    const struct fifo *fifo;
    bool for_room;
};

/* One lock for all, since a message may cross any number of fifos at once. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct route *table;
static size_t table_size;

struct message *message_create(size_t size)
{
    struct message *message = size <= PTRDIFF_MAX / 2 ? malloc(sizeof(*message) + size) : NULL;
    if (message)
        message->size = size;
    return message;
}

void fifo_init(struct fifo *fifo, size_t capacity)
{
    fifo->capacity = capacity;
    list_init(&fifo->messages);
}

static bool is_ready(const struct fifo *fifo, bool for_room)
{
    return for_room ? fifo->count < fifo->capacity : fifo->count > 0;
}

static void push_locked(struct fifo *fifo, struct message *message)
{
    list_append(&fifo->messages, &message->link);
    fifo->count++;
}

static struct message *pop_locked(struct fifo *fifo)
{
    struct message *message = list_first(struct message, &fifo->messages, link);
    list_remove(&message->link);
    fifo->count--;
    return message;
}

/* Moves the source's oldest message along all of its routes, if each can take a copy. */
static bool forward_locked(struct fifo *source)
{
    const struct message *oldest = list_first(struct message, &source->messages, link);
    struct list copies = LIST_INIT(copies);
    bool can_move = oldest;
    for (size_t i = 0; i < table_size && can_move; i++) {
        if (table[i].source != source)
            continue;
        struct message *copy =
            is_ready(table[i].destination, true) ? message_create(oldest->size) : NULL;
        can_move = copy;
        if (copy) {
            memcpy(copy->bytes, oldest->bytes, oldest->size);
            list_append(&copies, &copy->link);
        }
    }

    const struct route *route = table;
    list_for_each (struct message, copy, &copies, link) {
        while (route->source != source)
            route++;
        if (can_move)
            push_locked(route++->destination, copy);
        else
            free(copy);
    }
    if (can_move)
        free(pop_locked(source));
    return can_move;
}

/* Ends every change: lets messages flow as far as they can, and has the waiters look again. */
static void settle_and_unlock(void)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t i = 0; i < table_size; i++)
            moved |= forward_locked(table[i].source);
    }
    pthread_mutex_unlock(&mutex);
    wait_wake_all();
}

static bool wait_is_over(struct wait *wait, bool will_sleep)
{
    (void)will_sleep;
    const struct fifo_wait *self = container_of(wait, struct fifo_wait, wait);
    return self->fifo->closed || is_ready(self->fifo, self->for_room);
}

static void describe_wait(const struct wait *wait, char *text, size_t size)
{
    const struct fifo_wait *self = (const struct fifo_wait *)wait;
    snprintf(text, size, "%s in %s", self->for_room ? "room" : "a message", self->fifo->label);
}

/* On success the mutex is held, and the fifo is ready. */
static aclError lock_when_ready(const struct fifo *fifo, bool for_room, int32_t timeout)
{
    if (timeout < -1)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the timeout is %d; -1 waits for ever", timeout);
    uint64_t deadline = deadline_after(timeout < 0 ? FOREVER : (uint64_t)timeout * MILLISECOND);
    for (;;) {
        pthread_mutex_lock(&mutex);
        if (!fifo->closed && is_ready(fifo, for_room))
            return ACL_SUCCESS;
        pthread_mutex_unlock(&mutex);

        uint64_t now = clock_now();
        if (fifo->closed)
            return fail(ACL_ERROR_FAILURE, "%s has been destroyed", fifo->label);
        if (now >= deadline)
            return fail(for_room ? ACL_ERROR_RT_QUEUE_FULL : ACL_ERROR_RT_QUEUE_EMPTY, "%s is %s",
                        fifo->label, for_room ? "full" : "empty");
        struct fifo_wait wait = {{.is_over = wait_is_over,
                                  .describe = describe_wait,
                                  .timeout = deadline == FOREVER ? FOREVER : deadline - now,
                                  .for_host = true},
                                 fifo,
                                 for_room};
        if (wait_for(&wait.wait) == WAIT_HUNG)
            return ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
    }
}

aclError fifo_put(struct fifo *fifo, struct message *message, int32_t timeout)
{
    aclError err = lock_when_ready(fifo, true, timeout);
    if (err) {
        free(message);
        return err;
    }
    push_locked(fifo, message);
    settle_and_unlock();
    return ACL_SUCCESS;
}

aclError fifo_take(struct fifo *fifo, int32_t timeout, struct message **out)
{
    aclError err = lock_when_ready(fifo, false, timeout);
    if (err)
        return err;
    *out = pop_locked(fifo);
    settle_and_unlock();
    return ACL_SUCCESS;
}

void fifo_put_back(struct fifo *fifo, struct message *message)
{
    pthread_mutex_lock(&mutex);
    list_prepend(&fifo->messages, &message->link);
    fifo->count++;
    settle_and_unlock();
}

void fifo_clear(struct fifo *fifo)
{
    pthread_mutex_lock(&mutex);
    while (fifo->count)
        free(pop_locked(fifo));
    settle_and_unlock();
}

void fifo_close(struct fifo *fifo)
{
    fifo->closed = true;
    wait_wake_all();
}

static size_t find_locked(struct route route)
{
    size_t i = 0;
    while (i < table_size &&
           (table[i].source != route.source || table[i].destination != route.destination))
        i++;
    return i;
}

/* `seen` has a flag for each route, so that none is followed twice. */
static bool leads_to_locked(const struct fifo *from, const struct fifo *to, bool *seen)
{
    bool leads = from == to;
    for (size_t i = 0; i < table_size && !leads; i++) {
        if (table[i].source == from && !seen[i]) {
            seen[i] = true;
            leads = leads_to_locked(table[i].destination, to, seen);
        }
    }
    return leads;
}

static aclError add_locked(struct route route)
{
    if (find_locked(route) < table_size)
        return ACL_SUCCESS;
    struct route *grown = reallocarray(table, table_size + 1, sizeof(*table));
    if (!grown)
        return fail_no_memory();
    table = grown;
    bool *seen = calloc(table_size + 1, sizeof(bool));
    if (!seen)
        return fail_no_memory();
    bool closes_cycle = leads_to_locked(route.destination, route.source, seen);
    free(seen);
    if (closes_cycle)
        return fail(ACL_ERROR_FAILURE, "a route from %s to %s would close a cycle",
                    route.source->label, route.destination->label);
    table[table_size++] = route;
    return ACL_SUCCESS;
}

aclError routes_add(const struct route *routes, size_t count)
{
    aclError err = ACL_SUCCESS;
    pthread_mutex_lock(&mutex);
    size_t size_before = table_size;
    for (size_t i = 0; i < count && !err; i++)
        err = add_locked(routes[i]);
    if (err)
        table_size = size_before;
    settle_and_unlock();
    return err;
}

void routes_remove(const struct route *routes, size_t count)
{
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < count; i++) {
        size_t at = find_locked(routes[i]);
        if (at < table_size)
            memmove(&table[at], &table[at + 1], (--table_size - at) * sizeof(*table));
    }
    settle_and_unlock();
}

aclError routes_for_each(aclError (*visit)(struct route route, void *argument), void *argument)
{
    aclError err = ACL_SUCCESS;
    pthread_mutex_lock(&mutex);
    for (size_t i = 0; i < table_size && !err; i++)
        err = visit(table[i], argument);
    pthread_mutex_unlock(&mutex);
    return err;
}
