/* A table from stream to the program's own allocator. The runtime never calls one. */
#include <pthread.h>
#include <stdlib.h>

#include "acl/acl_rt_allocator.h"
#include "acl/handle.h"
#include "base/list.h"

struct callbacks {
    aclrtAllocator allocator;
    aclrtAllocatorAllocFunc allocate;
    aclrtAllocatorFreeFunc free;
    aclrtAllocatorAllocAdviseFunc allocate_near;
    aclrtAllocatorGetAddrFromBlockFunc address_of;
};

struct descriptor {
    struct object object;
    struct callbacks callbacks;
};

struct registration {
    struct list link;
    aclrtStream stream; /* never looked up: an entry outlives its stream */
    aclrtAllocatorDesc descriptor;
    struct callbacks callbacks;
};

static const struct object_type descriptor_type = {.name = "allocator descriptor"};

/* Guards the list, and the callbacks of every descriptor. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list registrations = LIST_INIT(registrations);

aclrtAllocatorDesc aclrtAllocatorCreateDesc(void)
{
    return handle_or_null(object_create(&descriptor_type, sizeof(struct descriptor)));
}

aclError aclrtAllocatorDestroyDesc(aclrtAllocatorDesc allocatorDesc)
{
    return handle_destroy(&descriptor_type, allocatorDesc);
}

/* Takes over the one member of `change` that is set. */
static aclError amend(aclrtAllocatorDesc handle, struct callbacks change)
{
    struct descriptor *descriptor;
    aclError err = object_lookup(&descriptor_type, handle, &descriptor);
    if (err)
        return err;
    struct callbacks *callbacks = &descriptor->callbacks;
    pthread_mutex_lock(&lock);
    if (change.allocator)
        callbacks->allocator = change.allocator;
    else if (change.allocate)
        callbacks->allocate = change.allocate;
    else if (change.free)
        callbacks->free = change.free;
    else if (change.allocate_near)
        callbacks->allocate_near = change.allocate_near;
    else if (change.address_of)
        callbacks->address_of = change.address_of;
    else
        err = fail(ACL_ERROR_INVALID_PARAM, "the value to set is NULL");
    pthread_mutex_unlock(&lock);
    return err;
}

aclError aclrtAllocatorSetObjToDesc(aclrtAllocatorDesc allocatorDesc, aclrtAllocator allocator)
{
    return amend(allocatorDesc, (struct callbacks){.allocator = allocator});
}

aclError aclrtAllocatorSetAllocFuncToDesc(aclrtAllocatorDesc allocatorDesc,
                                          aclrtAllocatorAllocFunc func)
{
    return amend(allocatorDesc, (struct callbacks){.allocate = func});
}

aclError aclrtAllocatorSetFreeFuncToDesc(aclrtAllocatorDesc allocatorDesc,
                                         aclrtAllocatorFreeFunc func)
{
    return amend(allocatorDesc, (struct callbacks){.free = func});
}

aclError aclrtAllocatorSetAllocAdviseFuncToDesc(aclrtAllocatorDesc allocatorDesc,
                                                aclrtAllocatorAllocAdviseFunc func)
{
    return amend(allocatorDesc, (struct callbacks){.allocate_near = func});
}

aclError aclrtAllocatorSetGetAddrFromBlockFuncToDesc(aclrtAllocatorDesc allocatorDesc,
                                                     aclrtAllocatorGetAddrFromBlockFunc func)
{
    return amend(allocatorDesc, (struct callbacks){.address_of = func});
}

static struct registration *find_locked(aclrtStream stream)
{
    list_for_each (struct registration, registration, &registrations, link)
        if (registration->stream == stream)
            return registration;
    return NULL;
}

static aclError register_locked(aclrtStream stream, const struct descriptor *descriptor)
{
    const struct callbacks *callbacks = &descriptor->callbacks;
    if (!callbacks->allocator || !callbacks->allocate || !callbacks->free || !callbacks->address_of)
        return fail(ACL_ERROR_INVALID_PARAM, "the descriptor needs its object, and its alloc, free "
                                             "and get-address functions, to be set");
    struct registration *registration = find_locked(stream);
    if (!registration) {
        registration = malloc(sizeof *registration);
        if (!registration)
            return fail_no_memory();
        list_append(&registrations, &registration->link);
    }
    registration->stream = stream;
    registration->descriptor = descriptor->object.handle;
    registration->callbacks = *callbacks;
    return ACL_SUCCESS;
}

aclError aclrtAllocatorRegister(aclrtStream stream, aclrtAllocatorDesc allocatorDesc)
{
    if (!stream)
        return fail_null(stream);
    struct descriptor *descriptor;
    aclError err = object_lookup(&descriptor_type, allocatorDesc, &descriptor);
    if (err)
        return err;
    pthread_mutex_lock(&lock);
    err = register_locked(stream, descriptor);
    pthread_mutex_unlock(&lock);
    return err;
}

aclError aclrtAllocatorGetByStream(aclrtStream stream, aclrtAllocatorDesc *allocatorDesc,
                                   aclrtAllocator *allocator, aclrtAllocatorAllocFunc *allocFunc,
                                   aclrtAllocatorFreeFunc *freeFunc,
                                   aclrtAllocatorAllocAdviseFunc *allocAdviseFunc,
                                   aclrtAllocatorGetAddrFromBlockFunc *getAddrFromBlockFunc)
{
    if (!stream)
        return fail_null(stream);
    if (!allocatorDesc)
        return fail_null(allocatorDesc);
    pthread_mutex_lock(&lock);
    const struct registration *found = find_locked(stream);
    struct registration entry = found ? *found : (struct registration){0};
    pthread_mutex_unlock(&lock);
    if (!entry.stream)
        return fail(ACL_ERROR_INVALID_PARAM, "no allocator is registered for the stream %p",
                    stream);

    *allocatorDesc = entry.descriptor;
    if (allocator)
        *allocator = entry.callbacks.allocator;
    if (allocFunc)
        *allocFunc = entry.callbacks.allocate;
    if (freeFunc)
        *freeFunc = entry.callbacks.free;
    if (allocAdviseFunc)
        *allocAdviseFunc = entry.callbacks.allocate_near;
    if (getAddrFromBlockFunc)
        *getAddrFromBlockFunc = entry.callbacks.address_of;
    return ACL_SUCCESS;
}

aclError aclrtAllocatorUnregister(aclrtStream stream)
{
    if (!stream)
        return fail_null(stream);
    pthread_mutex_lock(&lock);
    struct registration *registration = find_locked(stream);
    if (registration)
        list_remove(&registration->link);
    pthread_mutex_unlock(&lock);
    free(registration);
    return ACL_SUCCESS;
}
