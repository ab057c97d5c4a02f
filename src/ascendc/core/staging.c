/* The hand-over between `<<<>>>` and a kernel's prologue; belay/launch_abi.h explains it. */
#include <stdio.h>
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

/*
 * The prologue must be given room, or it would run the kernel's body on the host. Nobody reads this
 * room: belay_launch finds the arguments missing, and fails.
 */
static COLD void *discard_args(const struct belay_kernel *kernel)
{
    static _Alignas(CACHE_LINE) char sink[64 << 10];
    if (kernel->args_size <= sizeof sink)
        return sink;
    fprintf(stderr, "belay: the host has no memory for the %u bytes of arguments of kernel %s\n",
            kernel->args_size, kernel->name);
    abort();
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
    return launch->args ? memset(launch->args, 0, kernel->args_size) : discard_args(kernel);
}

BELAY_EXPORT void belay_stage_end(struct belay_staged_launch *launch)
{
    staged = NULL;
    if (launch->args != launch->small_args)
        free(launch->args);
}
