/* Subscriptions: a record in the program's pipe for each kernel or operator that a model runs. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "acl/acl_prof.h"
#include "acl/handle.h"
#include "acl/profiling/profiler.h"
#include "base/files.h"
#include "core/graph/model.h"
#include "profiling/aprof_pub.h"
#include "trace/trace.h"

#define RECORD_TAG UINT32_C(0x31706f42) /* "Bop1"; the digit is the layout's version */

/* Smaller than PIPE_BUF, so a pipe takes it whole. */
struct record {
    uint32_t tag, model_id;
    uint64_t start, end; /* in microseconds */
    char thread_id[16];
    char type[ACL_PROF_MAX_OP_TYPE_LEN], name[ACL_PROF_MAX_OP_NAME_LEN];
};

struct unsent {
    struct list link;
    struct record record;
};

struct subscribe_config {
    struct object object;
    int *fd;
    bool wants_records;
};

/* A model id that has been made known. */
struct known_model {
    struct list link;
    uint32_t id, device;
    bool is_subscribed, wants_records;
    int fd, *fd_variable;
    struct list unsent; /* a full pipe must not stall a stream */
};

static const struct object_type config_type = {.name = "subscription config"};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list models = LIST_INIT(models);

static struct known_model *find_locked(uint32_t id)
{
    list_for_each (struct known_model, model, &models, link)
        if (model->id == id)
            return model;
    return NULL;
}

/* With nobody left to read, records are dropped, since a write would raise SIGPIPE. */
static void send_records(struct list *records, int fd, int timeout)
{
    list_for_each (struct unsent, unsent, records, link) {
        struct pollfd pipe = {.fd = fd, .events = POLLOUT};
        if (poll(&pipe, 1, timeout) <= 0 && timeout == 0)
            return;
        if (!(pipe.revents & ~POLLOUT))
            file_write(fd, &unsent->record, sizeof(unsent->record));
        list_remove(&unsent->link);
        free(unsent);
    }
}

static void record_operator(const struct stream *stream, const struct task *task,
                            const struct slice *slice)
{
    const struct model *running = stream->model;
    if (!running)
        return;
    pthread_mutex_lock(&mutex);
    struct known_model *model = find_locked((uint32_t)running->id);
    bool wanted = model && model->is_subscribed && model->wants_records &&
                  model->device == (uint32_t)stream->device->id;
    struct unsent *unsent = wanted ? calloc(1, sizeof(*unsent)) : NULL;
    if (unsent) {
        struct record *record = &unsent->record;
        record->tag = RECORD_TAG;
        record->model_id = model->id;
        record->start = slice->start.time / MICROSECOND;
        record->end = (slice->start.time + slice->duration) / MICROSECOND;
        snprintf(record->thread_id, sizeof(record->thread_id), "%u", task->thread_id);
        snprintf(record->type, sizeof(record->type), "%s", slice->category);
        snprintf(record->name, sizeof(record->name), "%s", slice->name);
        list_append(&model->unsent, &unsent->link);
        send_records(&model->unsent, model->fd, 0);
    }
    pthread_mutex_unlock(&mutex);
}

int32_t MsprofSetDeviceIdByGeModelIdx(uint32_t modelIdx, uint32_t deviceId)
{
    pthread_mutex_lock(&mutex);
    struct known_model *model = find_locked(modelIdx);
    if (!model && (model = calloc(1, sizeof(*model)))) {
        model->id = modelIdx;
        list_init(&model->unsent);
        list_append(&models, &model->link);
    }
    if (model)
        model->device = deviceId;
    pthread_mutex_unlock(&mutex);
    return model ? ACL_SUCCESS : fail_no_memory();
}

aclprofSubscribeConfig *aclprofCreateSubscribeConfig(int8_t timeInfoSwitch,
                                                     aclprofAicoreMetrics aicoreMetrics, void *fd)
{
    (void)aicoreMetrics;
    if (!fd || (timeInfoSwitch != 0 && timeInfoSwitch != 1))
        return fail_as_null(ACL_ERROR_INVALID_PARAM, "fd is NULL, or timeInfoSwitch is not 0 or 1");
    struct subscribe_config *config = object_create(&config_type, sizeof(*config));
    if (config) {
        config->fd = fd;
        config->wants_records = timeInfoSwitch;
    }
    return handle_or_null(config);
}

aclError aclprofDestroySubscribeConfig(const aclprofSubscribeConfig *profSubscribeConfig)
{
    return handle_destroy(&config_type, profSubscribeConfig);
}

static aclError subscribe_locked(uint32_t id, const struct subscribe_config *config)
{
    struct known_model *model = find_locked(id);
    if (!model)
        return fail(ACL_ERROR_INVALID_MODEL_ID,
                    "model %u is unknown; MsprofSetDeviceIdByGeModelIdx makes an id known", id);
    if (model->is_subscribed)
        return fail(ACL_ERROR_PROF_REPEAT_SUBSCRIBE, "model %u is already subscribed", id);
    model->is_subscribed = true;
    model->wants_records = config->wants_records;
    model->fd_variable = config->fd;
    model->fd = *config->fd;
    return ACL_SUCCESS;
}

aclError aclprofModelSubscribe(uint32_t modelId, const aclprofSubscribeConfig *profSubscribeConfig)
{
    const struct subscribe_config *config;
    aclError err = object_lookup(&config_type, profSubscribeConfig, &config);
    if (!err)
        err = profiler_add_subscription();
    if (err)
        return err;
    pthread_mutex_lock(&mutex);
    err = subscribe_locked(modelId, config);
    pthread_mutex_unlock(&mutex);
    if (err)
        profiler_remove_subscription();
    else
        trace_set_listener(record_operator);
    return err;
}

aclError aclprofModelUnSubscribe(uint32_t modelId)
{
    pthread_mutex_lock(&mutex);
    struct known_model *model = find_locked(modelId);
    bool was_subscribed = model && model->is_subscribed, is_shared = false;
    if (was_subscribed) {
        model->is_subscribed = false;
        send_records(&model->unsent, model->fd, -1);
        list_for_each (struct known_model, other, &models, link)
            is_shared |= other->is_subscribed && other->fd == model->fd;
    }
    /* Readers wait for the end of the file. */
    if (was_subscribed && !is_shared) {
        close(model->fd);
        *model->fd_variable = -1;
    }
    pthread_mutex_unlock(&mutex);
    if (!was_subscribed)
        return fail(ACL_ERROR_INVALID_MODEL_ID, "model %u is not subscribed", modelId);
    profiler_remove_subscription();
    return ACL_SUCCESS;
}

aclError aclprofGetOpDescSize(size_t *opDescSize)
{
    if (!opDescSize)
        return fail_null(opDescSize);
    *opDescSize = sizeof(struct record);
    return ACL_SUCCESS;
}

aclError aclprofGetOpNum(const void *opInfo, size_t opInfoLen, uint32_t *opNumber)
{
    if (!opInfo)
        return fail_null(opInfo);
    if (!opNumber)
        return fail_null(opNumber);
    if (opInfoLen % sizeof(struct record))
        return fail(ACL_ERROR_INVALID_PARAM, "opInfoLen, %zu, is not a multiple of %zu", opInfoLen,
                    sizeof(struct record));
    *opNumber = (uint32_t)(opInfoLen / sizeof(struct record));
    return ACL_SUCCESS;
}

/* A copy, since the program's buffer need not be aligned. On failure the tag is 0, as is all else.
 */
static struct record read_record(const void *records, size_t size, uint32_t index)
{
    struct record record = {0};
    if (records && index < size / sizeof(record))
        memcpy(&record, (const char *)records + index * sizeof(record), sizeof(record));
    if (record.tag == RECORD_TAG && !record.type[sizeof(record.type) - 1] &&
        !record.name[sizeof(record.name) - 1] && !record.thread_id[sizeof(record.thread_id) - 1])
        return record;
    fail(ACL_ERROR_INVALID_PARAM, "the %zu bytes at %p hold no record %u", size, records, index);
    return (struct record){0};
}

static aclError give_size(const struct record *record, const char *text, size_t *size)
{
    if (!size)
        return fail_null(size);
    if (record->tag)
        *size = strlen(text) + 1;
    return record->tag ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}

static aclError give_text(const struct record *record, const char *text, char *out, size_t room)
{
    size_t size;
    aclError err = out ? give_size(record, text, &size) : fail_null(out);
    if (!err && size > room)
        err = fail(ACL_ERROR_INVALID_PARAM, "the text needs %zu bytes, not %zu", size, room);
    if (!err)
        memcpy(out, text, size);
    return err;
}

aclError aclprofGetOpTypeLen(const void *opInfo, size_t opInfoLen, uint32_t index,
                             size_t *opTypeLen)
{
    struct record record = read_record(opInfo, opInfoLen, index);
    return give_size(&record, record.type, opTypeLen);
}

aclError aclprofGetOpType(const void *opInfo, size_t opInfoLen, uint32_t index, char *opType,
                          size_t opTypeLen)
{
    struct record record = read_record(opInfo, opInfoLen, index);
    return give_text(&record, record.type, opType, opTypeLen);
}

aclError aclprofGetOpNameLen(const void *opInfo, size_t opInfoLen, uint32_t index,
                             size_t *opNameLen)
{
    struct record record = read_record(opInfo, opInfoLen, index);
    return give_size(&record, record.name, opNameLen);
}

aclError aclprofGetOpName(const void *opInfo, size_t opInfoLen, uint32_t index, char *opName,
                          size_t opNameLen)
{
    struct record record = read_record(opInfo, opInfoLen, index);
    return give_text(&record, record.name, opName, opNameLen);
}

uint64_t aclprofGetOpStart(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    return read_record(opInfo, opInfoLen, index).start;
}

uint64_t aclprofGetOpEnd(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    return read_record(opInfo, opInfoLen, index).end;
}

uint64_t aclprofGetOpDuration(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    struct record record = read_record(opInfo, opInfoLen, index);
    return record.end - record.start;
}

size_t aclprofGetModelId(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    struct record record = read_record(opInfo, opInfoLen, index);
    return record.tag ? record.model_id : (size_t)ACL_ERROR_INVALID_PARAM;
}

aclprofSubscribeOpFlag aclprofGetOpFlag(const void *opInfo, size_t opInfoLen, uint32_t index)
{
    return read_record(opInfo, opInfoLen, index).tag ? ACL_SUBSCRIBE_OP : ACL_SUBSCRIBE_NONE;
}

const char *aclprofGetOpAttriValue(const void *opInfo, size_t opInfoLen, uint32_t index,
                                   aclprofSubscribeOpAttri attri)
{
    if (attri != ACL_SUBSCRIBE_ATTRI_THREADID || !read_record(opInfo, opInfoLen, index).tag)
        return NULL;
    return (const char *)opInfo + index * sizeof(struct record) +
           offsetof(struct record, thread_id);
}
