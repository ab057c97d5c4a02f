#include "runtime/backend.h"
#include "support/measure.h"

#include <acl/acl.h>

void launch_empty_kernel(aclrtStream stream);

void backend_start(void)
{
    MUST(aclInit(NULL));
    MUST(aclrtSetDevice(0));
}

void *queue_create(void)
{
    aclrtStream stream;
    MUST(aclrtCreateStream(&stream));
    return stream;
}

void queue_wait(void *queue)
{
    MUST(aclrtSynchronizeStream(queue));
}

void queue_copy(void *queue, void *to, void *from, size_t size)
{
    MUST(aclrtMemcpyAsync(to, size, from, size, ACL_MEMCPY_DEVICE_TO_DEVICE, queue));
}

void queue_empty_kernel(void *queue)
{
    launch_empty_kernel(queue);
}

void queue_order(void *first, void *second)
{
    /* A wait on an event of this kind is tied to the latest record, so one event serves. */
    static aclrtEvent event;
    if (!event)
        MUST(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));
    MUST(aclrtRecordEvent(event, first));
    MUST(aclrtStreamWaitEvent(second, event));
}

void *buffer_create(size_t size)
{
    void *buffer;
    MUST(aclrtMalloc(&buffer, size, ACL_MEM_MALLOC_HUGE_FIRST));
    return buffer;
}

void buffer_destroy(void *buffer)
{
    MUST(aclrtFree(buffer));
}

void buffer_fill(void *queue, void *buffer, unsigned char byte, size_t size)
{
    MUST(aclrtMemsetAsync(buffer, size, byte, size, queue));
    queue_wait(queue);
}

unsigned char buffer_peek(void *queue, void *buffer, size_t offset)
{
    unsigned char byte;
    queue_wait(queue);
    MUST(aclrtMemcpy(&byte, 1, (char *)buffer + offset, 1, ACL_MEMCPY_DEVICE_TO_HOST));
    return byte;
}

void *graph_record(void *queue, void *to, void *from, size_t size, size_t nodes)
{
    aclmdlRI model;
    MUST(aclmdlRICaptureBegin(queue, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    for (size_t i = 0; i < nodes; i++)
        queue_copy(queue, to, from, size);
    MUST(aclmdlRICaptureEnd(queue, &model));
    return model;
}

void graph_launch(void *queue, void *graph)
{
    MUST(aclmdlRIExecuteAsync(graph, queue));
}
