/* Memory that is registered with a communicator. On hardware that saves a copy; here it need not.
 */
#include "core/memory/region.h"
#include "core/process/error.h"
#include "hccl/hccl_comm.h"
#include "hccl/settings.h"

struct window {
    struct object object;
    struct list link;
    HcclComm comm;
    const char *base;
    size_t size;
};

static const struct object_type window_type = {.name = "symmetric window"};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list windows = LIST_INIT(windows);

/* `zeros` are the arguments that must be 0. */
static aclError check_range(HcclComm comm, const void *address, size_t size, uint64_t zeros)
{
    struct communicator *found;
    const aclError err = address ? communicator_lookup(comm, &found) : fail_null_hccl(address);
    if (!err && (!size || zeros))
        return fail(HCCL_E_PARA, size ? "the alignment, offset and flags must be 0" : "size is 0");
    if (!err && !region_find(address))
        return fail(HCCL_E_PARA, "the range is not device memory, but %s",
                    region_describe(address, &(struct region_text){0}));
    return err;
}

HcclResult HcclCommSetMemoryRange(HcclComm comm, void *baseVirPtr, size_t size, size_t alignment,
                                  uint64_t flags)
{
    return check_range(comm, baseVirPtr, size, alignment | flags);
}

HcclResult HcclCommUnsetMemoryRange(HcclComm comm, void *baseVirPtr)
{
    return check_range(comm, baseVirPtr, 1, 0);
}

HcclResult HcclCommActivateCommMemory(HcclComm comm, void *virPtr, size_t size, size_t offset,
                                      aclrtDrvMemHandle handle, uint64_t flags)
{
    return handle ? check_range(comm, virPtr, size, offset | flags) : fail_null_hccl(handle);
}

HcclResult HcclCommDeactivateCommMemory(HcclComm comm, void *virPtr)
{
    return check_range(comm, virPtr, 1, 0);
}

HcclResult HcclCommSymWinRegister(HcclComm comm, void *addr, uint64_t size,
                                  HcclCommSymWindow *winHandle, uint32_t flag)
{
    const aclError err = winHandle ? check_range(comm, addr, size, 0) : fail_null_hccl(winHandle);
    if (err || flag != 1)
        return err ? err : fail(HCCL_E_PARA, "flag is %u, but must be 1", flag);
    struct window *window = object_create(&window_type, sizeof(*window));
    if (!window)
        return fail(HCCL_E_MEMORY, "the host is out of memory");
    window->comm = comm;
    window->base = addr;
    window->size = size;
    *winHandle = window->object.handle;
    pthread_mutex_lock(&mutex);
    list_append(&windows, &window->link);
    pthread_mutex_unlock(&mutex);
    return HCCL_SUCCESS;
}

HcclResult HcclCommSymWinDeregister(HcclCommSymWindow winHandle)
{
    if (!winHandle)
        return fail_null_hccl(winHandle);
    struct window *window = object_find(&window_type, winHandle);
    if (!window)
        return object_refuse(&window_type, winHandle, HCCL_E_PARA);
    pthread_mutex_lock(&mutex);
    list_remove(&window->link);
    pthread_mutex_unlock(&mutex);
    return object_retire(&window->object) ? HCCL_E_PARA : HCCL_SUCCESS;
}

HcclResult HcclCommSymWinGet(HcclComm comm, void *ptr, size_t size, HcclCommSymWindow *winHandle,
                             size_t *offset)
{
    const aclError err = !winHandle ? fail_null_hccl(winHandle)
                         : !offset  ? fail_null_hccl(offset)
                                    : check_range(comm, ptr, size, 0);
    if (err)
        return err;
    *winHandle = NULL;
    pthread_mutex_lock(&mutex);
    list_for_each (struct window, window, &windows, link) {
        const size_t place = (uintptr_t)ptr - (uintptr_t)window->base;
        if (window->comm == comm && place < window->size && size <= window->size - place) {
            *winHandle = window->object.handle;
            *offset = place;
        }
    }
    pthread_mutex_unlock(&mutex);
    return *winHandle
               ? HCCL_SUCCESS
               : fail(HCCL_E_NOT_FOUND, "no window of the communicator holds all of the range");
}
