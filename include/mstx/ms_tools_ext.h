/*
 * Marks and ranges for the timeline. No library is linked for these: they find Belay in the process
 * if it is there, and otherwise do nothing. `stream` and `domain` may be NULL.
 */
#ifndef BELAY_MSTX_MS_TOOLS_EXT_H
#define BELAY_MSTX_MS_TOOLS_EXT_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MSTX_INVALID_ID 0

typedef void *aclrtStream;
typedef uint64_t mstxRangeId;
typedef struct mstxDomainRegistration_st *mstxDomainHandle_t;

/* Programs are compiled with this layout, so a change needs a new name. */
struct belay_mstx_v1 {
    mstxDomainHandle_t (*create_domain)(const char *name);
    void (*destroy_domain)(mstxDomainHandle_t domain);
    void (*mark)(mstxDomainHandle_t domain, const char *message, aclrtStream stream);
    mstxRangeId (*start_range)(mstxDomainHandle_t domain, const char *message, aclrtStream stream);
    void (*end_range)(mstxRangeId id);
};

static inline const struct belay_mstx_v1 *belay_mstx(void)
{
    static void *table;
    static int searched;
    if (!__atomic_load_n(&searched, __ATOMIC_ACQUIRE)) {
        void *library = dlopen("libbelay.so", RTLD_LAZY | RTLD_NOLOAD);
        if (library)
            __atomic_store_n(&table, dlsym(library, "belay_mstx_table_v1"), __ATOMIC_RELAXED);
        __atomic_store_n(&searched, 1, __ATOMIC_RELEASE);
    }
    return (const struct belay_mstx_v1 *)__atomic_load_n(&table, __ATOMIC_RELAXED);
}

static inline mstxDomainHandle_t mstxDomainCreateA(const char *name)
{
    return belay_mstx() ? belay_mstx()->create_domain(name) : NULL;
}

static inline void mstxDomainDestroy(mstxDomainHandle_t domain)
{
    if (belay_mstx())
        belay_mstx()->destroy_domain(domain);
}

static inline void mstxDomainMarkA(mstxDomainHandle_t domain, const char *message,
                                   aclrtStream stream)
{
    if (belay_mstx())
        belay_mstx()->mark(domain, message, stream);
}

/* Returns MSTX_INVALID_ID when nothing is being collected; ending that range does nothing. */
static inline mstxRangeId mstxDomainRangeStartA(mstxDomainHandle_t domain, const char *message,
                                                aclrtStream stream)
{
    return belay_mstx() ? belay_mstx()->start_range(domain, message, stream) : MSTX_INVALID_ID;
}

static inline void mstxDomainRangeEnd(mstxDomainHandle_t domain, mstxRangeId id)
{
    (void)domain;
    if (belay_mstx())
        belay_mstx()->end_range(id);
}

static inline void mstxMarkA(const char *message, aclrtStream stream)
{
    mstxDomainMarkA(NULL, message, stream);
}

static inline mstxRangeId mstxRangeStartA(const char *message, aclrtStream stream)
{
    return mstxDomainRangeStartA(NULL, message, stream);
}

static inline void mstxRangeEnd(mstxRangeId id)
{
    mstxDomainRangeEnd(NULL, id);
}

#ifdef __cplusplus
}
#endif

#endif
