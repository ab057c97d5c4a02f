/* Compute groups. A chip that has them has one here, numbered 0, which holds the whole device. */
#include <string.h>

#include "acl/handle.h"
#include "core/process/runtime.h"
#include "core/stream/context.h"

enum {
    GROUP_ATTRIBUTES = ACL_GROUP_GROUPID_INT + 1
};

struct group_info {
    struct object object;
    int32_t attributes[GROUP_ATTRIBUTES]; /* zero until aclrtGetAllGroupInfo */
};

static const struct object_type group_info_type = {.name = "group info"};

static aclError check_groups(void)
{
    aclError err = runtime_require(FEATURE_COMPUTE_GROUPS);
    return err ? err : context_require();
}

static aclError find_info(const aclrtGroupInfo *groupInfo, struct group_info **out)
{
    aclError err = groupInfo ? runtime_require(FEATURE_COMPUTE_GROUPS) : fail_null(groupInfo);
    return err ? err : object_lookup(&group_info_type, groupInfo, out);
}

aclError aclrtSetGroup(int32_t groupId)
{
    aclError err = check_groups();
    if (!err && groupId != 0)
        err = fail(ACL_ERROR_RT_GROUP_NOT_CREATE, "there is no group %d, only group 0", groupId);
    return err;
}

aclError aclrtGetGroupCount(uint32_t *count)
{
    if (!count)
        return fail_null(count);
    aclError err = check_groups();
    if (!err)
        *count = 1;
    return err;
}

aclrtGroupInfo *aclrtCreateGroupInfo(void)
{
    if (check_groups())
        return NULL;
    return handle_or_null(object_create(&group_info_type, sizeof(struct group_info)));
}

aclError aclrtDestroyGroupInfo(aclrtGroupInfo *groupInfo)
{
    struct group_info *info;
    aclError err = find_info(groupInfo, &info);
    return err ? err : object_retire(&info->object);
}

aclError aclrtGetAllGroupInfo(aclrtGroupInfo *groupInfo)
{
    struct group_info *info;
    aclError err = find_info(groupInfo, &info);
    if (err)
        return err;
    info->attributes[ACL_GROUP_AICORE_INT] = (int32_t)runtime.chip->ai_cores;
    info->attributes[ACL_GROUP_AIV_INT] = (int32_t)runtime.chip->vector_cores;
    info->attributes[ACL_GROUP_AIC_INT] = (int32_t)runtime.chip->ai_cpus;
    info->attributes[ACL_GROUP_SDMANUM_INT] = (int32_t)runtime.options.threads;
    info->attributes[ACL_GROUP_ASQNUM_INT] = (int32_t)runtime.chip->family->max_streams;
    return ACL_SUCCESS;
}

aclError aclrtGetGroupInfoDetail(const aclrtGroupInfo *groupInfo, int32_t groupIndex,
                                 aclrtGroupAttr attr, void *attrValue, size_t valueLen,
                                 size_t *paramRetSize)
{
    if (!attrValue)
        return fail_null(attrValue);
    if (!paramRetSize)
        return fail_null(paramRetSize);
    struct group_info *info;
    aclError err = find_info(groupInfo, &info);
    if (err)
        return err;
    if (groupIndex != 0 || (unsigned)attr >= GROUP_ATTRIBUTES || valueLen < sizeof(int32_t))
        return fail(ACL_ERROR_INVALID_PARAM,
                    "it takes group index 0, an aclrtGroupAttr and room for 4 bytes, "
                    "not %d, %d and %zu",
                    groupIndex, attr, valueLen);
    *paramRetSize = sizeof(int32_t);
    memcpy(attrValue, &info->attributes[attr], sizeof(int32_t));
    return ACL_SUCCESS;
}
