/* Each file is one line of JSON that lists the tensors, and then their bytes in that order. */
#include "dump/exceptions.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl_dump.h"
#include "acl/profiling/dump.h"
#include "base/files.h"
#include "base/json_text.h"
#include "core/memory/region.h"
#include "core/process/error.h"
#include "core/process/listeners.h"
#include "core/stream/stream.h"

enum {
    FORMAT_VERSION = 1,
    MAX_ARGUMENT_BLOCKS = 64,
    MAX_BLOCK_BYTES = 64 << 20, /* an argument may point into a whole model's weights */
};

static void print_tensor(FILE *out, const acldumpTensorInfo *tensor)
{
    fprintf(out, "{\"type\":%d,\"address\":\"%p\",\"size\":%zu,\"data_type\":%d,\"format\":%d,",
            tensor->type, (void *)tensor->tensorAddr, tensor->tensorSize, tensor->dataType,
            tensor->format);
    fprintf(out, "\"argument_offset\":%u,\"shape\":[", tensor->argsOffset);
    for (uint32_t axis = 0; axis < tensor->shapeNum; axis++)
        fprintf(out, "%s%" PRIu64, axis ? "," : "", tensor->shape[axis]);
    fputs("]}", out);
}

static char *make_heading(const char *tag, const acldumpTensorInfo *tensors, size_t count)
{
    char *text = NULL, quoted[4 * ERROR_SENTENCE_MAX];
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    fprintf(out, "{\"format\":\"belay-exception-dump\",\"version\":%d,\"tag\":%s,\"tensors\":[",
            FORMAT_VERSION, tag ? json_quote(tag, quoted, sizeof(quoted)) : "null");
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "," : "", out);
        print_tensor(out, &tensors[i]);
    }
    fputs("]}\n", out);
    fclose(out);
    return text;
}

/* The tensors have passed region_check. */
static aclError save(int device, const char *name, const char *tag,
                     const acldumpTensorInfo *tensors, size_t count)
{
    char *directory = dump_exception_directory(device);
    if (!directory)
        return ACL_ERROR_FAILURE;
    char now[24];
    path_timestamp(now);
    char *path = path_absolute("%s/%s.%s", directory, name, now);
    char *heading = make_heading(tag, tensors, count);
    struct iovec *parts = calloc(count + 1, sizeof(*parts));

    aclError err = path && heading && parts ? ACL_SUCCESS : fail_no_memory();
    if (!err) {
        parts[0] = (struct iovec){heading, strlen(heading)};
        for (size_t i = 0; i < count; i++) {
            const void *address = tensors[i].tensorAddr;
            parts[i + 1] = (struct iovec){region_device_view(region_find(address), address),
                                          tensors[i].tensorSize};
        }
        bool was_open = region_set_device_access(true);
        if (!dump_append(path, parts, count + 1))
            err = fail(ACL_ERROR_FAILURE, "cannot write %s: %s", path, strerror(errno));
        region_set_device_access(was_open);
    }
    free(parts);
    free(heading);
    free(path);
    free(directory);
    return err;
}

/* Any word of the arguments that points into a live block is taken for a tensor. */
static size_t find_argument_blocks(const aclrtExceptionInfo *info, acldumpTensorInfo *out)
{
    size_t count = 0;
    bool was_open = region_set_device_access(true);
    for (uint32_t offset = 0;
         info->args && offset + sizeof(void *) <= info->args_size && count < MAX_ARGUMENT_BLOCKS;
         offset += sizeof(void *)) {
        char *address;
        memcpy(&address, (char *)info->args + offset, sizeof(address));
        const struct region *region = region_find_live(address);
        size_t skipped = region ? (size_t)(address - region->base) : 0;
        if (region && region->kind == REGION_DEVICE && skipped < region->requested)
            out[count++] = (acldumpTensorInfo){
                .tensorAddr = (void *)address,
                .tensorSize = MIN(region->requested - skipped, MAX_BLOCK_BYTES),
                .dataType = ACL_DT_UNDEFINED,
                .format = ACL_FORMAT_UNDEFINED,
                .argsOffset = offset,
            };
    }
    region_set_device_access(was_open);
    return count;
}

static void dump_failed_task(aclrtExceptionInfo *info)
{
    acldumpTensorInfo *tensors =
        dump_wants_exceptions() ? calloc(MAX_ARGUMENT_BLOCKS, sizeof(*tensors)) : NULL;
    if (!tensors)
        return;
    char name[64], phrase[256], tag[sizeof(phrase) + 32];
    snprintf(name, sizeof(name), "exception_info.%u.%u", info->stream_id, info->task_id);
    snprintf(tag, sizeof(tag), "%s failed with %u",
             task_describe(info->task, phrase, sizeof(phrase)), info->code);
    if (save((int)info->device_id, name, tag, tensors, find_argument_blocks(info, tensors)))
        fprintf(stderr, "belay: no exception dump: %s\n", error_latest());
    free(tensors);
}

void dump_exceptions_listen(void)
{
    listeners_set(&exception_listeners, "exception dump", (any_function *)dump_failed_task, NULL);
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
    return save(device, name, userTag, tensors, tensorCount);
}
