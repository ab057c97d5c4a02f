/* The collectives, and sending and receiving. */
#include <inttypes.h>

#include "base/hash.h"
#include "comm/plan.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "hccl/group.h"
#include "hccl/hccl.h"
#include "hccl/settings.h"
#include "hccl/support.h"

#define MAX_COUNT UINT64_C(0x7FFFFFFFF)

/* Where a call goes. */
struct target {
    struct communicator *comm;
    struct stream *stream;
};

static aclError find_target(HcclComm comm, aclrtStream stream, struct target *out)
{
    aclError err = communicator_lookup(comm, &out->comm);
    if (!err && !stream)
        err = fail(HCCL_E_PTR, "stream is NULL, which here does not mean the default stream");
    if (!err && stream_lookup(stream, &out->stream))
        err = HCCL_E_RUNTIME;
    if (!err && out->stream->device != out->comm->device)
        err = fail(HCCL_E_PARA, "the stream is of device %d, but the communicator is of device %d",
                   out->stream->device->id, out->comm->device->id);
    return err;
}

/* A call with no elements succeeds before anything is checked. */
static aclError skip(HcclComm comm, struct signature signature)
{
    struct communicator *found = comm ? object_find(&communicator_type, comm) : NULL;
    if (found)
        comm_operation_note_skipped(found, signature);
    return ACL_SUCCESS;
}

static aclError check_signature(const struct communicator *comm, const struct signature *signature)
{
    if (signature->count > MAX_COUNT)
        return fail(HCCL_E_PARA, "the count %" PRIu64 " is above the limit of %" PRIu64,
                    signature->count, MAX_COUNT);
    if (signature->root >= comm->size)
        return fail(HCCL_E_PARA, "there is no rank %u among %u", signature->root, comm->size);
    const aclError err = support_check(signature);
    if (!err && comm->is_suspended)
        return fail(HCCL_E_SUSPENDING, "the communicator is suspended; call HcclCommResume");
    return err;
}

static aclError check_blocks(const char *name, const struct blocks *blocks, uint32_t size,
                             bool is_reduced)
{
    uint64_t any = blocks->count;
    for (uint32_t rank = 0; blocks->counts && rank < size; rank++) {
        const uint64_t count = blocks->counts[rank * blocks->counts_stride];
        if (count > MAX_COUNT ||
            (count && blocks->places && blocks->places[rank] > MAX_COUNT * COMM_MAX_RANKS))
            return fail(HCCL_E_PARA,
                        "the count or displacement in %s for rank %u is above the limit", name,
                        rank);
        any |= count;
    }
    if (any && !blocks->base)
        return fail(HCCL_E_PTR, "%s is NULL", name);
    if (is_reduced && blocks->element_size && (uintptr_t)blocks->base % blocks->element_size)
        return fail(HCCL_E_PARA, "%s is not aligned to its elements", name);
    return ACL_SUCCESS;
}

static aclError launch(struct target target, struct signature signature, struct blocks sent,
                       struct blocks received)
{
    const bool reduces = kind_traits(signature.kind) & HAS_REDUCTION;
    sent.element_size = element_type(signature.type).size;
    received.element_size = received.element_size ? received.element_size : sent.element_size;
    aclError err = check_blocks("sendBuf", &sent, target.comm->size, reduces);
    if (!err)
        err = check_blocks("recvBuf", &received, target.comm->size, reduces);
    if (!err)
        err = check_signature(target.comm, &signature);
    return err ? err
               : group_submit(plan_collective(target.comm, signature, &sent, &received),
                              target.stream);
}

static struct blocks one_block(const void *base, uint64_t count)
{
    return (struct blocks){.base = base, .count = count, .is_one_block = true};
}

static struct blocks equal_blocks(const void *base, uint64_t count)
{
    return (struct blocks){.base = base, .count = count};
}

static struct blocks uneven_blocks(const void *base, const void *counts, const void *places)
{
    return (struct blocks){.base = base, .counts = counts, .counts_stride = 1, .places = places};
}

/* With blocks of one size. */

static aclError collective(HcclComm comm, aclrtStream stream, struct signature signature,
                           struct blocks sent, struct blocks received)
{
    if (!signature.count && signature.kind != KIND_BARRIER)
        return skip(comm, signature);
    struct target target;
    const aclError err = find_target(comm, stream, &target);
    if (err)
        return err;
    if (signature.kind == KIND_SCATTER && signature.root != target.comm->rank)
        sent.count = 0;
    return launch(target, signature, sent, received);
}

#define SIGNATURE(name, ...) ((struct signature){.kind = KIND_##name, __VA_ARGS__})

HcclResult HcclAllReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                         HcclReduceOp op, HcclComm comm, aclrtStream stream)
{
    return collective(comm, stream,
                      SIGNATURE(ALL_REDUCE, .count = count, .type = dataType, .reduction = op),
                      one_block(sendBuf, count), one_block(recvBuf, count));
}

HcclResult HcclReduce(void *sendBuf, void *recvBuf, uint64_t count, HcclDataType dataType,
                      HcclReduceOp op, uint32_t root, HcclComm comm, aclrtStream stream)
{
    return collective(
        comm, stream,
        SIGNATURE(REDUCE, .count = count, .type = dataType, .reduction = op, .root = root),
        one_block(sendBuf, count), one_block(recvBuf, count));
}

HcclResult HcclBroadcast(void *buf, uint64_t count, HcclDataType dataType, uint32_t root,
                         HcclComm comm, aclrtStream stream)
{
    return collective(comm, stream,
                      SIGNATURE(BROADCAST, .count = count, .type = dataType, .root = root),
                      one_block(buf, count), one_block(buf, count));
}

HcclResult HcclScatter(void *sendBuf, void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                       uint32_t root, HcclComm comm, aclrtStream stream)
{
    return collective(comm, stream,
                      SIGNATURE(SCATTER, .count = recvCount, .type = dataType, .root = root),
                      equal_blocks(sendBuf, recvCount), one_block(recvBuf, recvCount));
}

HcclResult HcclAllGather(void *sendBuf, void *recvBuf, uint64_t sendCount, HcclDataType dataType,
                         HcclComm comm, aclrtStream stream)
{
    return collective(comm, stream, SIGNATURE(ALL_GATHER, .count = sendCount, .type = dataType),
                      one_block(sendBuf, sendCount), equal_blocks(recvBuf, sendCount));
}

HcclResult HcclReduceScatter(void *sendBuf, void *recvBuf, uint64_t recvCount,
                             HcclDataType dataType, HcclReduceOp op, HcclComm comm,
                             aclrtStream stream)
{
    return collective(
        comm, stream,
        SIGNATURE(REDUCE_SCATTER, .count = recvCount, .type = dataType, .reduction = op),
        equal_blocks(sendBuf, recvCount), one_block(recvBuf, recvCount));
}

HcclResult HcclBarrier(HcclComm comm, aclrtStream stream)
{
    return collective(comm, stream, SIGNATURE(BARRIER, .count = 0), one_block(NULL, 0),
                      one_block(NULL, 0));
}

static aclError check_apart(const void *sendBuf, const void *recvBuf)
{
    return sendBuf && sendBuf == recvBuf
               ? fail(HCCL_E_PARA,
                      "sendBuf and recvBuf are the same, but this operation cannot be in place")
               : ACL_SUCCESS;
}

HcclResult HcclAlltoAll(const void *sendBuf, uint64_t sendCount, HcclDataType sendType,
                        const void *recvBuf, uint64_t recvCount, HcclDataType recvType,
                        HcclComm comm, aclrtStream stream)
{
    if ((sendCount || recvCount) && (sendCount != recvCount || sendType != recvType))
        return fail(HCCL_E_PARA,
                    "the counts and types for sending and for receiving must be equal");
    const aclError err = sendCount ? check_apart(sendBuf, recvBuf) : ACL_SUCCESS;
    return err ? err
               : collective(comm, stream,
                            SIGNATURE(ALL_TO_ALL, .count = sendCount, .type = sendType),
                            equal_blocks(sendBuf, sendCount), equal_blocks(recvBuf, recvCount));
}

/* With blocks of different sizes. */

static uint64_t hash_counts(const uint64_t *counts, size_t length)
{
    return hash_bytes(HASH_START, counts, length * sizeof(*counts)) % MAX_COUNT;
}

/* One of the two buffers has a block for each rank, and the other is this rank's block. */
static aclError uneven_collective(HcclComm comm, aclrtStream stream, struct signature signature,
                                  struct blocks own, struct blocks all)
{
    struct target target;
    const aclError err = all.counts && all.places
                             ? find_target(comm, stream, &target)
                             : fail(HCCL_E_PTR, "the counts or the displacements are NULL");
    if (err)
        return err;
    uint64_t any = 0;
    for (uint32_t rank = 0; rank < target.comm->size; rank++)
        any |= all.counts[rank];
    if (own.count != all.counts[target.comm->rank])
        return fail(HCCL_E_PARA, "this rank's count is %" PRIu64 ", but the list gives it %" PRIu64,
                    own.count, all.counts[target.comm->rank]);
    if (!any)
        return skip(comm, signature);
    signature.count = hash_counts(all.counts, target.comm->size);
    if (own.count && own.base == all.base)
        report_finding(
            FINDING_MISUSE,
            "sendBuf and recvBuf are the same, which hardware does not allow for this operation");
    return signature.kind == KIND_ALL_GATHER_V ? launch(target, signature, own, all)
                                               : launch(target, signature, all, own);
}

HcclResult HcclAllGatherV(void *sendBuf, uint64_t sendCount, void *recvBuf, const void *recvCounts,
                          const void *recvDispls, HcclDataType dataType, HcclComm comm,
                          aclrtStream stream)
{
    return uneven_collective(comm, stream, SIGNATURE(ALL_GATHER_V, .type = dataType),
                             one_block(sendBuf, sendCount),
                             uneven_blocks(recvBuf, recvCounts, recvDispls));
}

HcclResult HcclReduceScatterV(void *sendBuf, const void *sendCounts, const void *sendDispls,
                              void *recvBuf, uint64_t recvCount, HcclDataType dataType,
                              HcclReduceOp op, HcclComm comm, aclrtStream stream)
{
    return uneven_collective(
        comm, stream, SIGNATURE(REDUCE_SCATTER_V, .type = dataType, .reduction = op),
        one_block(recvBuf, recvCount), uneven_blocks(sendBuf, sendCounts, sendDispls));
}

static aclError uneven_all_to_all(struct target target, struct signature signature,
                                  struct blocks sent, struct blocks received,
                                  HcclDataType received_type)
{
    const uint32_t rank = target.comm->rank;
    aclError err = check_apart(sent.base, received.base);
    if (!err)
        err = support_check(&(struct signature){.kind = signature.kind, .type = received_type});
    if (!err)
        err = support_check(&signature);
    if (err)
        return err;
    received.element_size = element_type(received_type).size;
    const uint64_t out = sent.counts[rank], in = received.counts[rank * received.counts_stride];
    if (out * element_type(signature.type).size != in * received.element_size)
        return fail(HCCL_E_PARA,
                    "this rank sends itself %" PRIu64 " elements, but expects %" PRIu64, out, in);
    return launch(target, signature, sent, received);
}

HcclResult HcclAlltoAllV(const void *sendBuf, const void *sendCounts, const void *sdispls,
                         HcclDataType sendType, const void *recvBuf, const void *recvCounts,
                         const void *rdispls, HcclDataType recvType, HcclComm comm,
                         aclrtStream stream)
{
    struct target target;
    const aclError err = sendCounts && sdispls && recvCounts && rdispls
                             ? find_target(comm, stream, &target)
                             : fail(HCCL_E_PTR, "the counts or the displacements are NULL");
    return err ? err
               : uneven_all_to_all(target, SIGNATURE(ALL_TO_ALL_V, .type = sendType),
                                   uneven_blocks(sendBuf, sendCounts, sdispls),
                                   uneven_blocks(recvBuf, recvCounts, rdispls), recvType);
}

HcclResult HcclAlltoAllVC(const void *sendBuf, const void *sendCountMatrix, HcclDataType sendType,
                          const void *recvBuf, HcclDataType recvType, HcclComm comm,
                          aclrtStream stream)
{
    struct target target;
    const aclError err =
        sendCountMatrix ? find_target(comm, stream, &target) : fail_null_hccl(sendCountMatrix);
    if (err)
        return err;
    const size_t rank = target.comm->rank, size = target.comm->size;
    const uint64_t *matrix = sendCountMatrix;
    const struct blocks column = {.base = recvBuf, .counts = matrix + rank, .counts_stride = size};
    return uneven_all_to_all(
        target,
        SIGNATURE(ALL_TO_ALL_VC, .count = hash_counts(matrix, size * size), .type = sendType),
        uneven_blocks(sendBuf, matrix + rank * size, NULL), column, recvType);
}

/* Between two ranks. */

static aclError check_item(const struct communicator *comm, const HcclSendRecvItem *item)
{
    const struct signature signature = item_signature(item);
    if ((unsigned)item->sendRecvType > HCCL_RECV)
        return fail(HCCL_E_PARA, "sendRecvType is %u, but must be HCCL_SEND or HCCL_RECV",
                    item->sendRecvType);
    return item->buf || !item->count ? check_signature(comm, &signature)
                                     : fail(HCCL_E_PTR, "the buffer is NULL");
}

static aclError send_or_receive(HcclSendRecvItem item, HcclComm comm, aclrtStream stream)
{
    if (!item.count)
        return skip(comm, item_signature(&item));
    struct target target;
    aclError err = find_target(comm, stream, &target);
    if (!err)
        err = check_item(target.comm, &item);
    if (!err && item.remoteRank == target.comm->rank && !group_is_open())
        err = fail(HCCL_E_NOT_SUPPORT, "a rank can send to itself only in a batch or a group");
    return err ? err : group_send(target.comm, &item, target.stream);
}

HcclResult HcclSend(void *sendBuf, uint64_t count, HcclDataType dataType, uint32_t destRank,
                    HcclComm comm, aclrtStream stream)
{
    return send_or_receive((HcclSendRecvItem){HCCL_SEND, sendBuf, count, dataType, destRank}, comm,
                           stream);
}

HcclResult HcclRecv(void *recvBuf, uint64_t count, HcclDataType dataType, uint32_t srcRank,
                    HcclComm comm, aclrtStream stream)
{
    return send_or_receive((HcclSendRecvItem){HCCL_RECV, recvBuf, count, dataType, srcRank}, comm,
                           stream);
}

HcclResult HcclBatchSendRecv(HcclSendRecvItem *sendRecvInfo, uint32_t itemNum, HcclComm comm,
                             aclrtStream stream)
{
    struct target target;
    aclError err = sendRecvInfo ? find_target(comm, stream, &target) : fail_null_hccl(sendRecvInfo);
    if (!err && group_is_open())
        err = fail(HCCL_E_NOT_SUPPORT,
                   "a group takes HcclSend and HcclRecv, and makes the batch itself");
    for (uint32_t i = 0; !err && i < itemNum; i++)
        err = check_item(target.comm, &sendRecvInfo[i]);
    return err || !itemNum
               ? err
               : group_submit(plan_sends(target.comm, sendRecvInfo, itemNum), target.stream);
}
