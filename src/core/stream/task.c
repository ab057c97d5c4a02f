#include "core/stream/task.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/process/hooks.h"
#include "core/stream/stream.h"

aclError task_fail(struct stream *stream, aclError code, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    free(stream->failure_text);
    stream->failure_text = text;
    return code;
}

aclError task_run_nothing(struct task *task, struct stream *stream)
{
    (void)task, (void)stream;
    return ACL_SUCCESS;
}

const char *task_describe(const struct task *task, char *text, size_t size)
{
    if (task->type->describe)
        task->type->describe(task, text, size);
    else
        snprintf(text, size, "%s", task->call ? task->call : task->type->name);
    return text;
}

void task_copy(struct task *to, const struct task *task, const void *extra, size_t extra_size)
{
    memcpy(to, task, task->type->size);
    if (extra_size)
        memcpy(task_extra(to), extra, extra_size);
}

void task_destroy(struct task *task)
{
    observe(task_destroyed, task);
    if (task->type->release)
        task->type->release(task);
}

struct task *task_record(struct task *task, const void *extra, size_t extra_size)
{
    struct task *record = malloc(task->size);
    if (record)
        task_copy(record, task, extra, extra_size);
    else
        task_destroy(task);
    return record;
}

void task_free(struct task *record)
{
    if (record)
        task_destroy(record);
    free(record);
}
