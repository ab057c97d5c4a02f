#include "acl/profiling/dump.h"

#include <stdlib.h>
#include <string.h>

#include "acl/device/config.h"
#include "acl/device/init.h"
#include "core/memory/region.h"
#include "core/process/error.h"
#include "core/stream/context.h"
#include "dump/exceptions.h"

static atomic_bool has_session; /* between aclmdlInitDump and aclmdlFinalizeDump */

void dump_finalize(void)
{
    dump_stop();
    has_session = false;
}

static aclError check_initialized(void)
{
    return is_initialized() ? ACL_SUCCESS : fail(ACL_ERROR_UNINITIALIZE, "call aclInit first");
}

static aclError check_session(void)
{
    aclError err = check_initialized();
    if (!err && !has_session)
        err = fail(ACL_ERROR_DUMP_NOT_RUN, "call aclmdlInitDump first");
    return err;
}

aclError aclmdlInitDump(void)
{
    aclError err = check_initialized();
    if (!err && atomic_exchange(&has_session, true))
        err = fail(ACL_ERROR_REPEAT_INITIALIZE, "call aclmdlFinalizeDump before calling it again");
    return err;
}

aclError aclmdlSetDump(const char *dumpCfgPath)
{
    aclError err = check_session();
    if (err)
        return err;
    if (!dumpCfgPath)
        return fail_null(dumpCfgPath);
    if (!*dumpCfgPath)
        return fail(ACL_ERROR_INVALID_FILE, "dumpCfgPath is empty");

    struct config_text text = {0};
    struct dump_config config;
    json_t *root = NULL;
    err = config_read(dumpCfgPath, &text);
    if (!err)
        err = config_load(&text, ACL_ERROR_INVALID_DUMP_CONFIG, &root);
    if (!err)
        err = dump_config_parse(json_object_get(root, "dump"), &config);
    if (!err && root)
        err = dump_configure(&config);
    json_decref(root);
    free(text.bytes);
    return err;
}

aclError aclmdlFinalizeDump(void)
{
    aclError err = check_session();
    if (err)
        return err;
    dump_reset();
    has_session = false;
    return ACL_SUCCESS;
}

aclError acldumpRegCallback(chunk_callback *const messageCallback, int32_t flag)
{
    if (!messageCallback || flag != 0)
        return fail(ACL_ERROR_FAILURE, "it takes a function, and a flag of 0");
    dump_set_callback(messageCallback);
    return ACL_SUCCESS;
}

void acldumpUnregCallback(void)
{
    dump_set_callback(NULL);
}

const char *acldumpGetPath(acldumpType dumpType)
{
    return dump_path_of(dumpType);
}

aclError aclopStartDumpArgs(uint32_t dumpType, const char *path)
{
    if (!path || !*path)
        return fail(ACL_ERROR_FAILURE, "path is NULL or empty");
    if (!(dumpType & ACL_OP_DUMP_OP_AICORE_ARGS))
        return fail(ACL_ERROR_FAILURE, "dumpType %#x lacks ACL_OP_DUMP_OP_AICORE_ARGS", dumpType);
    return dump_start_arguments(path);
}

aclError aclopStopDumpArgs(uint32_t dumpType)
{
    if (dumpType & ACL_OP_DUMP_OP_AICORE_ARGS)
        dump_stop_arguments();
    return ACL_SUCCESS;
}

static aclError find_dumping_device(int *out)
{
    struct context *context;
    if (!dump_wants_exceptions())
        return fail(ACL_ERROR_FAILURE, "exception dumps are off; set \"dump_scene\" in the config "
                                       "file, or ASCEND_DUMP_SCENE");
    if (context_current(&context))
        return ACL_ERROR_FAILURE;
    *out = context->device->id;
    return ACL_SUCCESS;
}

aclError acldumpGetExceptionInfoPath(char *path, size_t maxLen)
{
    if (!path || maxLen <= 1)
        return fail(ACL_ERROR_INVALID_PARAM, "path is NULL, or maxLen is under 2");
    int device;
    aclError err = find_dumping_device(&device);
    char *directory = err ? NULL : dump_exception_directory(device);
    if (!directory)
        return ACL_ERROR_FAILURE;
    size_t size = strlen(directory) + 1;
    if (size <= maxLen)
        memcpy(path, directory, size);
    else
        err = fail(ACL_ERROR_INVALID_PARAM, "maxLen is %zu; the path needs %zu", maxLen, size);
    free(directory);
    return err;
}

static bool leaves_directory(const char *name)
{
    for (const char *at = name; (at = strstr(at, "..")); at++)
        if ((at == name || at[-1] == '/') && (!at[2] || at[2] == '/'))
            return true;
    return false;
}

static aclError check_tensor(const acldumpTensorInfo *tensor, size_t index)
{
    struct region_text why;
    const char *fault = NULL;
    if (tensor->addrType != ACL_DUMP_ADDR_RAW || tensor->placement != ACL_DUMP_PLACEMENT_DEVICE)
        fault = "it must be ACL_DUMP_ADDR_RAW and ACL_DUMP_PLACEMENT_DEVICE";
    else if (!tensor->tensorAddr || !tensor->tensorSize)
        fault = "its address or size is 0";
    else if ((unsigned)tensor->type > ACL_DUMP_TENSOR_WORKSPACE)
        fault = "its type is not an acldumpTensorType";
    else if (MAX(tensor->shapeNum, tensor->originShapeNum) > ACL_DUMP_MAX_SHAPE_NUM)
        fault = "it has more than ACL_DUMP_MAX_SHAPE_NUM dims";
    else if (region_check(REGION_NO_DEVICE, tensor->tensorAddr, tensor->tensorSize, REGION_READ,
                          &why))
        fault = why.text;
    return fault ? fail(ACL_ERROR_INVALID_PARAM, "tensor %zu: %s", index, fault) : ACL_SUCCESS;
}

aclError acldumpSaveExceptionInfo(const char *fileName, const char *userTag,
                                  const acldumpTensorInfo *tensors, size_t tensorCount)
{
    if (!fileName || !*fileName || leaves_directory(fileName) || strlen(fileName) >= PATH_MAX)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "fileName is NULL, empty or too long, or has a \"..\"");
    if (!tensors || !tensorCount)
        return fail(ACL_ERROR_INVALID_PARAM, "tensors is NULL, or tensorCount is 0");
    int device;
    aclError err = find_dumping_device(&device);
    for (size_t i = 0; i < tensorCount && !err; i++)
        err = check_tensor(&tensors[i], i);
    if (err)
        return err;
    char name[PATH_MAX + sizeof(".custom")];
    snprintf(name, sizeof(name), "%s.custom", fileName);
    return dump_save_exception(device, name, userTag, tensors, tensorCount);
}
