/* Advice about managed memory. Its pages never move here, so advice is only remembered. */
#pragma once

#include "acl/acl_rt.h"
#include "core/memory/region.h"

/* Of one 2 MiB page, or what a range of pages has in common. An unset place is all zeros. */
struct managed_advice {
    bool read_mostly;
    bool accessed_by_host;
    uint64_t accessed_by_devices;
    aclrtMemManagedLocation preferred, last_prefetch;
};

/* These fail with 107000 unless the range lies in one managed block. */
aclError managed_advise(const void *address, size_t size, aclrtMemManagedAdviseType advice,
                        aclrtMemManagedLocation place);
aclError managed_common_advice(const void *address, size_t size, struct managed_advice *out);

/* Does nothing for other memory. */
void managed_note_prefetch(const void *address, size_t size, aclrtMemManagedLocation place);

void managed_forget_block(struct region *block);
