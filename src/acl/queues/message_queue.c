#include "acl/queues/message_queue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl_tdt_queue.h"
#include "acl/handle.h"
#include "core/memory/copy.h"

enum {
    DEFAULT_DEPTH = 8,
    USER_DATA_SIZE = 96, /* opens every message */
};

struct attributes {
    struct object object;
    char name[FIFO_NAME_SIZE];
    uint32_t depth;
};

pthread_mutex_t message_queues_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list queues = LIST_INIT(queues);
static struct id_pool queue_ids;

static void finish_queue(struct object *object)
{
    fifo_clear(&container_of(object, struct message_queue, object)->fifo);
}

static const struct object_type queue_type = {.name = "queue", .finish = finish_queue};
static const struct object_type attributes_type = {.name = "queue attribute"};

static aclError check_field(struct field field, const void *value)
{
    if (!value)
        return fail_null(value);
    return field.place ? ACL_SUCCESS : fail(ACL_ERROR_INVALID_PARAM, "the type is unknown");
}

aclError field_set(struct field field, size_t size, const void *value)
{
    aclError err = check_field(field, value);
    if (!err && size > field.size)
        err =
            fail(ACL_ERROR_INVALID_PARAM, "len is %zu; the value has %zu bytes", size, field.size);
    if (!err)
        memcpy(field.place, value, size);
    return err;
}

aclError field_get(struct field field, size_t room, size_t *size, void *value)
{
    aclError err =
        size ? check_field(field, value) : fail(ACL_ERROR_INVALID_PARAM, "paramRetSize is NULL");
    if (!err && room < field.size)
        err =
            fail(ACL_ERROR_INVALID_PARAM, "len is %zu; the value has %zu bytes", room, field.size);
    if (err)
        return err;
    memcpy(value, field.place, field.size);
    *size = field.size;
    return ACL_SUCCESS;
}

acltdtQueueAttr *acltdtCreateQueueAttr(void)
{
    struct attributes *attributes = object_create(&attributes_type, sizeof(*attributes));
    if (attributes)
        attributes->depth = DEFAULT_DEPTH;
    return handle_or_null(attributes);
}

aclError acltdtDestroyQueueAttr(const acltdtQueueAttr *attr)
{
    return handle_destroy(&attributes_type, attr);
}

/* The name travels as a pointer, for which the caller has made room at `name`. */
static struct field attribute_field(struct attributes *attributes, acltdtQueueAttrType type,
                                    const char **name)
{
    switch (type) {
    case ACL_TDT_QUEUE_NAME_PTR: return (struct field){name, sizeof(*name)};
    case ACL_TDT_QUEUE_DEPTH_UINT32: return (struct field){&attributes->depth, sizeof(uint32_t)};
    default: return (struct field){0};
    }
}

aclError acltdtSetQueueAttr(acltdtQueueAttr *attr, acltdtQueueAttrType type, size_t len,
                            const void *param)
{
    struct attributes *attributes;
    const char *name = NULL;
    aclError err = object_lookup(&attributes_type, attr, &attributes);
    if (!err)
        err = field_set(attribute_field(attributes, type, &name), len, param);
    if (err || type != ACL_TDT_QUEUE_NAME_PTR)
        return err;
    if (len != sizeof(name) || !name || strnlen(name, FIFO_NAME_SIZE) == FIFO_NAME_SIZE)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "the name is passed as the address of a char pointer, with len %zu, and has at "
                    "most %d characters",
                    sizeof(name), FIFO_NAME_SIZE - 1);
    memmove(attributes->name, name, strlen(name) + 1);
    return ACL_SUCCESS;
}

aclError acltdtGetQueueAttr(const acltdtQueueAttr *attr, acltdtQueueAttrType type, size_t len,
                            size_t *paramRetSize, void *param)
{
    struct attributes *attributes;
    aclError err = object_lookup(&attributes_type, attr, &attributes);
    if (err)
        return err;
    const char *name = attributes->name;
    return field_get(attribute_field(attributes, type, &name), len, paramRetSize, param);
}

aclError message_queue_find_locked(const struct device *device, uint32_t id, aclError code,
                                   struct message_queue **out)
{
    list_for_each (struct message_queue, queue, &queues, link) {
        if (queue->device == device && queue->id == id) {
            object_pin(&queue->object);
            *out = queue;
            return ACL_SUCCESS;
        }
    }
    return fail(code, "device %d has no queue %u", device->id, id);
}

static aclError find_queue(uint32_t id, struct message_queue **out)
{
    struct context *context;
    aclError err = context_current(&context);
    if (err)
        return err;
    pthread_mutex_lock(&message_queues_mutex);
    err = message_queue_find_locked(context->device, id, ACL_ERROR_RT_PARAM_INVALID, out);
    pthread_mutex_unlock(&message_queues_mutex);
    return err;
}

static aclError create_locked(const struct device *device, const struct attributes *attributes,
                              uint32_t *out)
{
    const uint32_t max_queues = 8192;
    list_for_each (struct message_queue, other, &queues, link)
        if (other->device == device && *other->name && strcmp(other->name, attributes->name) == 0)
            return fail(ACL_ERROR_RT_PARAM_INVALID, "queue %u is already named \"%s\"", other->id,
                        other->name);
    int id = id_pool_take(&queue_ids, max_queues);
    if (id < 0)
        return fail(ACL_ERROR_RT_OVER_LIMIT, "all %u queues are in use", max_queues);
    struct message_queue *queue = object_create(&queue_type, sizeof(*queue));
    if (!queue) {
        id_pool_give(&queue_ids, id);
        return fail_no_memory();
    }
    fifo_init(&queue->fifo, attributes->depth);
    snprintf(queue->fifo.label, sizeof(queue->fifo.label), "queue %d", id);
    memcpy(queue->name, attributes->name, sizeof(queue->name));
    queue->device = device;
    *out = queue->id = (uint32_t)id;
    list_append(&queues, &queue->link);
    return ACL_SUCCESS;
}

aclError acltdtCreateQueue(const acltdtQueueAttr *attr, uint32_t *qid)
{
    static const struct attributes defaults = {.depth = DEFAULT_DEPTH};
    if (!qid)
        return fail_null(qid);
    const struct attributes *attributes = &defaults;
    struct context *context;
    aclError err = attr ? object_lookup(&attributes_type, attr, &attributes) : ACL_SUCCESS;
    if (!err)
        err = context_current(&context);
    if (err)
        return err;
    if (attributes->depth < FIFO_MIN_CAPACITY || attributes->depth > FIFO_MAX_CAPACITY)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the depth must be %d to %d, not %u",
                    FIFO_MIN_CAPACITY, FIFO_MAX_CAPACITY, attributes->depth);
    pthread_mutex_lock(&message_queues_mutex);
    err = create_locked(context->device, attributes, qid);
    pthread_mutex_unlock(&message_queues_mutex);
    return err;
}

static aclError check_not_on_route(struct route route, void *fifo)
{
    if (route.source != fifo && route.destination != fifo)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_FAILURE, "unbind the route from %s to %s first", route.source->label,
                route.destination->label);
}

aclError acltdtDestroyQueue(uint32_t qid)
{
    struct message_queue *queue;
    aclError err = find_queue(qid, &queue);
    if (err)
        return err;
    pthread_mutex_lock(&message_queues_mutex);
    err = routes_for_each(check_not_on_route, &queue->fifo);
    if (!err)
        err = object_retire(&queue->object);
    if (!err) {
        list_remove(&queue->link);
        id_pool_give(&queue_ids, (int)qid);
        fifo_close(&queue->fifo);
    }
    pthread_mutex_unlock(&message_queues_mutex);
    return err;
}

static aclError check_data(const void *data, size_t size, size_t user_size)
{
    if (!data)
        return fail_null(data);
    if (size == 0 || size > PTRDIFF_MAX)
        return fail(ACL_ERROR_INVALID_PARAM, "dataSize is %zu", size);
    if (user_size > USER_DATA_SIZE)
        return fail(ACL_ERROR_INVALID_PARAM, "user data has at most %d bytes, not %zu",
                    USER_DATA_SIZE, user_size);
    return ACL_SUCCESS;
}

aclError acltdtEnqueueData(uint32_t qid, const void *data, size_t dataSize, const void *userData,
                           size_t userDataSize, int32_t timeout, uint32_t rsv)
{
    (void)rsv;
    struct message_queue *queue;
    aclError err = check_data(data, dataSize, userDataSize);
    if (!err)
        err = find_queue(qid, &queue);
    if (err)
        return err;
    struct message *message = message_create(USER_DATA_SIZE + dataSize);
    if (!message)
        return fail_no_memory();
    memset(message->bytes, 0, USER_DATA_SIZE);
    if (userData)
        memcpy(message->bytes, userData, userDataSize);
    err = copy_now(message->bytes + USER_DATA_SIZE, data, dataSize);
    if (!err)
        return fifo_put(&queue->fifo, message, timeout);
    free(message);
    return err;
}

aclError acltdtDequeueData(uint32_t qid, void *data, size_t dataSize, size_t *retDataSize,
                           void *userData, size_t userDataSize, int32_t timeout)
{
    if (!retDataSize)
        return fail_null(retDataSize);
    struct message_queue *queue;
    struct message *message;
    aclError err = check_data(data, dataSize, userDataSize);
    if (!err)
        err = find_queue(qid, &queue);
    if (!err)
        err = fifo_take(&queue->fifo, timeout, &message);
    if (err)
        return err;

    size_t size = *retDataSize = message->size - USER_DATA_SIZE;
    err = size <= dataSize ? copy_now(data, message->bytes + USER_DATA_SIZE, size)
                           : fail(ACL_ERROR_RT_PARAM_INVALID,
                                  "dataSize is %zu; the message has %zu bytes, and stays queued",
                                  dataSize, size);
    if (err) {
        fifo_put_back(&queue->fifo, message);
        return err;
    }
    if (userData)
        memcpy(userData, message->bytes, userDataSize);
    free(message);
    return ACL_SUCCESS;
}

/* Like the other calls on shared buffers it is for programs on the device, but it checks first. */
aclError acltdtAllocBuf(size_t size, uint32_t type, acltdtBuf *buf)
{
    (void)size;
    if (!buf)
        return fail_null(buf);
    if (type != ACL_TDT_NORMAL_MEM && type != ACL_TDT_DVPP_MEM)
        return fail(ACL_ERROR_INVALID_PARAM, "%u is not an acltdtAllocBufType", type);
    return fail(ACL_ERROR_FEATURE_UNSUPPORTED, "only a program on the device can make this call");
}
