#include "core/memory/pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/valgrind.h"
#include "core/memory/address_map.h"
#include "core/memory/fault.h"

enum {
    RESERVE_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE
};

size_t pages_host_size(void)
{
    return (size_t)getpagesize();
}

static char *reserve_exactly(void *wanted, size_t size)
{
    /* A mere hint, because MAP_FIXED_NOREPLACE is one too on old kernels and under emulators. */
    char *base = mmap(wanted, size, PROT_NONE, RESERVE_FLAGS, -1, 0);
    if (base == MAP_FAILED)
        return NULL;
    if (base == wanted)
        return base;
    munmap(base, size);
    errno = EEXIST;
    return NULL;
}

char *pages_reserve(void *wanted, size_t size)
{
    if (wanted)
        return reserve_exactly(wanted, size);
    char *start = mmap(NULL, size + GRANULE, PROT_NONE, RESERVE_FLAGS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t lead = -(uintptr_t)start % GRANULE;
    if (lead)
        munmap(start, lead);
    munmap(start + lead + size, GRANULE - lead);
    return start + lead;
}

bool pages_clear(char *base, size_t size)
{
    return mmap(base, size, PROT_NONE, RESERVE_FLAGS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

/* Valgrind cannot resume a kernel after the fault that opens them. */
static int closed_protection(void)
{
    return is_under_valgrind() ? PROT_READ | PROT_WRITE : PROT_NONE;
}

static bool map_view(char *base, size_t size, int protection, int file, size_t offset)
{
    if (mmap(base, size, protection, MAP_SHARED | MAP_FIXED, file, (off_t)offset) == MAP_FAILED)
        return false;
    madvise(base, size, MADV_DONTFORK);
    return true;
}

bool pages_map(char *base, ptrdiff_t view, size_t size, int file, size_t offset, enum page_use use)
{
    const int open = PROT_READ | PROT_WRITE;
    if (!map_view(base + view, size, open, file, offset) ||
        !map_view(base, size, use == PAGES_HOST ? open : closed_protection(), file, offset))
        return false;
    /* A core dump would back every untouched page. */
    madvise(base + view, size, MADV_DONTDUMP);
    if (use == PAGES_DEVICE)
        madvise(base, size, MADV_DONTDUMP);
    fault_install();
    return true;
}

void pages_close(char *base, size_t size)
{
    mprotect(base, size, closed_protection());
}

static bool page_accessible(const char *address, bool write)
{
    size_t page_size = pages_host_size();
    char *page = (char *)address - (uintptr_t)address % page_size;
    int advice = write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
    if (madvise(page, page_size, advice) == 0)
        return true;
    if (errno != EINVAL)
        return errno != ENOMEM && errno != EFAULT;
    /* EINVAL is a lack of permission, unless the kernel predates the advice (Linux 5.14). */
    unsigned char resident;
    return madvise(page, 0, advice) != 0 && mincore(page, page_size, &resident) == 0;
}

bool pages_accessible(const void *address, size_t size, bool write)
{
    uintptr_t first = (uintptr_t)address;
    uintptr_t last = first + size - 1;
    if (last < first || !page_accessible(address, write))
        return false;
    return (first ^ last) < pages_host_size() ||
           page_accessible((const char *)address + size - 1, write);
}

const char *pages_explain(int error)
{
    switch (error) {
    case EMFILE:
    case ENFILE: return "the process has run out of file descriptors (see ulimit -n)";
    case EFBIG: return "the limit on file sizes, which covers memory files, is too low (ulimit -f)";
    case EBADF: return "the program has closed a descriptor that the runtime had opened";
    case EEXIST: return "those addresses are in use";
    case ENOMEM:
        return "the process has run out of host memory, address space (see ulimit -v) or memory "
               "mappings (see vm.max_map_count)";
    default: return strerror(error);
    }
}
