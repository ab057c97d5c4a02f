/* What a rank says about an operation, and on which the ranks must agree. */
#pragma once

#include "hccl/hccl_types.h"
#include "tensor/dtype.h"

enum operation_kind {
    KIND_NONE,
    KIND_ALL_REDUCE,
    KIND_REDUCE,
    KIND_BROADCAST,
    KIND_SCATTER,
    KIND_ALL_GATHER,
    KIND_ALL_GATHER_V,
    KIND_REDUCE_SCATTER,
    KIND_REDUCE_SCATTER_V,
    KIND_ALL_TO_ALL,
    KIND_ALL_TO_ALL_V,
    KIND_ALL_TO_ALL_VC,
    KIND_BARRIER,
    /* The rest concern two ranks, and are not collectives. */
    KIND_SEND,
    KIND_RECEIVE,
    KIND_BATCH,
    KIND_LIMIT
};

/* One from another rank may hold any values. A field that the kind does not use is 0. */
struct signature {
    uint64_t number; /* counts a rank's collectives on the communicator from 1 */
    uint64_t count;  /* or a hash of the list of counts, if all ranks must give the same */
    uint32_t kind, type, reduction;
    uint32_t root; /* or the peer */
};

enum kind_trait {
    HAS_COUNT = 1 << 0,
    HAS_TYPE = 1 << 1,
    HAS_REDUCTION = 1 << 2,
    HAS_ROOT = 1 << 3,
};

const char *kind_function(uint32_t kind); /* "HcclAllReduce" */
unsigned kind_traits(uint32_t kind);
const char *reduction_name(uint32_t reduction);

/* A type that HCCL does not define has size 0. */
struct element_type {
    const char *name;
    size_t size;
    aclDataType dtype; /* in which it is reduced */
};

enum {
    ELEMENT_TYPE_LIMIT = HCCL_DATA_TYPE_FP8E8M0 + 1
};

struct element_type element_type(uint32_t type);

struct signature_text {
    char text[128];
};

/* "HcclAllReduce of 10 FP32, SUM" */
struct signature_text signature_text(const struct signature *signature);

/* The first thing in which they differ, such as "count", or NULL. */
const char *signature_difference(const struct signature *a, const struct signature *b);

static inline struct signature item_signature(const HcclSendRecvItem *item)
{
    return (struct signature){.kind = item->sendRecvType == HCCL_SEND ? KIND_SEND : KIND_RECEIVE,
                              .count = item->count,
                              .type = item->dataType,
                              .root = item->remoteRank};
}
