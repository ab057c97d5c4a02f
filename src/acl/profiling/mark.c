/* The program's own stamps, ranges, steps and notes. */
#include <stdio.h>
#include <string.h>

#include "acl/acl_prof.h"
#include "acl/handle.h"
#include "acl/profiling/profiler.h"
#include "core/graph/node.h"
#include "trace/annotation.h"
#include "trace/timeline.h"

#define DOMAIN "aclprof"

enum {
    MARK_FAILED = -1, /* what most of these calls return in place of a code */
    MAX_STAMPS = 100,
    STAMP_TEXT_SIZE = 128,
    MARK_TEXT_MAX = 155,
    NOTE_TEXT_SIZE = 256,
    LONGEST_TRACE = 18,
    LONGEST_OP_INFO = 65536,
    LONGEST_EXTEND_INFO = 4096, /* the rest is cut off */
};

struct stamp {
    struct object object;
    char text[STAMP_TEXT_SIZE];
};

struct step_info {
    struct object object;
    atomic_bool tagged[ACL_STEP_END + 1];
    uint32_t range;
};

static const struct object_type stamp_type = {.name = "stamp"};
static const struct object_type step_type = {.name = "step info"};
static atomic_uint stamp_count;

static aclError check_collecting(void)
{
    if (profiler_takes_marks())
        return ACL_SUCCESS;
    return fail(MARK_FAILED, "it needs an aclprofStart that includes ACL_PROF_MSPROFTX");
}

static aclError find_stamp(void *handle, struct stamp **out)
{
    return check_collecting() || object_lookup(&stamp_type, handle, out) ? MARK_FAILED : 0;
}

static const char *text_of(const struct stamp *stamp)
{
    return *stamp->text ? stamp->text : "stamp";
}

void *aclprofCreateStamp(void)
{
    if (check_collecting())
        return NULL;
    bool has_room = stamp_count++ < MAX_STAMPS;
    struct stamp *stamp = has_room ? object_create(&stamp_type, sizeof(*stamp)) : NULL;
    stamp_count -= !stamp;
    if (!has_room)
        return fail_as_null(MARK_FAILED, "%d stamps are alive; destroy some", MAX_STAMPS);
    return handle_or_null(stamp);
}

void aclprofDestroyStamp(void *stamp)
{
    if (stamp && !handle_destroy(&stamp_type, stamp))
        stamp_count--;
}

aclError aclprofSetStampTraceMessage(void *handle, const char *msg, uint32_t msgLen)
{
    struct stamp *stamp;
    if (find_stamp(handle, &stamp))
        return MARK_FAILED;
    if (!msg || msgLen >= STAMP_TEXT_SIZE)
        return fail(MARK_FAILED, "msg is NULL, or msgLen is over %d", STAMP_TEXT_SIZE - 1);
    snprintf(stamp->text, sizeof(stamp->text), "%.*s", (int)msgLen, msg);
    return ACL_SUCCESS;
}

aclError aclprofMark(void *handle)
{
    struct stamp *stamp;
    aclError err = find_stamp(handle, &stamp);
    return err ? err : annotation_mark(DOMAIN, text_of(stamp), NULL);
}

aclError aclprofMarkEx(const char *msg, size_t msgLen, aclrtStream handle)
{
    if (!msg || !handle)
        return fail(MARK_FAILED, "msg or stream is NULL; the default stream cannot be marked");
    if (msgLen == 0 || msgLen > MARK_TEXT_MAX || strnlen(msg, msgLen + 1) != msgLen)
        return fail(MARK_FAILED, "msgLen, %zu, must equal strlen(msg) and be 1 to %d", msgLen,
                    MARK_TEXT_MAX);
    struct stream *stream;
    bool failed = check_collecting() || stream_lookup(handle, &stream) ||
                  annotation_mark(DOMAIN, msg, stream);
    return failed ? MARK_FAILED : ACL_SUCCESS;
}

static aclError start_range(enum range_family family, const char *text, struct stream *stream,
                            uint32_t *id)
{
    *id = annotation_start(family, DOMAIN, text, stream);
    return *id ? ACL_SUCCESS : fail_no_memory();
}

aclError aclprofPush(void *handle)
{
    struct stamp *stamp;
    uint32_t id;
    aclError err = handle ? find_stamp(handle, &stamp) : fail_null(stamp);
    return err ? err : start_range(RANGE_PUSHED, text_of(stamp), NULL, &id);
}

static aclError pop_range(enum range_family family, aclError code)
{
    aclError err = check_collecting();
    if (!err && !annotation_pop(family))
        err = fail(code, "this thread has pushed no range that is still open");
    return err;
}

aclError aclprofPop(void)
{
    return pop_range(RANGE_PUSHED, MARK_FAILED);
}

aclError aclprofRangeStart(void *handle, uint32_t *rangeId)
{
    if (!rangeId)
        return fail_null(rangeId);
    struct stamp *stamp;
    aclError err = handle ? find_stamp(handle, &stamp) : fail_null(stamp);
    return err ? err : start_range(RANGE_STARTED, text_of(stamp), NULL, rangeId);
}

aclError aclprofRangeStop(uint32_t rangeId)
{
    aclError err = check_collecting();
    if (!err && !annotation_stop(RANGE_STARTED, rangeId))
        err = fail(MARK_FAILED, "no range %u is open", rangeId);
    return err;
}

uint64_t aclprofStr2Id(const char *message)
{
    if (message)
        return annotation_intern(message);
    fail_null(message);
    return UINT64_MAX;
}

aclError aclprofRangePushEx(aclprofEventAttributes *attr)
{
    if (!attr)
        return fail_null(attr);
    if (attr->messageType != ACL_PROF_MESSAGE_TYPE_TENSOR_INFO)
        return fail(MARK_FAILED, "messageType must be ACL_PROF_MESSAGE_TYPE_TENSOR_INFO");
    const aclprofTensorInfo *tensorInfo = attr->message.tensorInfo;
    aclError err = tensorInfo ? check_collecting() : fail_null(tensorInfo);
    if (err)
        return err;
    const char *name = annotation_text(tensorInfo->opNameId);
    uint32_t id;
    return start_range(RANGE_TENSOR, name ? name : "operator",
                       object_find(&stream_type, tensorInfo->stream), &id);
}

aclError aclprofRangePop(void)
{
    return pop_range(RANGE_TENSOR, ACL_ERROR_INVALID_PARAM);
}

aclprofStepInfo *aclprofCreateStepInfo(void)
{
    return handle_or_null(object_create(&step_type, sizeof(struct step_info)));
}

void aclprofDestroyStepInfo(aclprofStepInfo *stepinfo)
{
    struct step_info *step = stepinfo ? handle_find(&step_type, stepinfo) : NULL;
    if (step && !object_retire(&step->object))
        annotation_stop(RANGE_STEP, step->range);
}

aclError aclprofGetStepTimestamp(aclprofStepInfo *stepInfo, aclprofStepTag tag, aclrtStream handle)
{
    static atomic_uint step_count;
    struct step_info *step;
    struct stream *stream;
    aclError err = object_lookup(&step_type, stepInfo, &step);
    if (!err && (unsigned)tag > ACL_STEP_END)
        err = fail(ACL_ERROR_INVALID_PARAM, "%d is not an aclprofStepTag", tag);
    if (!err)
        err = stream_lookup(handle, &stream);
    if (err)
        return err;
    if (atomic_exchange(&step->tagged[tag], true))
        return fail(ACL_ERROR_INVALID_PARAM,
                    "this step has had that tag; create another step info");

    if (tag == ACL_STEP_END) {
        annotation_stop(RANGE_STEP, step->range);
        return ACL_SUCCESS;
    }
    char text[32];
    snprintf(text, sizeof(text), "step %u", ++step_count);
    return timeline_is_open() ? start_range(RANGE_STEP, text, stream, &step->range) : ACL_SUCCESS;
}

/* The bytes are in a private format, so the timeline shows them in hexadecimal. */
static void append_bytes(char text[NOTE_TEXT_SIZE], const void *bytes, size_t size)
{
    size_t used = strlen(text);
    for (size_t i = 0; i < size && used + 2 < NOTE_TEXT_SIZE; i++, used += 2)
        snprintf(text + used, 3, "%02x", ((const unsigned char *)bytes)[i]);
}

aclError aclrtProfTrace(void *userdata, int32_t length, aclrtStream handle)
{
    if (!userdata)
        return fail_null(userdata);
    if (length <= 0 || length > LONGEST_TRACE)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "length is 1 to %d, not %d", LONGEST_TRACE, length);
    char text[NOTE_TEXT_SIZE] = "trace ";
    append_bytes(text, userdata, (size_t)length);
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    return err ? err : annotation_mark(DOMAIN, text, stream);
}

static aclError note_last_task(const void *info, size_t size, bool is_text)
{
    aclError err = context_require();
    if (!err)
        err = node_annotate_last(info, size, is_text);
    if (err)
        return err;
    char text[NOTE_TEXT_SIZE];
    snprintf(text, sizeof(text), "task %d: %.*s", (int)this_thread->last_task_id,
             is_text ? (int)MIN(size, NOTE_TEXT_SIZE - 24) : 0, (const char *)info);
    if (!is_text)
        append_bytes(text, info, size);
    return annotation_mark(DOMAIN, text, NULL);
}

aclError aclrtCacheLastTaskOpInfo(const void *const infoPtr, const size_t infoSize)
{
    if (!infoPtr || infoSize == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "infoPtr is NULL, or infoSize is 0");
    if (infoSize > LONGEST_OP_INFO)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "infoSize is at most %d, not %zu", LONGEST_OP_INFO,
                    infoSize);
    return note_last_task(infoPtr, infoSize, false);
}

aclError aclrtCacheLastTaskExtendInfo(const char *const extendInfoPtr, const size_t infoSize)
{
    if (!extendInfoPtr || infoSize == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "extendInfoPtr is NULL, or infoSize is 0");
    return note_last_task(extendInfoPtr, MIN(infoSize, LONGEST_EXTEND_INFO), true);
}
