/*
 * Compute groups. They exist only for a program that runs on a 310P's own CPU, so a host finds none
 * and can never hold a description of them.
 */
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/context.h"

enum {
    HIGHEST_GROUP_ID = 3
};

static aclError check_groups(void)
{
    aclError err = runtime_require(FEATURE_COMPUTE_GROUPS);
    return err ? err : context_require();
}

aclError aclrtSetGroup(int32_t groupId)
{
    aclError err = check_groups();
    if (err)
        return err;
    if (groupId < 0 || groupId > HIGHEST_GROUP_ID)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "groupId is 0 to %d, not %d", HIGHEST_GROUP_ID,
                    groupId);
    return fail(ACL_ERROR_RT_GROUP_NOT_CREATE, "a host has no compute groups");
}

aclError aclrtGetGroupCount(uint32_t *count)
{
    aclError err = count ? check_groups() : fail_null(count);
    if (!err)
        *count = 0;
    return err;
}

aclrtGroupInfo *aclrtCreateGroupInfo(void)
{
    if (!check_groups())
        error_note(ACL_ERROR_RT_GROUP_NOT_CREATE, "a host has no compute groups to describe");
    return NULL;
}

static aclError refuse_info(const aclrtGroupInfo *groupInfo)
{
    if (!groupInfo)
        return fail_null(groupInfo);
    return fail(ACL_ERROR_RT_INVALID_HANDLE, "groupInfo is not from aclrtCreateGroupInfo");
}

aclError aclrtDestroyGroupInfo(aclrtGroupInfo *groupInfo)
{
    return refuse_info(groupInfo);
}

aclError aclrtGetAllGroupInfo(aclrtGroupInfo *groupInfo)
{
    return refuse_info(groupInfo);
}

aclError aclrtGetGroupInfoDetail(const aclrtGroupInfo *groupInfo, int32_t groupIndex,
                                 aclrtGroupAttr attr, void *attrValue, size_t valueLen,
                                 size_t *paramRetSize)
{
    (void)groupIndex, (void)attr, (void)attrValue, (void)valueLen, (void)paramRetSize;
    return refuse_info(groupInfo);
}
