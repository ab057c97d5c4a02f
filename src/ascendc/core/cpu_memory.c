/* GM in CPU mode, where there is no device. Each block is a mapping of its own: a page that holds
 * the mapping's length, then the block, which ends where an inaccessible stretch begins. */
#include <sys/mman.h>
#include <unistd.h>

#include "ascendc/core/core.h"
#include "belay/launch_abi.h"

enum {
    GUARD = 1 << 20
};

BELAY_EXPORT void *belay_allocate_for_cpu_mode(size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t page = (size_t)getpagesize();
    size_t padded = align_up(size + UB_BLOCK, 2 * UB_BLOCK); /* as a device pads, and to a line */
    size_t usable = page + align_up(padded, page), length = usable + GUARD;
    char *mapping = mmap(NULL, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (mprotect(mapping, usable, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, length);
        return NULL;
    }
    *(size_t *)mapping = length;
    return mapping + usable - padded;
}

BELAY_EXPORT void belay_free_for_cpu_mode(void *memory)
{
    if (!memory)
        return;
    uintptr_t page = (uintptr_t)getpagesize();
    size_t *mapping = (size_t *)(((uintptr_t)memory & -page) - page);
    munmap(mapping, *mapping);
}
