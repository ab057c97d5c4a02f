#include "starved/failing_malloc.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

/* These run before a sanitizer is ready. */
#define UNINSTRUMENTED __attribute__((no_sanitize("address", "thread", "undefined")))

static atomic_long until_refusal, refusals_left;

void starve_after(long allowed, long refused)
{
    until_refusal = allowed;
    refusals_left = refused;
}

bool stop_starving(void)
{
    refusals_left = 0;
    return until_refusal < 0;
}

static UNINSTRUMENTED bool refuses(void)
{
    if (refusals_left <= 0 || --until_refusal >= 0)
        return false;
    refusals_left--;
    errno = ENOMEM;
    return true;
}

/* What is not refused goes to the sanitizer's allocator if there is one, else to glibc's. */
#define INTERPOSE(name, glibc_name, parameters, arguments)                                         \
    void *glibc_name parameters;                                                                   \
    __attribute__((weak)) void *__interceptor_##name parameters;                                   \
    __attribute__((visibility("default"))) UNINSTRUMENTED void *name parameters                    \
    {                                                                                              \
        if (refuses())                                                                             \
            return NULL;                                                                           \
        return __interceptor_##name ? __interceptor_##name arguments : glibc_name arguments;       \
    }

INTERPOSE(malloc, __libc_malloc, (size_t size), (size))
INTERPOSE(calloc, __libc_calloc, (size_t count, size_t size), (count, size))
INTERPOSE(realloc, __libc_realloc, (void *memory, size_t size), (memory, size))
INTERPOSE(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))
