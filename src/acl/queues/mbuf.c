/* Reference-counted buffers in host memory, which can be chained. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "acl/handle.h"

enum {
    USER_DATA_SIZE = 96
};

/* What the references to one buffer share. */
struct storage {
    atomic_uint references;
    size_t size;
    _Alignas(max_align_t) char bytes[];
};

struct mbuf {
    struct object object;
    struct storage *storage;
    /* Under the mutex. */
    size_t length;
    char user_data[USER_DATA_SIZE];
    struct mbuf *next; /* in its chain */
    bool is_appended;  /* it is freed with the head of that chain */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void finish_mbuf(struct object *object)
{
    struct storage *storage = container_of(object, struct mbuf, object)->storage;
    if (--storage->references == 0)
        free(storage);
}

static const struct object_type mbuf_type = {.name = "buffer", .finish = finish_mbuf};

/* On success the mutex is held. `pointer` is the call's other required argument. */
static aclError lock_mbuf(aclrtMbuf handle, const void *pointer, struct mbuf **out)
{
    if (!pointer)
        return fail(ACL_ERROR_INVALID_PARAM, "a pointer argument is NULL");
    pthread_mutex_lock(&mutex);
    aclError err = object_lookup(&mbuf_type, handle, out);
    if (err)
        pthread_mutex_unlock(&mutex);
    return err;
}

static aclError unlock_with(aclError result)
{
    pthread_mutex_unlock(&mutex);
    return result;
}

static struct mbuf *create_reference(struct storage *storage)
{
    struct mbuf *mbuf = object_create(&mbuf_type, sizeof(*mbuf));
    if (mbuf) {
        mbuf->storage = storage;
        storage->references++;
    }
    return mbuf;
}

aclError aclrtAllocBuf(aclrtMbuf *buf, size_t size)
{
    if (!buf)
        return fail_null(buf);
    if (size == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "size is 0");
    struct storage *storage = size <= PTRDIFF_MAX / 2 ? calloc(1, sizeof(*storage) + size) : NULL;
    struct mbuf *mbuf = storage ? create_reference(storage) : NULL;
    if (!mbuf) {
        free(storage);
        return fail_no_memory();
    }
    storage->size = size;
    *buf = mbuf->object.handle;
    return ACL_SUCCESS;
}

aclError aclrtCopyBufRef(const aclrtMbuf buf, aclrtMbuf *newBuf)
{
    struct mbuf *mbuf;
    aclError err = lock_mbuf(buf, newBuf, &mbuf);
    if (err)
        return err;
    struct mbuf *copy = create_reference(mbuf->storage);
    if (!copy)
        return unlock_with(fail_no_memory());
    copy->length = mbuf->length;
    memcpy(copy->user_data, mbuf->user_data, USER_DATA_SIZE);
    *newBuf = copy->object.handle;
    return unlock_with(ACL_SUCCESS);
}

aclError aclrtFreeBuf(aclrtMbuf buf)
{
    struct mbuf *mbuf;
    aclError err = lock_mbuf(buf, buf, &mbuf);
    if (err)
        return err;
    if (mbuf->is_appended)
        return unlock_with(fail(ACL_ERROR_RT_PARAM_INVALID,
                                "the buffer is in a chain, and is freed with the chain's head"));
    for (struct mbuf *next; mbuf; mbuf = next) {
        next = mbuf->next;
        object_retire(&mbuf->object);
    }
    return unlock_with(ACL_SUCCESS);
}

aclError aclrtGetBufData(const aclrtMbuf buf, void **dataPtr, size_t *size)
{
    struct mbuf *mbuf;
    aclError err = size ? lock_mbuf(buf, dataPtr, &mbuf) : fail_null(size);
    if (err)
        return err;
    *dataPtr = mbuf->storage->bytes;
    *size = mbuf->storage->size;
    return unlock_with(ACL_SUCCESS);
}

aclError aclrtGetBufDataLen(aclrtMbuf buf, size_t *len)
{
    struct mbuf *mbuf;
    aclError err = lock_mbuf(buf, len, &mbuf);
    if (err)
        return err;
    *len = mbuf->length;
    return unlock_with(ACL_SUCCESS);
}

aclError aclrtSetBufDataLen(aclrtMbuf buf, size_t len)
{
    struct mbuf *mbuf;
    aclError err = lock_mbuf(buf, buf, &mbuf);
    if (err)
        return err;
    if (len > mbuf->storage->size)
        return unlock_with(fail(ACL_ERROR_RT_PARAM_INVALID, "len is %zu; the buffer has %zu bytes",
                                len, mbuf->storage->size));
    mbuf->length = len;
    return unlock_with(ACL_SUCCESS);
}

static aclError lock_user_data(aclrtMbuf handle, const void *data, size_t size, size_t offset,
                               struct mbuf **out)
{
    if (size == 0 || size > USER_DATA_SIZE || offset > USER_DATA_SIZE - size)
        return fail(ACL_ERROR_INVALID_PARAM, "user data has %d bytes; size is %zu and offset %zu",
                    USER_DATA_SIZE, size, offset);
    return lock_mbuf(handle, data, out);
}

aclError aclrtGetBufUserData(const aclrtMbuf buf, void *dataPtr, size_t size, size_t offset)
{
    struct mbuf *mbuf;
    aclError err = lock_user_data(buf, dataPtr, size, offset, &mbuf);
    if (err)
        return err;
    memcpy(dataPtr, mbuf->user_data + offset, size);
    return unlock_with(ACL_SUCCESS);
}

aclError aclrtSetBufUserData(aclrtMbuf buf, const void *dataPtr, size_t size, size_t offset)
{
    struct mbuf *mbuf;
    aclError err = lock_user_data(buf, dataPtr, size, offset, &mbuf);
    if (err)
        return err;
    memcpy(mbuf->user_data + offset, dataPtr, size);
    return unlock_with(ACL_SUCCESS);
}

aclError aclrtAppendBufChain(aclrtMbuf headBuf, aclrtMbuf buf)
{
    struct mbuf *head, *added;
    aclError err = lock_mbuf(headBuf, buf, &head);
    if (err)
        return err;
    err = object_lookup(&mbuf_type, buf, &added);
    if (err)
        return unlock_with(err);
    if (head == added || head->is_appended || added->is_appended)
        return unlock_with(fail(ACL_ERROR_RT_PARAM_INVALID,
                                "the two buffers must be the heads of different chains"));
    while (head->next)
        head = head->next;
    head->next = added;
    added->is_appended = true;
    return unlock_with(ACL_SUCCESS);
}

aclError aclrtGetBufChainNum(aclrtMbuf headBuf, uint32_t *num)
{
    struct mbuf *mbuf;
    aclError err = lock_mbuf(headBuf, num, &mbuf);
    if (err)
        return err;
    for (*num = 0; mbuf; mbuf = mbuf->next)
        ++*num;
    return unlock_with(ACL_SUCCESS);
}

aclError aclrtGetBufFromChain(aclrtMbuf headBuf, uint32_t index, aclrtMbuf *buf)
{
    struct mbuf *mbuf;
    aclError err = lock_mbuf(headBuf, buf, &mbuf);
    if (err)
        return err;
    for (uint32_t i = 0; i < index && mbuf; i++)
        mbuf = mbuf->next;
    if (!mbuf)
        return unlock_with(fail(ACL_ERROR_RT_PARAM_INVALID, "the chain has no buffer %u", index));
    *buf = mbuf->object.handle;
    return unlock_with(ACL_SUCCESS);
}
