/* The acltdt queues, which programs name by a number on the current device. */
#pragma once

#include "core/process/object.h"
#include "core/stream/device.h"
#include "core/sync/fifo.h"

struct message_queue {
    struct object object;
    struct fifo fifo;
    const struct device *device;
    uint32_t id;
    char name[FIFO_NAME_SIZE];
    struct list link;
};

/* While this is held no queue is made or destroyed, so a route never outlives its ends. */
extern pthread_mutex_t message_queues_mutex;

/* Fails with `code` if the device has no such queue. */
aclError message_queue_find_locked(const struct device *device, uint32_t id, aclError code,
                                   struct message_queue **out);

/*
 * The accessors of attributes, routes and queries pass a field as bytes, and share their rules.
 * A `place` of NULL stands for an unknown type.
 */
struct field {
    void *place;
    size_t size;
};

aclError field_set(struct field field, size_t size, const void *value);
aclError field_get(struct field field, size_t room, size_t *size, void *value);
