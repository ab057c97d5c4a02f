#include "core/kernel/binary.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/kernel_image.h"
#include "core/process/error.h"
#include "core/stream/task.h"

static void finish_binary(struct object *object)
{
    struct binary *binary = (struct binary *)object;
    for (struct symbol *each = NULL; (each = symbol_next_variable(binary, each));) {
        replica_release(each->variable);
        symbol_remove(each->address);
    }
    for (struct symbol *each = NULL; (each = symbol_next_kernel(binary, each));)
        symbol_remove(each->address);
    code_unload(&binary->code);
    replica_release(&binary->image);
    free((void *)binary->image.initial);
}

static void finish_function(struct object *object)
{
    object_release(&((struct function *)object)->binary->object);
}

const struct object_type binary_type = {.name = "kernel binary", .finish = finish_binary};
const struct object_type function_type = {.name = "kernel function", .finish = finish_function};

/* Stands for the kernels that are compiled into the program and its libraries. */
static struct binary *program_binary(void)
{
    static struct binary *_Atomic program;
    struct binary *existing = program;
    if (existing)
        return existing;
    struct binary *binary = object_create(&binary_type, sizeof *binary);
    if (!binary)
        return NULL;
    binary->usable = UINT64_MAX;
    if (atomic_compare_exchange_strong(&program, &existing, binary))
        return binary;
    object_retire(&binary->object);
    return existing;
}

static aclError create_function(struct symbol *symbol, struct binary *binary)
{
    struct function *function = binary ? object_create(&function_type, sizeof *function) : NULL;
    if (!function)
        return fail_no_memory();
    object_retain(&binary->object);
    function->binary = binary;
    function->kernel = symbol->kernel;
    void *none = NULL;
    if (!atomic_compare_exchange_strong(&symbol->function, &none, function->object.handle))
        object_retire(&function->object);
    return ACL_SUCCESS;
}

aclError function_of_symbol(struct symbol *symbol, struct function **out)
{
    aclError err = symbol->function ? ACL_SUCCESS : create_function(symbol, program_binary());
    return err ? err : object_lookup(&function_type, symbol->function, out);
}

aclError function_of_address(const void *address, struct function **out)
{
    struct symbol *symbol = symbol_find_kernel(address);
    if (!symbol)
        return fail(ACL_ERROR_RT_INVALID_DEVICE_FUNCTION,
                    "%p is not the address of a __global__ kernel that bisheng compiled", address);
    return function_of_symbol(symbol, out);
}

aclrtFuncHandle function_handle_of(const struct belay_kernel *kernel)
{
    struct symbol *symbol = symbol_find_kernel(kernel->symbol);
    if (symbol && !symbol->function)
        create_function(symbol, program_binary());
    return symbol ? symbol->function : NULL;
}

aclError function_lookup_either(const void *handle_or_address, struct function **out)
{
    if ((*out = object_find(&function_type, handle_or_address)))
        return ACL_SUCCESS;
    struct symbol *symbol = symbol_find_kernel(handle_or_address);
    return symbol ? function_of_symbol(symbol, out)
                  : object_lookup(&function_type, handle_or_address, out);
}

void function_retire(aclrtFuncHandle handle)
{
    struct object *function = object_hold(&function_type, handle);
    if (function) {
        object_retire(function);
        object_release(function);
    }
}

/* The functions are made at once, so that none can be made while the binary is being unloaded. */
static aclError load_code(struct binary *binary, const struct kernel_image *image,
                          const char *origin)
{
    symbols_set_owner(binary);
    const char *why = code_load(&binary->code, image->code, image->code_size);
    symbols_set_owner(NULL);
    if (why)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s cannot be loaded: %s", origin, why);

    aclError err = ACL_SUCCESS;
    for (struct symbol *each = NULL; !err && (each = symbol_next_kernel(binary, each));)
        err = create_function(each, binary);
    return err;
}

aclError binary_load(const void *data, size_t size, const char *origin, struct binary **out)
{
    struct kernel_image image;
    const char *why = kernel_image_open(data, size, &image);
    if (why)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%s %s", origin, why);

    struct binary *binary = object_create(&binary_type, sizeof *binary);
    if (!binary)
        return fail_no_memory();
    object_pin(&binary->object);
    void *bytes = malloc(size);
    binary->image.initial = bytes ? memcpy(bytes, data, size) : NULL;
    binary->image.size = size;

    aclError err = bytes ? load_code(binary, &image, origin) : fail_no_memory();
    if (err)
        binary_unload(binary);
    else
        *out = binary;
    return err;
}

aclError binary_unload(struct binary *binary)
{
    aclError err = object_retire(&binary->object);
    for (struct symbol *each = NULL; !err && (each = symbol_next_kernel(binary, each));)
        function_retire(each->function);
    return err;
}

void binary_announce_exception(aclrtExceptionInfo *info)
{
    struct function *function = object_hold(&function_type, info->function);
    if (!function)
        return;
    struct binary *binary = function->binary;
    spin_lock(&binary->lock);
    aclrtOpExceptionCallback callback = binary->on_exception;
    void *argument = binary->on_exception_argument;
    spin_unlock(&binary->lock);
    if (callback)
        callback(info, argument);
    object_release(&function->object);
}

/* A kernel that is built for one tiling key among several has that key at the end of its name. */
static bool has_entry(const char *name, uint64_t entry)
{
    char suffix[24];
    size_t size = (size_t)snprintf(suffix, sizeof suffix, "_%llu", (unsigned long long)entry);
    return strlen(name) > size && strcmp(name + strlen(name) - size, suffix) == 0;
}

struct symbol *binary_find_instance(const struct binary *binary, const char *name)
{
    if (binary_is_program(binary) ||
        strncmp(name, BINARY_INSTANCE_PREFIX, strlen(BINARY_INSTANCE_PREFIX)) != 0)
        return NULL;
    const void *const *address = dlsym(binary->code.library, name);
    struct symbol *each = address ? symbol_next_kernel(binary, NULL) : NULL;
    while (each && each->address != *address)
        each = symbol_next_kernel(binary, each);
    return each;
}

struct symbol *binary_find_entry(const struct binary *binary, uint64_t entry)
{
    const void *owner = binary_as_owner(binary);
    struct symbol *each = symbol_next_kernel(owner, NULL);
    if (entry == 0 && each && !symbol_next_kernel(owner, each))
        return each;
    while (each && !has_entry(each->name, entry))
        each = symbol_next_kernel(owner, each);
    return each;
}
