/* Each file is one line of JSON that lists the tensors, and then their bytes in that order. */
#include "dump/exceptions.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

aclError dump_save_exception(int device, const char *name, const char *tag,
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
            parts[i + 1] = (struct iovec){device_view_of(address), tensors[i].tensorSize};
        }
        if (!dump_append(path, parts, count + 1))
            err = fail(ACL_ERROR_FAILURE, "cannot write %s: %s", path, strerror(errno));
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
    for (uint32_t offset = 0;
         info->args && offset + sizeof(void *) <= info->args_size && count < MAX_ARGUMENT_BLOCKS;
         offset += sizeof(void *)) {
        char *address;
        memcpy(&address, (char *)device_view_of(info->args) + offset, sizeof(address));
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
    if (dump_save_exception((int)info->device_id, name, tag, tensors,
                            find_argument_blocks(info, tensors)))
        fprintf(stderr, "belay: no exception dump: %s\n", error_latest());
    free(tensors);
}

void dump_exceptions_listen(void)
{
    listeners_set(&exception_listeners, "exception dump", (any_function *)dump_failed_task, NULL);
}
