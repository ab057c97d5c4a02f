/* The library's side of belay/belay.h. */
#include "acl/gate.h"
#include "belay/belay.h"
#include "check/memory/pool_blocks.h"
#include "check/own_heap.h"
#include "core/process/runtime.h"

static aclError apply(int event, const void *block, size_t size, aclrtStream handle)
{
    if (event == BELAY_POOL_ALLOCATED)
        pool_block_declare(block, size);
    if (event == BELAY_POOL_FREED)
        pool_block_release(block);
    if (event != BELAY_POOL_FREED_ON_STREAM)
        return ACL_SUCCESS;
    struct stream *stream;
    aclError err = stream_lookup(handle, &stream);
    return err ? err : pool_block_release_on(block, stream);
}

/* An event that it does not know is from a newer header, and is passed over. */
BELAY_EXPORT void belay_pool_event(int event, const void *block, size_t size, aclrtStream stream)
{
    static const struct call_info infos[] = {
        [BELAY_POOL_ALLOCATED] = {"belay_pool_allocated", 0},
        [BELAY_POOL_FREED] = {"belay_pool_freed", 0},
        [BELAY_POOL_FREED_ON_STREAM] = {"belay_pool_freed_on_stream", 0},
    };
    if (!observed() || !runtime.options.check || own_heap_is_exhausted() || event < 1 ||
        (size_t)event >= countof(infos))
        return;

    struct call call;
    aclError err = call_begin(&call, &infos[event], __builtin_return_address(0));
    if (!err)
        err = apply(event, block, size, stream);
    call.unrecorded = true;
    call_end(&call, err);
}
