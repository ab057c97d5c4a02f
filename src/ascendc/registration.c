/* How compiled code announces its kernels and device variables, and how kernels find the latter. */
#include "belay/launch_abi.h"
#include "core/binary.h"
#include "core/thread.h"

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
