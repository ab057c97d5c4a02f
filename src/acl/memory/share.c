/* Sharing device blocks by key, and physical memory by shareable handle. */
#include "acl/memory/share.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/memory/address_map.h"
#include "core/memory/release.h"
#include "core/memory/sharing/ipc_memory.h"
#include "core/memory/vmm.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/context.h"

static const aclError REFUSED = ACL_ERROR_RT_DRV_INTERNAL_ERROR;

aclError key_parse(const char *text, aclError if_malformed, struct share_key *key)
{
    if (!text)
        return fail(ACL_ERROR_INVALID_PARAM, "key is NULL");
    size_t length = strnlen(text, KEY_BUFFER_SIZE);
    if (length == 0 || length == KEY_BUFFER_SIZE)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "a key has 1 to %d characters, and ends with a NUL",
                    KEY_BUFFER_SIZE - 1);
    if (!share_key_from_text(text, KEY_BUFFER_SIZE, key))
        return fail(if_malformed,
                    "the key, of %zu characters, is none that Belay exported; pass on all %d "
                    "characters of one and nothing else",
                    length, SHARE_KEY_TEXT_SIZE - 1);
    return ACL_SUCCESS;
}

aclError whitelist_add(enum share_kind kind, const struct share_key *key, const int32_t *pids,
                       size_t count, aclError if_unknown)
{
    switch (share_allow(kind, key, pids, count)) {
    case SHARE_OK: return ACL_SUCCESS;
    case SHARE_NO_WHITELIST:
        return fail(ACL_ERROR_RT_NO_PERMISSION,
                    "it was exported with pid validation disabled, and so has no whitelist");
    case SHARE_UNKNOWN:
        return fail(if_unknown, "this process has no such export; only the exporter can list "
                                "importers, and only until it closes or frees what it exported");
    default: return fail_no_memory();
    }
}

aclError whitelist_add_servers(const aclrtServerPid *serverPids, size_t num)
{
    if (!serverPids)
        return fail_null_rt(serverPids);
    if (num == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "num is 0");
    for (size_t i = 0; i < num; i++)
        if (!serverPids[i].pid || serverPids[i].num != 1)
            return fail(ACL_ERROR_RT_PARAM_INVALID, "serverPids[%zu] must hold exactly one pid", i);
    aclError err = runtime_require(FEATURE_INTER_SERVER);
    return err ? err
               : fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                      "Belay shares only within one server; list the importer by its pid alone");
}

static aclError check_flags(uint64_t flags)
{
    if (flags <= 1)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_PARAM_INVALID, "flags is %" PRIu64 ", not 0 or 1", flags);
}

static aclError check_exportable(const struct region *block, const void *address, size_t size)
{
    struct region_text text;
    if (!block || block->kind != REGION_DEVICE || !region_is_block(block) ||
        block->flags & REGION_INTERNAL)
        return fail(REFUSED, "%s is not a device block that this process allocated",
                    region_describe(address, &text));
    if (region_check(REGION_NO_DEVICE, address, size, REGION_WRITE, &text))
        return fail(REFUSED, "%s", text.text);
    /* Programs count on exporting any whole block of 4 KiB or more, whatever its policy. */
    size_t page_size = block->flags & REGION_HUGE_PAGES && address != block->base ? GRANULE : 4096;
    if ((uintptr_t)address % page_size)
        return fail(REFUSED,
                    "%s is not aligned to its page size of %zu bytes; small blocks are packed, so "
                    "allocate whole pages",
                    region_describe(address, &text), page_size);
    return ACL_SUCCESS;
}

aclError aclrtIpcMemGetExportKey(void *devPtr, size_t size, char *key, size_t len, uint64_t flags)
{
    if (!devPtr)
        return fail_null(devPtr);
    if (!key)
        return fail_null(key);
    if (size == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "size is 0");
    if (len < KEY_BUFFER_SIZE)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "len is %zu; a key needs %d", len, KEY_BUFFER_SIZE);
    struct region *block = region_find_live(devPtr);
    aclError err = check_flags(flags);
    if (err || (err = context_require()) || (err = check_exportable(block, devPtr, size)))
        return err;

    struct share_offer offer = {.kind = SHARE_BLOCK,
                                .region = block,
                                .offset = (size_t)((char *)devPtr - block->base),
                                .terms = {size, devices[load_relaxed(&block->device)].logic_id,
                                          block->flags & REGION_HUGE_PAGES},
                                .to_anyone = flags};
    struct share_key drawn;
    if (!(err = share_export(&offer, &drawn)))
        share_key_to_text(&drawn, key);
    return err;
}

aclError aclrtIpcMemSetImportPid(const char *key, int32_t *pid, size_t num)
{
    enum {
        MOST_PIDS = 31
    };
    if (!key || !pid)
        return fail(ACL_ERROR_INVALID_PARAM, "key or pid is NULL");
    if (num == 0 || num > MOST_PIDS)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "num is %zu; list 1 to %d processes at a time", num,
                    MOST_PIDS);
    struct share_key parsed;
    aclError err = key_parse(key, REFUSED, &parsed);
    if (err || (err = whitelist_add(SHARE_BLOCK, &parsed, pid, num, REFUSED)))
        return err;
    for (size_t i = 0; i < num; i++)
        if (pid[i] != getpid())
            return ACL_SUCCESS;
    return fail(REFUSED, "the only pid listed is the exporter's own; list the importer's");
}

aclError aclrtIpcMemImportByKey(void **devPtr, const char *key, uint64_t flags)
{
    if (!devPtr || !key)
        return fail(ACL_ERROR_INVALID_PARAM, "devPtr or key is NULL");
    struct share_key parsed;
    struct context *context;
    aclError err = check_flags(flags);
    if (err || (err = context_current(&context)) || (err = key_parse(key, REFUSED, &parsed)))
        return err;
    return ipc_memory_import(&parsed, context->device->id, flags, devPtr);
}

aclError aclrtIpcMemClose(const char *key)
{
    struct share_key parsed;
    aclError err = key_parse(key, REFUSED, &parsed);
    if (err || ipc_memory_close(&parsed) || share_revoke(SHARE_BLOCK, &parsed))
        return err;
    return fail(REFUSED,
                "this process has neither imported nor exported the key, or has closed it");
}

aclError aclrtIpcMemSetAttr(const char *key, aclrtIpcMemAttrType type, uint64_t attr)
{
    if (!key)
        return fail_null_rt(key);
    aclError err = runtime_require(FEATURE_SUPER_POD_MEMORY);
    if (err)
        return err;
    if (type != ACL_RT_IPC_MEM_ATTR_ACCESS_LINK ||
        attr > ACL_RT_IPC_MEM_ATTR_ACCESS_LINK_UB_MULTI_PORT_PATH)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "type must be ACCESS_LINK, and attr one of its links");
    struct share_key parsed;
    return key_parse(key, REFUSED, &parsed);
}

aclError aclrtIpcMemImportPidInterServer(const char *key, aclrtServerPid *serverPids, size_t num)
{
    return key ? whitelist_add_servers(serverPids, num) : fail_null_rt(key);
}

/* A shareable handle is the key as a number, or for FABRIC as text in 128 bytes. */

static aclError check_share_type(const void *shareableHandle, aclrtMemSharedHandleType type)
{
    if (!shareableHandle)
        return fail_null(shareableHandle);
    if (type == ACL_MEM_SHARE_HANDLE_TYPE_DEFAULT || type == ACL_MEM_SHARE_HANDLE_TYPE_FABRIC)
        return ACL_SUCCESS;
    return fail(ACL_ERROR_RT_PARAM_INVALID, "shareType %d is neither DEFAULT nor FABRIC", type);
}

static aclError read_handle(const void *shareableHandle, aclrtMemSharedHandleType type,
                            struct share_key *key)
{
    aclError err = check_share_type(shareableHandle, type);
    if (err)
        return err;
    if (type == ACL_MEM_SHARE_HANDLE_TYPE_FABRIC)
        return share_key_from_text(shareableHandle, sizeof(aclrtMemFabricHandle), key)
                   ? ACL_SUCCESS
                   : fail(ACL_ERROR_RT_INVALID_HANDLE,
                          "this is no FABRIC handle that Belay exported");
    uint64_t number;
    memcpy(&number, shareableHandle, sizeof number);
    *key = share_key_from_number(number);
    return ACL_SUCCESS;
}

static aclError export_handle(aclrtDrvMemHandle handle, uint64_t flags,
                              aclrtMemSharedHandleType type, void *shareableHandle)
{
    struct physical *physical;
    struct share_key key;
    aclError err = check_share_type(shareableHandle, type);
    if (err || (err = object_lookup(&physical_type, handle, &physical)) ||
        (err = check_flags(flags)) || (err = physical_export(physical, flags, &key)))
        return err;
    if (type == ACL_MEM_SHARE_HANDLE_TYPE_FABRIC)
        share_key_to_text(&key, memset(shareableHandle, 0, sizeof(aclrtMemFabricHandle)));
    else
        memcpy(shareableHandle, &(uint64_t){share_key_to_number(&key)}, sizeof(uint64_t));
    return ACL_SUCCESS;
}

aclError aclrtMemExportToShareableHandle(aclrtDrvMemHandle handle, aclrtMemHandleType handleType,
                                         uint64_t flags, uint64_t *shareableHandle)
{
    if (handleType != ACL_MEM_HANDLE_TYPE_NONE)
        return fail(ACL_ERROR_INVALID_PARAM, "handleType must be ACL_MEM_HANDLE_TYPE_NONE");
    return export_handle(handle, flags, ACL_MEM_SHARE_HANDLE_TYPE_DEFAULT, shareableHandle);
}

aclError aclrtMemExportToShareableHandleV2(aclrtDrvMemHandle handle, uint64_t flags,
                                           aclrtMemSharedHandleType shareType,
                                           void *shareableHandle)
{
    return export_handle(handle, flags, shareType, shareableHandle);
}

static aclError list_importers(const void *shareableHandle, aclrtMemSharedHandleType type,
                               const int32_t *pid, size_t count)
{
    if (!pid)
        return fail_null(pid);
    if (count == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "pidNum is 0");
    struct share_key key;
    aclError err = read_handle(shareableHandle, type, &key);
    if (err)
        return err;
    bool is_anothers = !share_key_is_own(&key) && share_exporter_answers(&key);
    return whitelist_add(SHARE_PHYSICAL, &key, pid, count,
                         is_anothers ? REFUSED : ACL_ERROR_RT_INVALID_HANDLE);
}

aclError aclrtMemSetPidToShareableHandle(uint64_t shareableHandle, int32_t *pid, size_t pidNum)
{
    return list_importers(&shareableHandle, ACL_MEM_SHARE_HANDLE_TYPE_DEFAULT, pid, pidNum);
}

aclError aclrtMemSetPidToShareableHandleV2(void *shareableHandle,
                                           aclrtMemSharedHandleType shareType, int32_t *pid,
                                           size_t pidNum)
{
    return list_importers(shareableHandle, shareType, pid, pidNum);
}

aclError aclrtMemImportFromShareableHandle(uint64_t shareableHandle, int32_t deviceId,
                                           aclrtDrvMemHandle *handle)
{
    if (!handle)
        return fail_null(handle);
    struct share_key key = share_key_from_number(shareableHandle);
    struct device *device;
    aclError err = device_lookup(deviceId, &device);
    return err ? err : physical_import(&key, device->id, handle);
}

aclError aclrtMemImportFromShareableHandleV2(void *shareableHandle,
                                             aclrtMemSharedHandleType shareType, uint64_t flags,
                                             aclrtDrvMemHandle *handle)
{
    if (!handle)
        return fail_null(handle);
    if (flags)
        return fail(ACL_ERROR_INVALID_PARAM, "flags must be 0");
    struct share_key key;
    struct context *context;
    aclError err = read_handle(shareableHandle, shareType, &key);
    if (!err)
        err = context_current(&context);
    return err ? err : physical_import(&key, context->device->id, handle);
}
