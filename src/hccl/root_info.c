#include "hccl/root_info.h"

#include <string.h>

#include "base/hash.h"
#include "core/process/error.h"

enum {
    ROOT_INFO_VERSION = 1
};

static uint64_t checksum(const struct root_info *info)
{
    return hash_bytes(HASH_START, &info->version,
                      sizeof(*info) - offsetof(struct root_info, version));
}

void root_info_write(struct root_info info, HcclRootInfo *out)
{
    info.version = ROOT_INFO_VERSION;
    info.checksum = checksum(&info);
    memset(out, 0, sizeof(*out));
    memcpy(out, &info, sizeof(info));
}

aclError root_info_read(const HcclRootInfo *bytes, struct root_info *out)
{
    memcpy(out, bytes, sizeof(*out));
    const sa_family_t family = out->directory.ss_family;
    if (out->checksum != checksum(out) || out->why_not[sizeof(out->why_not) - 1] ||
        (family && family != AF_INET && family != AF_INET6))
        return fail(
            HCCL_E_PARA,
            "rootInfo is not as HcclGetRootInfo wrote it; pass on all its %u bytes, not a string",
            HCCL_ROOT_INFO_BYTES);
    if (out->version != ROOT_INFO_VERSION)
        return fail(HCCL_E_PARA, "rootInfo is from a different release of Belay");
    return ACL_SUCCESS;
}
