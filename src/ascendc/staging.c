/* The hand-over between `<<<>>>` and a kernel's prologue; belay/launch_abi.h explains it. */
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "belay/launch_abi.h"

static _Thread_local struct belay_staged_launch *staged;

BELAY_EXPORT void belay_stage_begin(struct belay_staged_launch *launch)
{
    launch->kernel = NULL;
    launch->args = launch->small_args;
    staged = launch;
}

BELAY_EXPORT void *belay_stage_args(const struct belay_kernel *kernel)
{
    struct belay_staged_launch *launch = staged;
    if (!launch)
        return NULL;
    staged = NULL;

    launch->kernel = kernel;
    if (kernel->args_size > sizeof launch->small_args)
        launch->args = malloc(kernel->args_size);
    /* Returning NULL would run the kernel's body on the host. */
    if (!launch->args)
        abort();
    return memset(launch->args, 0, kernel->args_size);
}

BELAY_EXPORT void belay_stage_end(struct belay_staged_launch *launch)
{
    staged = NULL;
    if (launch->args != launch->small_args)
        free(launch->args);
}
