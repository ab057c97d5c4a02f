#include "core/memory/overflow_task.h"

#include <string.h>

#include "core/memory/operand.h"

struct status_task {
    struct task task;
    void *output;
    bool is_indirect;
};

static aclError run_status(struct task *header, struct stream *stream)
{
    const struct status_task *task = (struct status_task *)header;
    void *output = task->output;
    if (!output) {
        stream->device->overflowed = 0;
        return ACL_SUCCESS;
    }
    uint32_t status[OVERFLOW_STATUS_BYTES / sizeof(uint32_t)] = {stream->device->overflowed};
    aclError err =
        task->is_indirect ? operand_load(stream, output, sizeof(output), &output) : ACL_SUCCESS;
    if (!err)
        err = operand_reach(stream, output, sizeof(status), ACCESS_WRITE, &output);
    if (!err)
        memcpy(output, status, sizeof(status));
    return err;
}

static const struct task_type status_task = {
    .name = "NPU_FLOAT_STATUS",
    .size = sizeof(struct status_task),
    .run = run_status,
};

aclError overflow_status_queue(struct stream *stream, void *output, bool is_indirect)
{
    struct status_task task = {{&status_task, .quick = true}, output, is_indirect};
    return stream_submit(stream, &task.task, NULL, 0);
}
