#include "check/host/imprint.h"

#include <string.h>

#include "check/host/guard.h"
#include "check/table.h"
#include "core/memory/pages.h"

enum {
    LANES = 8 /* so that the multiplications overlap */
};

/* The bytes may be changing: that is what it is for. Each step is reversible, so a change to one
 * word always shows. */
__attribute__((no_sanitize("address", "thread"))) static uint64_t digest_of(const char *bytes,
                                                                            size_t size)
{
    typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
    uint64_t lanes[LANES] = {0}, digest = 0;
    for (; size >= sizeof(lanes); bytes += sizeof(lanes), size -= sizeof(lanes)) {
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = digest_add(lanes[i], ((const unaligned_word *)bytes)[i]);
    }
    for (size_t i = 0; i < LANES; i++)
        digest = digest_add(digest, lanes[i]);
    while (size)
        digest = digest_add(digest, (unsigned char)bytes[--size]);
    return digest;
}

static bool measure(const struct allocation *allocation, struct extent bytes, uint64_t *digest)
{
    const struct region *region = allocation->region;
    const char *start = region_device_view(region, allocation->base + bytes.begin);
    size_t size = bytes.end - bytes.begin;
    /* The program's own pages may be guarded for a result, or gone. */
    if (!size || (!region->view && (guard_over(allocation, bytes) == GUARD_ALL ||
                                    !pages_accessible(start, size, false))))
        return false;
    *digest = digest_of(start, size);
    return true;
}

/* Such a write may be in the bytes before it is in the block's history, if it ever is. */
static bool has_unseen_writers(const struct allocation *allocation)
{
    return allocation->is_given_to_kernels ||
           allocation->region->flags & (REGION_MAPPING | REGION_IMPORTED | REGION_EXPORTED);
}

static bool host_has_changed(const struct imprint *imprint, struct allocation *allocation,
                             uint64_t digest)
{
    return imprint->bytes.end && digest != imprint->digest && !has_unseen_writers(allocation) &&
           !shadow_has_writer_beyond(&allocation->shadow, imprint->bytes, imprint->known);
}

void imprint_forget(struct imprint *imprint)
{
    vector_clock_release(imprint->known);
    *imprint = (struct imprint){0};
}

bool imprint_renew(struct imprint *imprint, struct allocation *allocation, struct extent bytes,
                   struct actor *actor)
{
    if (bytes.begin < bytes.end && has_unseen_writers(allocation))
        report_unchecked("the host's stores to some sources of copies were not checked: kernels, "
                         "other mappings or other processes can write to that memory too");
    if (memcmp(&bytes, &imprint->bytes, sizeof(bytes)) != 0)
        imprint_forget(imprint);
    uint64_t digest;
    bool is_measured = measure(allocation, bytes, &digest);
    bool has_changed = is_measured && host_has_changed(imprint, allocation, digest);
    imprint_forget(imprint);
    if (is_measured) {
        *imprint = (struct imprint){.bytes = bytes, .digest = digest};
        actor_release(actor, &imprint->known);
    }
    return has_changed;
}

bool imprint_end(struct imprint *imprint, struct allocation *allocation)
{
    uint64_t digest;
    bool has_changed = measure(allocation, imprint->bytes, &digest) &&
                       host_has_changed(imprint, allocation, digest);
    imprint_forget(imprint);
    return has_changed;
}
