#include "core/stream/exception.h"

#include "base/user_tsan.h"
#include "core/process/listeners.h"

void raise_exception(struct stream *stream, const struct task *task, aclError code)
{
    aclrtExceptionInfo info = {
        .task_id = task->id,
        .stream_id = (uint32_t)stream->id,
        .thread_id = task->thread_id,
        .device_id = (uint32_t)stream->device->id,
        .code = (uint32_t)code,
        .stream = stream,
        .task = task,
    };
    /* Callbacks copy from the device and ask which it is, and a worker has no context. */
    struct context *own = this_thread->context;
    object_retain(&stream->context->object);
    this_thread->context = stream->context;
    if (task->type->explain)
        task->type->explain(task, &info);
    stream->task_stall = FOREVER; /* host code may wait for whoever waits for this stream */
    user_tsan_look_back();
    announce_exception(&info);
    user_tsan_look_away();
    stream->task_stall = 0;
    if (task->type->end_exception)
        task->type->end_exception(&info);
    if (this_thread->context)
        object_release(&this_thread->context->object);
    this_thread->context = own;
}
