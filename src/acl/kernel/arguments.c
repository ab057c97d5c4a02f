#include "acl/kernel/arguments.h"

#include <search.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "core/kernel/binary.h"
#include "core/process/error.h"
#include "core/process/hooks.h"

enum {
    THREAD_LIST_BYTES = 64 << 10,
    SLOT_BYTES = 8,    /* every value starts at a multiple of this, whatever its size */
    HIDDEN_BYTES = 64, /* what hardware sets aside for slots of its own */
};

struct argument {
    uint32_t offset, size;
    uint32_t data_offset; /* a placeholder's area; 0 until it has one */
    bool is_placeholder;
};

struct argument_list {
    const struct argument_list *self;  /* no longer so once the caller has reused the memory */
    const struct belay_kernel *kernel; /* only compared, since its binary may have gone */
    uint32_t id;
    uint16_t generation; /* counts how often the thread's list has been emptied */
    char *bytes;
    uint32_t size, room;
    uint32_t count, capacity;
    bool has_data, was_finalized, is_ready;
    struct argument arguments[];
};

/* A handle is the address of its list, which may be the caller's memory. So it is not in the table
 * of objects; this set of every address that has held a list keeps wild ones from being followed.
 */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *known_lists;
static _Atomic uint32_t list_count;
static pthread_key_t thread_list_key;

static int compare_addresses(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static bool remember(struct argument_list *list)
{
    pthread_mutex_lock(&mutex);
    bool added = tsearch(list, &known_lists, compare_addresses) != NULL;
    pthread_mutex_unlock(&mutex);
    return added;
}

static aclError list_lookup(aclrtArgsHandle argsHandle, struct argument_list **out)
{
    if (!argsHandle)
        return fail_null(argsHandle);
    pthread_mutex_lock(&mutex);
    bool is_known = tfind(argsHandle, &known_lists, compare_addresses) != NULL;
    pthread_mutex_unlock(&mutex);
    *out = argsHandle;
    if (!is_known || (*out)->self != argsHandle)
        return fail(ACL_ERROR_RT_INVALID_HANDLE,
                    "%p is not an argument list: aclrtKernelArgsInit did not make it, "
                    "its thread has ended, or its memory has been overwritten",
                    argsHandle);
    return ACL_SUCCESS;
}

static size_t list_bytes(size_t capacity)
{
    return sizeof(struct argument_list) + capacity * sizeof(struct argument);
}

static uint32_t capacity_for(const struct belay_kernel *kernel)
{
    return MIN(kernel->param_count, MAX_ARGUMENTS);
}

static void free_thread_list(void *list)
{
    pthread_mutex_lock(&mutex);
    tdelete(list, &known_lists, compare_addresses);
    pthread_mutex_unlock(&mutex);
    free(list);
}

static void create_thread_list_key(void)
{
    pthread_key_create(&thread_list_key, free_thread_list);
}

static struct argument_list *thread_list(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_thread_list_key);
    struct argument_list *list = pthread_getspecific(thread_list_key);
    if (list)
        return list;

    list = calloc(1, list_bytes(MAX_ARGUMENTS) + THREAD_LIST_BYTES);
    if (!list || !remember(list) || pthread_setspecific(thread_list_key, list) != 0) {
        free_thread_list(list);
        return NULL;
    }
    list->id = ++list_count;
    return list;
}

aclError aclrtKernelArgsInit(aclrtFuncHandle funcHandle, aclrtArgsHandle *argsHandle)
{
    if (!argsHandle)
        return fail_null(argsHandle);
    struct function *function;
    aclError err = object_lookup(&function_type, funcHandle, &function);
    if (err)
        return err;
    struct argument_list *list = thread_list();
    if (!list)
        return fail_no_memory();
    *list = (struct argument_list){
        .self = list,
        .kernel = function->kernel,
        .id = list->id,
        .generation = (uint16_t)(list->generation + 1),
        .bytes = (char *)list + list_bytes(MAX_ARGUMENTS),
        .room = THREAD_LIST_BYTES,
        .capacity = MAX_ARGUMENTS,
    };
    *argsHandle = list;
    return ACL_SUCCESS;
}

aclError aclrtKernelArgsGetHandleMemSize(aclrtFuncHandle funcHandle, size_t *memSize)
{
    if (!memSize)
        return fail_null(memSize);
    struct function *function;
    aclError err = object_lookup(&function_type, funcHandle, &function);
    if (!err)
        *memSize = list_bytes(capacity_for(function->kernel));
    return err;
}

aclError aclrtKernelArgsGetMemSize(aclrtFuncHandle funcHandle, size_t userArgsSize,
                                   size_t *actualArgsSize)
{
    if (!actualArgsSize)
        return fail_null(actualArgsSize);
    struct function *function;
    aclError err = object_lookup(&function_type, funcHandle, &function);
    if (err)
        return err;
    size_t overhead = HIDDEN_BYTES + (size_t)SLOT_BYTES * function->kernel->param_count;
    if (__builtin_add_overflow(userArgsSize, overhead, actualArgsSize))
        return fail(ACL_ERROR_RT_PARAM_INVALID, "userArgsSize (%zu) is too large", userArgsSize);
    return ACL_SUCCESS;
}

aclError aclrtKernelArgsInitByUserMem(aclrtFuncHandle funcHandle, aclrtArgsHandle argsHandle,
                                      void *userHostMem, size_t actualArgsSize)
{
    if (!argsHandle)
        return fail_null(argsHandle);
    if (!userHostMem)
        return fail_null(userHostMem);
    if (actualArgsSize == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "actualArgsSize is 0");
    if ((uintptr_t)argsHandle % alignof(struct argument_list))
        return fail(ACL_ERROR_INVALID_PARAM, "argsHandle must be aligned to %zu bytes",
                    alignof(struct argument_list));
    struct function *function;
    aclError err = object_lookup(&function_type, funcHandle, &function);
    if (err)
        return err;

    struct argument_list *list = argsHandle;
    *list = (struct argument_list){
        .self = list,
        .kernel = function->kernel,
        .id = ++list_count,
        .bytes = userHostMem,
        .room = (uint32_t)MIN(actualArgsSize, INT32_MAX),
        .capacity = capacity_for(function->kernel),
    };
    return remember(list) ? ACL_SUCCESS : fail_no_memory();
}

/* A parameter's handle is its list's id, the list's generation and its index. */
static aclrtParamHandle parameter_handle(const struct argument_list *list, uint32_t index)
{
    return (void *)((uintptr_t)list->id << 32 | (uintptr_t)list->generation << 16 | index);
}

static aclError parameter_lookup(aclrtArgsHandle argsHandle, aclrtParamHandle paramHandle,
                                 struct argument **out)
{
    struct argument_list *list;
    aclError err = list_lookup(argsHandle, &list);
    if (err)
        return err;
    if (!paramHandle)
        return fail_null(paramHandle);
    uint16_t index = (uint16_t)(uintptr_t)paramHandle;
    if ((uintptr_t)paramHandle >> 32 != list->id || index >= list->count)
        return fail(ACL_ERROR_RT_INVALID_HANDLE, "%p is not a parameter of this argument list",
                    paramHandle);
    if (paramHandle != parameter_handle(list, index))
        report_finding(FINDING_MISUSE,
                       "this parameter handle is from before the last aclrtKernelArgsInit, and now "
                       "means parameter %u of the new list; a thread has one list, so use "
                       "aclrtKernelArgsInitByUserMem to keep several",
                       index);
    *out = &list->arguments[index];
    return ACL_SUCCESS;
}

/* Zeroes the padding before the new bytes, and gives their offset. */
static aclError reserve(struct argument_list *list, size_t size, uint32_t *offset)
{
    size_t start = align_up(list->size, SLOT_BYTES);
    if (start > list->room || size > list->room - start)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "%zu more bytes do not fit: the list has %u, of which %u are in use", size,
                    list->room, list->size);
    memset(list->bytes + list->size, 0, start - list->size);
    *offset = (uint32_t)start;
    list->size = (uint32_t)(start + size);
    return ACL_SUCCESS;
}

static aclError refuse_finalized(void)
{
    return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                "the list has been finalized; only aclrtKernelArgsParaUpdate can change it now");
}

static aclError append(aclrtArgsHandle handle, const void *value, size_t size, bool is_placeholder,
                       aclrtParamHandle *paramHandle)
{
    if (!paramHandle)
        return fail_null(paramHandle);
    struct argument_list *list;
    aclError err = list_lookup(handle, &list);
    if (err)
        return err;
    if (list->was_finalized)
        return refuse_finalized();
    if (list->has_data)
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "append every parameter before the first aclrtKernelArgsGetPlaceHolderBuffer");
    if (list->count == list->capacity)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the list is full: it holds %u parameters",
                    list->capacity);

    uint32_t offset;
    err = reserve(list, size, &offset);
    if (err)
        return err;
    memcpy(list->bytes + offset, value, size);
    list->arguments[list->count] = (struct argument){offset, (uint32_t)size, 0, is_placeholder};
    *paramHandle = parameter_handle(list, list->count++);
    return ACL_SUCCESS;
}

aclError aclrtKernelArgsAppend(aclrtArgsHandle argsHandle, void *param, size_t paramSize,
                               aclrtParamHandle *paramHandle)
{
    if (!param)
        return fail_null(param);
    if (paramSize == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "paramSize is 0");
    return append(argsHandle, param, paramSize, false, paramHandle);
}

aclError aclrtKernelArgsAppendPlaceHolder(aclrtArgsHandle argsHandle, aclrtParamHandle *paramHandle)
{
    return append(argsHandle, &(uint64_t){0}, SLOT_BYTES, true, paramHandle);
}

aclError aclrtKernelArgsGetPlaceHolderBuffer(aclrtArgsHandle argsHandle,
                                             aclrtParamHandle paramHandle, size_t dataSize,
                                             void **bufferAddr)
{
    if (!bufferAddr)
        return fail_null(bufferAddr);
    if (dataSize == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "dataSize is 0");
    struct argument *argument;
    aclError err = parameter_lookup(argsHandle, paramHandle, &argument);
    if (err)
        return err;
    struct argument_list *list = argsHandle;
    if (!argument->is_placeholder)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the parameter is a value, not a placeholder");
    err =
        list->was_finalized ? refuse_finalized() : reserve(list, dataSize, &argument->data_offset);
    if (err)
        return err;
    list->has_data = true;
    *bufferAddr = list->bytes + argument->data_offset;
    return ACL_SUCCESS;
}

aclError aclrtKernelArgsParaUpdate(aclrtArgsHandle argsHandle, aclrtParamHandle paramHandle,
                                   void *param, size_t paramSize)
{
    if (!param)
        return fail_null(param);
    if (paramSize == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "paramSize is 0");
    struct argument *argument;
    aclError err = parameter_lookup(argsHandle, paramHandle, &argument);
    if (err)
        return err;
    struct argument_list *list = argsHandle;
    if (argument->is_placeholder)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "the parameter is a placeholder; write to its buffer instead");
    if (paramSize != argument->size)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "paramSize is %zu, but the parameter was appended with %u", paramSize,
                    argument->size);
    memcpy(list->bytes + argument->offset, param, paramSize);
    list->is_ready = false;
    return ACL_SUCCESS;
}

aclError aclrtKernelArgsFinalize(aclrtArgsHandle argsHandle)
{
    struct argument_list *list;
    aclError err = list_lookup(argsHandle, &list);
    if (!err)
        list->was_finalized = list->is_ready = true;
    return err;
}

/* Hardware compares a list with nothing, and the kernel reads whatever lies at its offsets. */
static void report_mismatch(const struct argument_list *list, const struct belay_kernel *kernel)
{
    if (list->kernel != kernel) {
        report_finding(FINDING_MISUSE, "the argument list was made for another function than %s",
                       kernel->name);
        return;
    }
    if (list->count != kernel->param_count) {
        report_finding(FINDING_MISUSE, "%s has %u parameters, but its argument list has %u",
                       kernel->name, kernel->param_count, list->count);
        return;
    }
    for (uint32_t i = 0; i < list->count; i++) {
        const struct argument *given = &list->arguments[i];
        const struct belay_param *wanted = &kernel->params[i];
        if (given->offset != wanted->offset || given->size != wanted->size) {
            report_finding(
                FINDING_MISUSE,
                "%s reads parameter %u as %u bytes at offset %u, but the argument list has %u "
                "at %u; every appended value starts at a multiple of 8",
                kernel->name, i, wanted->size, wanted->offset, given->size, given->offset);
            return;
        }
        if (given->is_placeholder && !given->data_offset)
            report_finding(FINDING_MISUSE,
                           "parameter %u of %s is a placeholder that was given no buffer, so it "
                           "points at the arguments themselves",
                           i, kernel->name);
    }
}

aclError arguments_block(aclrtArgsHandle handle, const struct belay_kernel *kernel,
                         struct argument_block *block)
{
    struct argument_list *list;
    aclError err = list_lookup(handle, &list);
    if (err)
        return err;
    if (!list->is_ready)
        return fail(
            ACL_ERROR_RT_PARAM_INVALID,
            "call aclrtKernelArgsFinalize first, and again after each aclrtKernelArgsParaUpdate");
    if (list->size == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "the argument list is empty");
    if (observed())
        report_mismatch(list, kernel);

    block->bytes = list->bytes;
    block->size = list->size;
    block->placeholder_count = 0;
    for (const struct argument *each = list->arguments; each < list->arguments + list->count;
         each++) {
        if (each->is_placeholder)
            block->placeholders[block->placeholder_count++] =
                (aclrtPlaceHolderInfo){each->offset, each->data_offset};
    }
    return ACL_SUCCESS;
}
