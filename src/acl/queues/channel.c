/* Channels. No device program stands at the other end, so the host receives what it sent. */
#include <stdio.h>
#include <string.h>

#include "acl/handle.h"
#include "acl/queues/dataset.h"
#include "core/process/runtime.h"
#include "core/stream/context.h"

struct channel {
    struct object object;
    struct fifo fifo;
};

static void finish_channel(struct object *object)
{
    fifo_clear(&container_of(object, struct channel, object)->fifo);
}

static const struct object_type channel_type = {.name = "channel", .finish = finish_channel};

acltdtChannelHandle *acltdtCreateChannelWithCapacity(uint32_t deviceId, const char *name,
                                                     size_t capacity)
{
    if (runtime_require(FEATURE_CHANNELS))
        return NULL;
    if (!name || strnlen(name, FIFO_NAME_SIZE) == FIFO_NAME_SIZE)
        return fail_as_null(ACL_ERROR_INVALID_PARAM, "name is NULL, or over %d characters",
                            FIFO_NAME_SIZE - 1);
    if (capacity < FIFO_MIN_CAPACITY || capacity > FIFO_MAX_CAPACITY)
        return fail_as_null(ACL_ERROR_INVALID_PARAM, "the capacity must be %d to %d, not %zu",
                            FIFO_MIN_CAPACITY, FIFO_MAX_CAPACITY, capacity);
    struct device *device;
    if (device_lookup(deviceId, &device) || (!device->open && context_require()))
        return NULL;
    if (!device->open)
        return fail_as_null(ACL_ERROR_RT_CONTEXT_NULL, "call aclrtSetDevice(%u) first", deviceId);

    struct channel *channel = object_create(&channel_type, sizeof(*channel));
    if (channel) {
        fifo_init(&channel->fifo, capacity);
        snprintf(channel->fifo.label, sizeof(channel->fifo.label), "channel \"%s\"", name);
    }
    return handle_or_null(channel);
}

acltdtChannelHandle *acltdtCreateChannel(uint32_t deviceId, const char *name)
{
    (void)deviceId, (void)name;
    return fail_as_null(ACL_ERROR_FEATURE_UNSUPPORTED,
                        "only the first Ascend 910 has channels without a capacity; use "
                        "acltdtCreateChannelWithCapacity");
}

aclError acltdtDestroyChannel(acltdtChannelHandle *handle)
{
    struct channel *channel;
    aclError err = object_lookup(&channel_type, handle, &channel);
    if (err)
        return err;
    fifo_close(&channel->fifo);
    return object_retire(&channel->object);
}

/* On hardware it does nothing, and wakes no waiter. */
aclError acltdtStopChannel(acltdtChannelHandle *handle)
{
    struct channel *channel;
    return object_lookup(&channel_type, handle, &channel);
}

aclError acltdtCleanChannel(acltdtChannelHandle *handle)
{
    struct channel *channel;
    aclError err = object_lookup(&channel_type, handle, &channel);
    if (!err)
        fifo_clear(&channel->fifo);
    return err;
}

aclError acltdtQueryChannelSize(const acltdtChannelHandle *handle, size_t *size)
{
    if (!size)
        return fail_null(size);
    struct channel *channel;
    aclError err = object_lookup(&channel_type, handle, &channel);
    if (!err)
        *size = channel->fifo.count;
    return err;
}

aclError acltdtSendTensor(const acltdtChannelHandle *handle, const acltdtDataset *dataset,
                          int32_t timeout)
{
    struct channel *channel;
    struct dataset *items;
    struct message *message;
    aclError err = object_lookup(&channel_type, handle, &channel);
    if (!err)
        err = dataset_lookup(dataset, &items);
    if (!err)
        err = dataset_pack(items, &message);
    return err ? err : fifo_put(&channel->fifo, message, timeout);
}

aclError acltdtReceiveTensor(const acltdtChannelHandle *handle, acltdtDataset *dataset,
                             int32_t timeout)
{
    struct channel *channel;
    struct dataset *items;
    struct message *message;
    aclError err = object_lookup(&channel_type, handle, &channel);
    if (!err)
        err = dataset_lookup(dataset, &items);
    if (!err)
        err = fifo_take(&channel->fifo, timeout, &message);
    return err ? err : dataset_unpack(items, message);
}
