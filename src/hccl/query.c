/* Questions about a communicator, and calls that only change its state. */
#include <string.h>

#include "core/process/error.h"
#include "core/process/runtime.h"
#include "hccl/hccl_comm.h"
#include "hccl/settings.h"

/* The communicator, for a call that stores its answer in `out`. */
#define LOOKUP_FOR(comm, out, found)                                                               \
    ((out) ? communicator_lookup(comm, found) : fail_null_hccl(out))

HcclResult HcclGetRankSize(HcclComm comm, uint32_t *rankSize)
{
    struct communicator *found;
    const aclError err = LOOKUP_FOR(comm, rankSize, &found);
    if (!err)
        *rankSize = found->size;
    return err;
}

HcclResult HcclGetRankId(HcclComm comm, uint32_t *rank)
{
    struct communicator *found;
    const aclError err = LOOKUP_FOR(comm, rank, &found);
    if (!err)
        *rank = found->rank;
    return err;
}

HcclResult HcclGetCommName(HcclComm comm, char *commName)
{
    struct communicator *found;
    const aclError err = LOOKUP_FOR(comm, commName, &found);
    if (!err)
        memcpy(commName, found->settings.name, strlen(found->settings.name) + 1);
    return err;
}

HcclResult HcclCommGetHandleWithName(const char *commName, HcclComm *comm)
{
    struct context *context;
    if (!commName || !comm)
        return commName ? fail_null_hccl(comm) : fail_null_hccl(commName);
    if (context_current(&context))
        return HCCL_E_RUNTIME;
    HcclComm handle = communicator_named(context->device, commName);
    if (!handle)
        return fail(HCCL_E_PARA, "device %d has no communicator named \"%.128s\"",
                    context->device->id, commName);
    *comm = handle;
    return HCCL_SUCCESS;
}

HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult *asyncError)
{
    struct communicator *found;
    const aclError err = LOOKUP_FOR(comm, asyncError, &found);
    if (err)
        return err;
    *asyncError = HCCL_SUCCESS;
    if (found->seat->state != RANK_FAILED)
        return HCCL_SUCCESS;
    /* As on hardware, a timeout shows only on its stream. */
    const struct profile profile = seat_read(found->seat);
    if (profile.failure_code != HCCL_E_TIMEOUT) {
        *asyncError = profile.failure_code == HCCL_E_PARA ? HCCL_E_PARA : HCCL_E_REMOTE;
        error_note((aclError)*asyncError, "%s", profile.failure);
    }
    return HCCL_SUCCESS;
}

const char *HcclGetErrorString(HcclResult code)
{
    static const char *const phrases[] = {
        "no error",
        "a parameter is wrong",
        "a pointer is NULL",
        "the host is out of memory",
        "an internal error",
        "not supported",
        "not found",
        "a resource is not available",
        "a system call failed",
        "timed out",
        "a file cannot be opened",
        "a TCP connection failed",
        "a RoCE connection failed",
        "a TCP transfer failed",
        "a RoCE transfer failed",
        "a call of the runtime failed",
        "a call of the driver failed",
        "profiling failed",
        "a kernel failed",
        "the network failed",
        "try again",
        "another rank failed",
        "the communicator is suspended",
        "a retry failed",
        "the device is out of memory",
    };
    return (unsigned)code < countof(phrases) ? phrases[code] : "an unknown error";
}

HcclResult HcclConfigGetInfo(HcclComm comm, HcclConfigType cfgType, uint32_t infoLen, void *info)
{
    /* By hcclOpExpansionMode, whose numbers are not the enumeration's. */
    static const HcclOpExpansionMode modes[] = {
        HCCL_OP_EXPANSION_MODE_HOST, HCCL_OP_EXPANSION_MODE_HOST, HCCL_OP_EXPANSION_MODE_AI_CPU,
        HCCL_OP_EXPANSION_MODE_AIV};
    struct communicator *found;
    const aclError err = LOOKUP_FOR(comm, info, &found);
    if (err)
        return err;
    if (cfgType != HCCL_CONFIG_TYPE_OP_EXPANSION_MODE || infoLen != sizeof(modes[0]))
        return fail(HCCL_E_PARA, "only the expansion mode can be asked for, and it takes 4 bytes");
    const uint32_t mode = found->settings.expansion_mode;
    memcpy(info, &modes[mode < countof(modes) ? mode : 0], sizeof(modes[0]));
    return HCCL_SUCCESS;
}

static aclError suspend(HcclComm comm, bool is_suspended)
{
    struct communicator *found;
    const aclError err = communicator_lookup(comm, &found);
    if (!err)
        found->is_suspended = is_suspended;
    return err;
}

HcclResult HcclCommSuspend(HcclComm comm)
{
    return suspend(comm, true);
}

HcclResult HcclCommResume(HcclComm comm)
{
    return suspend(comm, false);
}

HcclResult HcclCommGetStatus(const char *commId, HcclCommStatus *status)
{
    if (!chip_is(CHIP_950))
        return fail(HCCL_E_NOT_SUPPORT, "%s does not support this call", runtime.chip->name);
    HcclComm handle = NULL;
    struct communicator *found;
    aclError err = HcclCommGetHandleWithName(commId, &handle);
    if (!err)
        err = LOOKUP_FOR(handle, status, &found);
    if (!err)
        *status = found->seat->state == RANK_FAILED ? HCCL_COMM_STATUS_INVALID
                  : found->is_suspended             ? HCCL_COMM_STATUS_SUSPENDING
                                                    : HCCL_COMM_STATUS_READY;
    return err;
}

HcclResult HcclCommWorkingDevNicSet(HcclComm comm, uint32_t *ranks, bool *useBackup,
                                    uint32_t nRanks)
{
    struct communicator *found;
    const aclError err = useBackup ? LOOKUP_FOR(comm, ranks, &found) : fail_null_hccl(useBackup);
    for (uint32_t i = 0; !err && i < nRanks; i++) {
        if (i >= found->size || ranks[i] >= found->size)
            return fail(HCCL_E_PARA, "the communicator has only %u ranks", found->size);
    }
    return err;
}
