/* Switches, activations and labels in built models. */
#include "core/graph/flow.h"

#include "core/memory/operand.h"
#include "core/process/error.h"
#include "core/process/runtime.h"

static aclError lookup_bound(aclrtStream handle, struct stream **out)
{
    aclError err = object_lookup(&stream_type, handle, out);
    if (!err)
        err = stream_check_current(*out);
    if (!err && (!(*out)->model || (*out)->is_internal))
        err = fail(ACL_ERROR_RT_STREAM_MODEL,
                   "stream %d is not bound to a model; call aclmdlRIBindStream first", (*out)->id);
    return err;
}

static aclError lookup_ends(aclrtStream from, aclrtStream to, struct stream **stream,
                            struct stream **target)
{
    if (!from || !to)
        return fail(ACL_ERROR_INVALID_PARAM, "a stream is NULL");
    aclError err = runtime_require(FEATURE_STREAM_SWITCH);
    if (!err)
        err = lookup_bound(from, stream);
    return err ? err : lookup_bound(to, target);
}

aclError aclrtActiveStream(aclrtStream activeStream, aclrtStream handle)
{
    struct stream *stream, *target;
    aclError err = lookup_ends(handle, activeStream, &stream, &target);
    return err ? err : flow_activate(stream, target);
}

/* A 950 finds a bad operand only when the task runs. */
static aclError check_operand(struct stream *stream, const char *name, const void *address,
                              size_t size)
{
    return chip_is(CHIP_950) ? ACL_SUCCESS : operand_check(stream, name, address, size);
}

aclError aclrtSwitchStream(void *leftValue, aclrtCondition cond, void *rightValue,
                           aclrtCompareDataType dataType, aclrtStream trueStream,
                           aclrtStream falseStream, aclrtStream handle)
{
    if (!leftValue || !rightValue)
        return leftValue ? fail_null(rightValue) : fail_null(leftValue);
    if (falseStream)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "falseStream is reserved; when the test fails, the stream itself goes on");
    if (trueStream && handle && (cond > ACL_RT_LESS_OR_EQUAL || dataType > ACL_RT_SWITCH_INT64))
        return fail(ACL_ERROR_RT_PARAM_INVALID, "cond %d or dataType %d is out of range", cond,
                    dataType);

    size_t width = dataType == ACL_RT_SWITCH_INT32 ? sizeof(int32_t) : sizeof(int64_t);
    struct stream *stream, *target;
    aclError err = lookup_ends(handle, trueStream, &stream, &target);
    if (!err)
        err = check_operand(stream, "leftValue", leftValue, width);
    if (!err)
        err = check_operand(stream, "rightValue", rightValue, width);
    if (err)
        return err;
    return flow_switch(stream, target, (struct comparison){leftValue, rightValue, cond, width});
}

aclError aclrtCreateLabel(aclrtLabel *label)
{
    if (!label)
        return fail_null(label);
    struct context *context;
    struct label *created;
    aclError err = context_current(&context);
    if (!err)
        err = label_create(context, &created);
    if (!err)
        *label = created->object.handle;
    return err;
}

aclError aclrtCreateLabelList(aclrtLabel *labels, size_t num, aclrtLabelList *labelList)
{
    if (!labels || !labelList)
        return labels ? fail_null(labelList) : fail_null(labels);
    struct context *context;
    struct label_list *list;
    aclError err = context_current(&context);
    if (!err)
        err = label_list_create(context, labels, num, &list);
    if (!err)
        *labelList = list->object.handle;
    return err;
}

static aclError lookup_label(aclrtLabel handle, struct label **out)
{
    aclError err = object_lookup(&label_type, handle, out);
    return err ? err : label_check_context((*out)->context);
}

static aclError lookup_list(aclrtLabelList handle, struct label_list **out)
{
    aclError err = object_lookup(&label_list_type, handle, out);
    return err ? err : label_check_context((*out)->context);
}

aclError aclrtDestroyLabel(aclrtLabel handle)
{
    struct label *label;
    aclError err = lookup_label(handle, &label);
    return err ? err : object_retire(&label->object);
}

aclError aclrtDestroyLabelList(aclrtLabelList labelList)
{
    struct label_list *list;
    aclError err = lookup_list(labelList, &list);
    return err ? err : object_retire(&list->object);
}

aclError aclrtSetLabel(aclrtLabel label_handle, aclrtStream stream_handle)
{
    struct label *label;
    struct stream *stream;
    aclError err = lookup_label(label_handle, &label);
    if (!err)
        err = lookup_bound(stream_handle, &stream);
    return err ? err : flow_set_label(stream, label);
}

aclError aclrtSwitchLabelByIndex(void *ptr, uint32_t maxValue, aclrtLabelList labelList,
                                 aclrtStream handle)
{
    if (!ptr)
        return fail_null(ptr);
    struct label_list *list;
    struct stream *stream;
    aclError err = lookup_list(labelList, &list);
    if (!err)
        err = lookup_bound(handle, &stream);
    if (!err)
        err = check_operand(stream, "ptr", ptr, sizeof(uint32_t));
    return err ? err : flow_jump(stream, list, ptr, maxValue);
}
