/* The names of a device: user, logic and physical ids, the UUID and the PCI address. */
#include <string.h>
#include <unistd.h>

#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/device.h"

static aclError check_id(int32_t id, const int32_t *out)
{
    if (!out)
        return fail(ACL_ERROR_INVALID_PARAM, "the pointer for the result is NULL");
    return id < 0 ? fail(ACL_ERROR_RT_PARAM_INVALID, "the id %d is negative", id) : ACL_SUCCESS;
}

/* A physical id is the logic id, as outside a container. */
static aclError user_to_logic(int32_t id, int32_t *out)
{
    struct device *device;
    aclError err = check_id(id, out);
    if (!err)
        err = device_lookup(id, &device);
    if (!err)
        *out = device->logic_id;
    return err;
}

static aclError logic_to_user(int32_t id, int32_t *out)
{
    aclError err = check_id(id, out);
    if (err)
        return err;
    for (int user = 0; user < device_count; user++) {
        if (devices[user].logic_id == id) {
            *out = user;
            return ACL_SUCCESS;
        }
    }
    return fail(ACL_ERROR_RT_INVALID_DEVICEID, "device %d %s", id,
                (unsigned)id < runtime.options.devices ? "is hidden by ASCEND_RT_VISIBLE_DEVICES"
                                                       : "does not exist");
}

aclError aclrtGetLogicDevIdByUserDevId(const int32_t userDevid, int32_t *const logicDevId)
{
    return user_to_logic(userDevid, logicDevId);
}

aclError aclrtGetUserDevIdByLogicDevId(const int32_t logicDevId, int32_t *const userDevid)
{
    return logic_to_user(logicDevId, userDevid);
}

aclError aclrtGetPhyDevIdByUserDevId(const int32_t userDevId, int32_t *const phyDevId)
{
    return user_to_logic(userDevId, phyDevId);
}

aclError aclrtGetUserDevIdByPhyDevId(const int32_t phyDevId, int32_t *const userDevId)
{
    return logic_to_user(phyDevId, userDevId);
}

/* Despite their names, these two take and give user ids on hardware. */
aclError aclrtGetPhyDevIdByLogicDevId(const int32_t logicDevId, int32_t *const phyDevId)
{
    return user_to_logic(logicDevId, phyDevId);
}

aclError aclrtGetLogicDevIdByPhyDevId(const int32_t phyDevId, int32_t *const logicDevId)
{
    return logic_to_user(phyDevId, logicDevId);
}

static aclError find_identified(int32_t id, struct device **out)
{
    aclError err = runtime_require(FEATURE_DEVICE_IDS);
    return err ? err : device_lookup(id, out);
}

aclError aclrtDeviceGetUuid(int32_t deviceId, aclrtUuid *uuid)
{
    if (!uuid)
        return fail_null(uuid);
    struct device *device;
    aclError err = find_identified(deviceId, &device);
    if (err)
        return err;
    /* A custom UUID (version 8), the same in every process. */
    *uuid = (aclrtUuid){{'B', 'e', 'l', 'a', 'y', 0, (char)0x80, 0, (char)0x80}};
    uuid->bytes[sizeof(uuid->bytes) - 1] = (char)device->logic_id;
    return ACL_SUCCESS;
}

aclError aclrtDeviceGetPCIBusId(int32_t deviceId, char *pciBusId, int32_t len)
{
    if (!pciBusId)
        return fail_null(pciBusId);
    if (len < CHIP_BUS_ID_SIZE)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "len is %d; a PCI address needs %d bytes", len,
                    CHIP_BUS_ID_SIZE);
    struct device *device;
    aclError err = find_identified(deviceId, &device);
    if (!err)
        chip_bus_id((unsigned)device->logic_id, pciBusId);
    return err;
}

aclError aclrtDeviceGetByPCIBusId(const char *pciBusId, int32_t *deviceId)
{
    if (!pciBusId)
        return fail_null(pciBusId);
    if (!deviceId)
        return fail_null(deviceId);
    aclError err = runtime_require(FEATURE_DEVICE_IDS);
    if (err)
        return err;
    for (unsigned id = 0; id < runtime.options.devices; id++) {
        char address[CHIP_BUS_ID_SIZE];
        chip_bus_id(id, address);
        if (strcmp(address, pciBusId) == 0)
            return logic_to_user((int32_t)id, deviceId);
    }
    return fail(ACL_ERROR_RT_PARAM_INVALID,
                "no device is at \"%s\"; the form is dddd:bb:dd.f, in lower case", pciBusId);
}

aclError aclrtDeviceGetBareTgid(int32_t *pid)
{
    if (!pid)
        return fail_null(pid);
    *pid = getpid();
    return ACL_SUCCESS;
}
