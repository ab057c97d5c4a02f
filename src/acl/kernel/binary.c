/* Loading kernel binaries, and finding what is in them. */
#include "core/kernel/binary.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/handle.h"
#include "base/files.h"
#include "core/process/error.h"
#include "core/stream/context.h"

#define NO_AI_CPU "AI CPU binaries hold code for the NPU's own processors, which Belay cannot run"

enum {
    MAX_FILE_BYTES = INT_MAX
};

/* What aclrtCreateBinary returns: the caller's bytes, not copied. */
struct descriptor {
    struct object object;
    const void *data;
    size_t size;
};

static const struct object_type descriptor_type = {.name = "binary descriptor"};

enum source {
    FROM_FILE,
    FROM_DATA
};

static aclError check_option(const aclrtBinaryLoadOption *option, enum source source)
{
    aclrtBinaryLoadOptionValue value = option->value;
    switch (option->type) {
    case ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD:
        if (value.isLazyLoad > 1)
            return fail(ACL_ERROR_RT_PARAM_INVALID, "LAZY_LOAD is %u; it must be 0 or 1",
                        value.isLazyLoad);
        return ACL_SUCCESS;
    case ACL_RT_BINARY_LOAD_OPT_MAGIC:
        if (source == FROM_FILE)
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "the option MAGIC is only for aclrtBinaryLoadFromData");
        if (value.magic != ACL_RT_BINARY_MAGIC_ELF_AICORE &&
            value.magic != ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE &&
            value.magic != ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE)
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "MAGIC is %#x, which is no ACL_RT_BINARY_MAGIC_ELF_ value", value.magic);
        return ACL_SUCCESS;
    case ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE:
        if (source == FROM_FILE ? (uint32_t)value.cpuKernelMode > 1 : value.cpuKernelMode != 2)
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "CPU_KERNEL_MODE is %d; it must be 0 or 1 for a file, and 2 for data",
                        value.cpuKernelMode);
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, NO_AI_CPU);
    default:
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not a type of load option",
                    (int)option->type);
    }
}

static aclError read_options(const aclrtBinaryLoadOptions *options, enum source source,
                             bool *is_lazy)
{
    *is_lazy = false;
    if (options && !options->options)
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "options->options is NULL; for no options, pass NULL as options");
    for (size_t i = 0; options && i < options->numOpt; i++) {
        const aclrtBinaryLoadOption *option = &options->options[i];
        aclError err = check_option(option, source);
        if (err)
            return err;
        if (option->type == ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD)
            *is_lazy = option->value.isLazyLoad;
    }
    return ACL_SUCCESS;
}

static aclError load(const void *data, size_t size, const char *origin, bool is_lazy,
                     aclrtBinHandle *handle)
{
    struct binary *binary;
    aclError err = binary_load(data, size, origin, &binary);
    if (err)
        return err;
    binary->is_lazy = is_lazy;
    struct context *context = context_peek();
    if (context && !is_lazy)
        binary->usable = UINT64_C(1) << context->device->id;
    *handle = binary->object.handle;
    return ACL_SUCCESS;
}

aclError aclrtBinaryLoadFromFile(const char *binPath, aclrtBinaryLoadOptions *options,
                                 aclrtBinHandle *binHandle)
{
    if (!binPath)
        return fail_null(binPath);
    if (!binHandle)
        return fail_null(binHandle);
    bool is_lazy;
    aclError err = read_options(options, FROM_FILE, &is_lazy);
    if (err)
        return err;

    size_t size;
    char *data = file_read(binPath, MAX_FILE_BYTES, &size);
    if (!data)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "cannot read %s: %s", binPath,
                    file_read_error(errno));
    err = load(data, size, binPath, is_lazy, binHandle);
    free(data);
    return err;
}

aclError aclrtBinaryLoadFromData(const void *data, size_t length,
                                 const aclrtBinaryLoadOptions *options, aclrtBinHandle *binHandle)
{
    if (!data)
        return fail_null(data);
    if (!binHandle)
        return fail_null(binHandle);
    if (length == 0)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "length is 0");
    bool is_lazy;
    aclError err = read_options(options, FROM_DATA, &is_lazy);
    return err ? err : load(data, length, "the data", is_lazy, binHandle);
}

aclrtBinary aclrtCreateBinary(const void *data, size_t dataLen)
{
    if (!data)
        return fail_as_null(ACL_ERROR_INVALID_PARAM, "data is NULL");
    struct descriptor *descriptor = object_create(&descriptor_type, sizeof *descriptor);
    if (descriptor) {
        descriptor->data = data;
        descriptor->size = dataLen;
    }
    return handle_or_null(descriptor);
}

aclError aclrtDestroyBinary(aclrtBinary binary)
{
    return handle_destroy(&descriptor_type, binary);
}

aclError aclrtBinaryLoad(aclrtBinary binary, aclrtBinHandle *binHandle)
{
    if (!binHandle)
        return fail_null(binHandle);
    struct descriptor *descriptor;
    aclError err = object_lookup(&descriptor_type, binary, &descriptor);
    if (!err)
        err = context_require();
    return err ? err : load(descriptor->data, descriptor->size, "the data", false, binHandle);
}

aclError aclrtBinaryUnLoad(aclrtBinHandle binHandle)
{
    struct binary *binary;
    aclError err = object_lookup(&binary_type, binHandle, &binary);
    if (err)
        return err;
    if (binary_is_program(binary))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "this binary is part of the program, and cannot be unloaded");
    return binary_unload(binary);
}

/* Finding a function is what makes a binary usable on the current device. */
static aclError hand_out_function(struct binary *binary, struct symbol *symbol,
                                  aclrtFuncHandle *handle)
{
    struct context *context;
    if (context_current(&context))
        return fail(ACL_ERROR_RT_PARAM_INVALID,
                    "this thread has no context; call aclrtSetDevice first");
    struct function *function;
    aclError err = function_of_symbol(symbol, &function);
    if (err)
        return err;
    binary->usable |= UINT64_C(1) << context->device->id;
    *handle = function->object.handle;
    return ACL_SUCCESS;
}

static aclError refuse_name(const struct binary *binary, const char *name)
{
    char known[ERROR_SENTENCE_MAX / 2] = "";
    size_t used = 0;
    for (struct symbol *each = NULL;
         used < sizeof known && (each = symbol_next_kernel(binary_as_owner(binary), each));)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "",
                                 each->name);
    return fail(ACL_ERROR_RT_PARAM_INVALID, "the binary has no kernel \"%s\"; it has %s", name,
                used ? known : "none");
}

aclError aclrtBinaryGetFunction(aclrtBinHandle binHandle, const char *kernelName,
                                aclrtFuncHandle *funcHandle)
{
    if (!kernelName)
        return fail_null(kernelName);
    if (!funcHandle)
        return fail_null(funcHandle);
    struct binary *binary;
    aclError err = object_lookup(&binary_type, binHandle, &binary);
    if (err)
        return err;

    struct symbol *found = binary_find_instance(binary, kernelName);
    for (struct symbol *each = NULL; (each = symbol_next_kernel(binary_as_owner(binary), each));) {
        if (strcmp(each->name, kernelName) != 0)
            continue;
        if (found)
            return fail(ACL_ERROR_RT_PARAM_INVALID,
                        "the binary has several kernels called \"%s\"; give the one "
                        "you want a name of its own, with extern \"C\"",
                        kernelName);
        found = each;
    }
    return found ? hand_out_function(binary, found, funcHandle) : refuse_name(binary, kernelName);
}

aclError aclrtBinaryGetFunctionByEntry(aclrtBinHandle binHandle, uint64_t funcEntry,
                                       aclrtFuncHandle *funcHandle)
{
    if (!funcHandle)
        return fail_null(funcHandle);
    struct binary *binary;
    aclError err = object_lookup(&binary_type, binHandle, &binary);
    if (err)
        return err;

    struct symbol *symbol = binary_find_entry(binary, funcEntry);
    if (symbol)
        return hand_out_function(binary, symbol, funcHandle);
    return fail(ACL_ERROR_RT_PARAM_INVALID, "the binary has no kernel whose name ends in _%llu",
                (unsigned long long)funcEntry);
}

aclError aclrtRegisterCpuFunc(aclrtBinHandle handle, const char *funcName, const char *kernelName,
                              aclrtFuncHandle *funcHandle)
{
    if (!funcName || !kernelName || !funcHandle)
        return fail(ACL_ERROR_INVALID_PARAM, "funcName, kernelName or funcHandle is NULL");
    struct binary *binary;
    aclError err = object_lookup(&binary_type, handle, &binary);
    return err ? err : fail(ACL_ERROR_RT_PARAM_INVALID, "this is not an AI CPU binary; " NO_AI_CPU);
}

static aclError address_on_current_device(struct replica *replica, void **address)
{
    struct context *context;
    aclError err = context_current(&context);
    if (err)
        return err;
    *address = replica_on(replica, context->device);
    return *address ? ACL_SUCCESS : ACL_ERROR_RT_MEMORY_ALLOCATION;
}

aclError aclrtBinaryGetGlobal(aclrtBinHandle binHandle, const char *name, void **dptr, size_t *size)
{
    if (!name)
        return fail_null(name);
    if (!dptr && !size)
        return fail(ACL_ERROR_INVALID_PARAM, "dptr and size are both NULL");
    struct binary *binary;
    aclError err = object_lookup(&binary_type, binHandle, &binary);
    if (err)
        return err;

    for (struct symbol *each = NULL;
         (each = symbol_next_variable(binary_as_owner(binary), each));) {
        if (strcmp(each->name, name) != 0)
            continue;
        if (size)
            *size = each->variable->size;
        return dptr ? address_on_current_device(each->variable, dptr) : ACL_SUCCESS;
    }
    return fail(ACL_ERROR_RT_SYMBOL_NOT_FOUND, "the binary has no __gm__ variable \"%s\"", name);
}

aclError aclrtBinaryGetDevAddress(aclrtBinHandle binHandle, void **binAddr, size_t *binSize)
{
    struct binary *binary;
    aclError err = object_lookup(&binary_type, binHandle, &binary);
    if (err)
        return err;
    if (!binAddr)
        return fail_null_rt(binAddr);
    if (binary_is_program(binary))
        return fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                    "kernels compiled into the program have no image of their own");
    if (binSize)
        *binSize = binary->image.size;
    *binAddr = NULL;
    return binary->is_lazy && !binary->usable ? ACL_SUCCESS
                                              : address_on_current_device(&binary->image, binAddr);
}

aclError aclrtBinarySetExceptionCallback(aclrtBinHandle binHandle,
                                         aclrtOpExceptionCallback callback, void *userData)
{
    if (!callback)
        return fail_null(callback);
    struct binary *binary;
    aclError err = object_lookup(&binary_type, binHandle, &binary);
    if (err)
        return err;
    spin_lock(&binary->lock);
    binary->on_exception = callback;
    binary->on_exception_argument = userData;
    spin_unlock(&binary->lock);
    return ACL_SUCCESS;
}
