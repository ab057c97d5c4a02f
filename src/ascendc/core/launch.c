/* What `<<<>>>` and ICPU_RUN_KF call. */
#include <stdio.h>

#include "acl/device/snapshot.h"
#include "acl/gate.h"
#include "core/kernel/kernel.h"
#include "core/process/error.h"

static aclError describe_launch(const struct belay_kernel *kernel, uint32_t blocks,
                                const void *args, struct kernel_launch *out)
{
    if (!kernel)
        return fail(ACL_ERROR_RT_INVALID_DEVICE_FUNCTION,
                    "the function before <<< is not a __global__ kernel");
    if (unlikely(!args) && kernel->args_size) /* see ascendc/core/staging.c */
        return fail_no_memory();
    *out = (struct kernel_launch){
        .kernel = kernel, .blocks = blocks, .args = args, .args_size = kernel->args_size};
    return ACL_SUCCESS;
}

BELAY_EXPORT uint32_t belay_launch(const struct belay_kernel *kernel, uint32_t blocks, void *handle,
                                   const void *args)
{
    static const struct call_info info = {"<<<>>>", CALL_RETURNS_STATUS};
    struct call call;
    struct kernel_launch launch;
    struct stream *stream;
    aclError err = call_begin(&call, &info, __builtin_return_address(0));
    if (unlikely(load_relaxed(&snapshot_locked)) && !err)
        err = snapshot_wait();
    if (!err && !(err = describe_launch(kernel, blocks, args, &launch)) &&
        !(err = stream_lookup(handle, &stream)))
        err = kernel_submit(stream, &launch);
    call_end(&call, err);
    return (uint32_t)err;
}

BELAY_EXPORT uint32_t belay_run_kernel(const struct belay_kernel *kernel, uint32_t blocks,
                                       const void *args)
{
    static const struct call_info info = {"ICPU_RUN_KF", CALL_RETURNS_STATUS};
    struct call call;
    struct kernel_launch launch;
    aclError err = call_begin(&call, &info, __builtin_return_address(0));
    if (!err && !(err = describe_launch(kernel, blocks, args, &launch)))
        err = kernel_run_on_host(&launch);
    /* A program in CPU mode has no call through which it would hear of the failure. */
    if (err)
        fprintf(stderr, "belay: %s\n", error_latest());
    call_end(&call, err);
    return (uint32_t)err;
}
