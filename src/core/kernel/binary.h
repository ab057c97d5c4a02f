/* Kernel binaries and their functions. A task holds its function, and a function its binary, so the
 * code stays mapped until the last launch has ended. */
#pragma once

#include "base/code.h"
#include "core/kernel/symbol.h"
#include "core/process/object.h"

struct binary {
    struct object object;
    struct loaded_code code;
    struct replica image;    /* its bytes; empty for the binary that stands for the program */
    bool is_lazy;            /* the device copy waits for the first use */
    _Atomic uint64_t usable; /* a bit for each device on which it may be launched */

    struct spinlock lock; /* guards the two fields below */
    aclrtOpExceptionCallback on_exception;
    void *on_exception_argument;
};

struct function {
    struct object object;
    struct binary *binary;
    const struct belay_kernel *kernel;
};

extern const struct object_type binary_type, function_type;

/* `origin` names the bytes in messages. The new binary is pinned. */
aclError binary_load(const void *data, size_t size, const char *origin, struct binary **out);

/* Kills its handle and those of its functions. */
aclError binary_unload(struct binary *binary);

static inline bool binary_is_program(const struct binary *binary)
{
    return !binary->code.library;
}

/* What the binary's symbols have as their owner. */
static inline const void *binary_as_owner(const struct binary *binary)
{
    return binary_is_program(binary) ? NULL : binary;
}

/* The kernel with that numeric key, or NULL. */
struct symbol *binary_find_entry(const struct binary *binary, uint64_t entry);

/* Run-time compilation exports the address of a template's instance under such a name. */
#define BINARY_INSTANCE_PREFIX "belay_instance_"

/* The kernel whose address is exported under that name, or NULL. */
struct symbol *binary_find_instance(const struct binary *binary, const char *name);

/* The pinned function of a registered kernel; always the same one. */
aclError function_of_symbol(struct symbol *symbol, struct function **out);

/* The same for a kernel's host address, such as `belay_kernel.symbol`. Else 107044. */
aclError function_of_address(const void *address, struct function **out);

/* The handle of a kernel that `<<<>>>` launched, or NULL. Needs no call to be in progress. */
aclrtFuncHandle function_handle_of(const struct belay_kernel *kernel);

/* For calls that take either a function handle or a kernel's host address. */
aclError function_lookup_either(const void *handle_or_address, struct function **out);

/* Kills a function's handle, if it lives. Needs no call to be in progress. */
void function_retire(aclrtFuncHandle handle);

/* Runs the exception callback of the binary whose function has failed, if it has one. */
void binary_announce_exception(aclrtExceptionInfo *info);
