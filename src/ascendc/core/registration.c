/* How compiled code announces its kernels and device variables, and how kernels find the latter. */
#include "belay/launch_abi.h"
#include "core/kernel/binary.h"
#include "core/kernel/kernel.h"
#include "core/process/thread.h"

BELAY_EXPORT void belay_register_kernel(const struct belay_kernel *kernel)
{
    symbol_add_kernel(kernel);
}

BELAY_EXPORT void belay_register_variable(const char *name, const void *symbol, size_t size)
{
    symbol_add_variable(name, symbol, size);
}

BELAY_EXPORT void belay_unregister(const void *symbol)
{
    aclrtFuncHandle function = symbol_remove(symbol);
    if (function && thread_self())
        function_retire(function);
}

BELAY_EXPORT void *belay_variable_instance(const void *symbol)
{
    struct device *device = kernel_current_device();
    struct symbol *record = device ? symbol_find_variable(symbol) : NULL;
    if (!record)
        return (void *)symbol;
    void *instance = replica_on(record->variable, device);
    if (!instance)
        belay_trap(record->name, 0);
    return instance;
}
