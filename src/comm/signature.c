#include "comm/signature.h"

#include <inttypes.h>

#include "base/text.h"

#define ELEMENTS (HAS_COUNT | HAS_TYPE)

static const struct {
    const char *function;
    unsigned traits;
    const char *root; /* the words before it */
} kinds[KIND_LIMIT] = {
    [KIND_NONE] = {"an unknown call", 0, NULL},
    [KIND_ALL_REDUCE] = {"HcclAllReduce", ELEMENTS | HAS_REDUCTION, NULL},
    [KIND_REDUCE] = {"HcclReduce", ELEMENTS | HAS_REDUCTION | HAS_ROOT, ", root"},
    [KIND_BROADCAST] = {"HcclBroadcast", ELEMENTS | HAS_ROOT, ", root"},
    [KIND_SCATTER] = {"HcclScatter", ELEMENTS | HAS_ROOT, ", root"},
    [KIND_ALL_GATHER] = {"HcclAllGather", ELEMENTS, NULL},
    [KIND_ALL_GATHER_V] = {"HcclAllGatherV", HAS_TYPE, NULL},
    [KIND_REDUCE_SCATTER] = {"HcclReduceScatter", ELEMENTS | HAS_REDUCTION, NULL},
    [KIND_REDUCE_SCATTER_V] = {"HcclReduceScatterV", HAS_TYPE | HAS_REDUCTION, NULL},
    [KIND_ALL_TO_ALL] = {"HcclAlltoAll", ELEMENTS, NULL},
    [KIND_ALL_TO_ALL_V] = {"HcclAlltoAllV", HAS_TYPE, NULL},
    [KIND_ALL_TO_ALL_VC] = {"HcclAlltoAllVC", HAS_TYPE, NULL},
    [KIND_BARRIER] = {"HcclBarrier", 0, NULL},
    [KIND_SEND] = {"HcclSend", ELEMENTS | HAS_ROOT, " to rank"},
    [KIND_RECEIVE] = {"HcclRecv", ELEMENTS | HAS_ROOT, " from rank"},
    [KIND_BATCH] = {"HcclBatchSendRecv", 0, NULL},
};

static const struct element_type element_types[ELEMENT_TYPE_LIMIT] = {
    [HCCL_DATA_TYPE_INT8] = {"INT8", 1, ACL_INT8},
    [HCCL_DATA_TYPE_INT16] = {"INT16", 2, ACL_INT16},
    [HCCL_DATA_TYPE_INT32] = {"INT32", 4, ACL_INT32},
    [HCCL_DATA_TYPE_FP16] = {"FP16", 2, ACL_FLOAT16},
    [HCCL_DATA_TYPE_FP32] = {"FP32", 4, ACL_FLOAT},
    [HCCL_DATA_TYPE_INT64] = {"INT64", 8, ACL_INT64},
    [HCCL_DATA_TYPE_UINT64] = {"UINT64", 8, ACL_UINT64},
    [HCCL_DATA_TYPE_UINT8] = {"UINT8", 1, ACL_DT_UNDEFINED},
    [HCCL_DATA_TYPE_UINT16] = {"UINT16", 2, ACL_DT_UNDEFINED},
    [HCCL_DATA_TYPE_UINT32] = {"UINT32", 4, ACL_DT_UNDEFINED},
    [HCCL_DATA_TYPE_FP64] = {"FP64", 8, ACL_DOUBLE},
    [HCCL_DATA_TYPE_BFP16] = {"BFP16", 2, ACL_BF16},
    [HCCL_DATA_TYPE_INT128] = {"INT128", 16, ACL_DT_UNDEFINED},
    [HCCL_DATA_TYPE_HIF8] = {"HIF8", 1, ACL_DT_UNDEFINED},
    [HCCL_DATA_TYPE_FP8E4M3] = {"FP8E4M3", 1, ACL_DT_UNDEFINED},
    [HCCL_DATA_TYPE_FP8E5M2] = {"FP8E5M2", 1, ACL_DT_UNDEFINED},
    [HCCL_DATA_TYPE_FP8E8M0] = {"FP8E8M0", 1, ACL_DT_UNDEFINED},
};

const char *kind_function(uint32_t kind)
{
    return kinds[kind < KIND_LIMIT ? kind : KIND_NONE].function;
}

unsigned kind_traits(uint32_t kind)
{
    return kind < KIND_LIMIT ? kinds[kind].traits : 0;
}

const char *reduction_name(uint32_t reduction)
{
    static const char *const names[] = {"SUM", "PROD", "MAX", "MIN"};
    return reduction < countof(names) ? names[reduction] : "an unknown operation";
}

struct element_type element_type(uint32_t type)
{
    if (type < ELEMENT_TYPE_LIMIT && element_types[type].size)
        return element_types[type];
    return (struct element_type){"an unknown type", 0, ACL_DT_UNDEFINED};
}

struct signature_text signature_text(const struct signature *signature)
{
    struct signature_text out = {""};
    const unsigned traits = kind_traits(signature->kind);
    APPEND(out.text, "%s%s", kind_function(signature->kind), traits ? " of" : "");
    if (traits & HAS_COUNT)
        APPEND(out.text, " %" PRIu64, signature->count);
    if (traits & HAS_TYPE)
        APPEND(out.text, " %s", element_type(signature->type).name);
    if (traits & HAS_REDUCTION)
        APPEND(out.text, ", %s", reduction_name(signature->reduction));
    if (traits & HAS_ROOT)
        APPEND(out.text, "%s %" PRIu32, kinds[signature->kind].root, signature->root);
    return out;
}

const char *signature_difference(const struct signature *a, const struct signature *b)
{
    return a->kind != b->kind             ? "kind"
           : a->type != b->type           ? "element type"
           : a->count != b->count         ? "count"
           : a->reduction != b->reduction ? "reduction"
           : a->root != b->root           ? "root"
           : a->number != b->number       ? "number"
                                          : NULL;
}
