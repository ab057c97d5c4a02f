/* Virtual memory management: physical memory behind a handle, reserved addresses, and mappings of
 * the one into the other. */
#pragma once

#include "core/memory/sharing/share.h"
#include "core/process/object.h"

struct physical;

extern const struct object_type physical_type;

/* `size` is a multiple of the granularity, and a device location is valid. */
aclError physical_create(const aclrtPhysicalMemProp *properties, size_t size,
                         aclrtDrvMemHandle *out);
aclError physical_free(struct physical *physical);
aclrtPhysicalMemProp physical_properties(const struct physical *physical);

aclError physical_export(struct physical *physical, bool to_anyone, struct share_key *key);
aclError physical_import(const struct share_key *key, int device, aclrtDrvMemHandle *out);

/* `wanted` is NULL or granule-aligned. */
aclError vmm_reserve(void *wanted, size_t size, void **out);
aclError vmm_unreserve(void *address);

/* Unless `accessible`, nobody may use the mapping before vmm_grant. */
aclError vmm_map(char *address, size_t size, struct physical *physical, bool accessible);
aclError vmm_unmap(void *address);

/* Maps at `to` what is mapped in [from, from + size). */
aclError vmm_map_again(char *to, char *from, size_t size);

/* Adds a reference to the handle whose mapping starts at `address`. */
aclError vmm_retain(void *address, aclrtDrvMemHandle *out);

/* `device` is REGION_NO_DEVICE for the host. A grant covers exactly one mapping. */
aclError vmm_grant(void *address, size_t size, int device);
aclError vmm_is_granted(const void *address, int device, bool *out);

void vmm_release_device(int device);
