#include <acl/acl.h>
#include <acl/acl_platform.h>
#include <belay/kernel_abi.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/harness.h"

#define A2 "Ascend910B3"
#define A950 "Ascend950PR_9579"
#define A310 "Ascend310P3"

/* Logic ids 2, 5 and 7 are visible. */
static const struct {
    aclError (*map)(int32_t, int32_t *);
    int32_t id;
    aclError code;
    int32_t result;
} mappings[] = {
    {aclrtGetLogicDevIdByUserDevId, 1, 0, 5},        {aclrtGetLogicDevIdByUserDevId, 3, 107001, -9},
    {aclrtGetLogicDevIdByUserDevId, -1, 107000, -9}, {aclrtGetUserDevIdByLogicDevId, 7, 0, 2},
    {aclrtGetUserDevIdByLogicDevId, 0, 107001, -9},  {aclrtGetUserDevIdByLogicDevId, 8, 107001, -9},
    {aclrtGetUserDevIdByLogicDevId, -1, 107000, -9}, {aclrtGetPhyDevIdByUserDevId, 0, 0, 2},
    {aclrtGetPhyDevIdByLogicDevId, 2, 0, 7},         {aclrtGetPhyDevIdByLogicDevId, 5, 107001, -9},
    {aclrtGetUserDevIdByPhyDevId, 5, 0, 1},          {aclrtGetLogicDevIdByPhyDevId, 5, 0, 1},
    {aclrtGetLogicDevIdByPhyDevId, 1, 107001, -9},
};

TEST_ROWS(three_kinds_of_id, mappings)
{
    int32_t result = -9;
    setenv("ASCEND_RT_VISIBLE_DEVICES", "2,5,7", 1);
    assert_code(row->map(row->id, &result), row->code);
    assert_int_equal(result, row->result);
    assert_code(row->map(row->id, NULL), 100000);
}

static const struct {
    const char *chip;
    aclrtDevAttr attribute;
    aclError code;
    int64_t value;
} attributes[] = {
    {A2, ACL_DEV_ATTR_AICORE_CORE_NUM, 0, 20},
    {A2, ACL_DEV_ATTR_CUBE_CORE_NUM, 0, 20},
    {A2, ACL_DEV_ATTR_VECTOR_CORE_NUM, 0, 40},
    {A2, ACL_DEV_ATTR_AICPU_CORE_NUM, 0, 6},
    {A2, ACL_DEV_ATTR_L2_CACHE_SIZE, 0, 192 << 20},
    {A2, ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE, 0, 1 << 30},
    {A2, ACL_DEV_ATTR_NPU_ARCH, 0, 2201},
    {A2, ACL_DEV_ATTR_IS_VIRTUAL, 0, 0},
    {A2, ACL_DEV_ATTR_PHY_CHIP_ID, 0, 1},
    {A2, ACL_DEV_ATTR_WARP_SIZE, 0, 0},
    {A2, ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE, 0, 0},
    {A2, ACL_DEV_ATTR_HD_CONNECT_TYPE, 207000, -9},
    {A2, ACL_DEV_ATTR_DEVICE_FORM_FACTOR, 207000, -9},
    {A2, (aclrtDevAttr)2, 107000, -9},
    {A950, ACL_DEV_ATTR_WARP_SIZE, 0, 32},
    {A950, ACL_DEV_ATTR_MAX_BLOCK_DIM_Z, 0, 2048},
    {A950, ACL_DEV_ATTR_MAX_GRID_DIM_Y, 0, 65535},
    {A950, ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE, 0, 221184},
    {A950, ACL_DEV_ATTR_HD_CONNECT_TYPE, 0, ACL_HOST_DEVICE_CONNECT_TYPE_PCIE},
    {A950, ACL_DEV_ATTR_CUST_OP_PRIVILEGE, 207000, -9},
    {A310, ACL_DEV_ATTR_VECTOR_CORE_NUM, 0, 7},
};

TEST_ROWS(device_attributes, attributes)
{
    int64_t value = -9;
    setenv("BELAY_CHIP", row->chip, 1);
    setenv("BELAY_MEMORY", "1G", 1);
    assert_code(aclrtGetDeviceInfo(1, row->attribute, &value), row->code);
    assert_int_equal(value, row->value);
}

TEST(each_query_has_its_own_code_for_a_bad_id)
{
    int64_t wide;
    int32_t narrow;
    uint64_t links;
    aclrtDeviceStatus status;
    aclrtUuid uuid;
    assert_code(aclrtGetDeviceInfo(8, ACL_DEV_ATTR_NPU_ARCH, &wide), 107000);
    assert_code(aclGetDeviceCapability(8, ACL_DEVICE_INFO_L2_SIZE, &wide), 100000);
    assert_code(aclrtGetDeviceCapability(8, ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV, &narrow),
                107001);
    assert_code(aclrtQueryDeviceStatus(8, &status), 107001);
    assert_code(aclrtDeviceGetUuid(-1, &uuid), 107001);
    assert_code(aclrtGetDevicesTopo(0, 8, &links), 107001);
}

TEST(queries_refuse_null)
{
    assert_code(aclrtGetDeviceInfo(8, ACL_DEV_ATTR_NPU_ARCH, NULL), 100000);
    assert_code(aclGetDeviceCapability(0, ACL_DEVICE_INFO_L2_SIZE, NULL), 100000);
    assert_code(aclrtGetDeviceCapability(0, ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV, NULL), 100000);
    assert_code(aclrtQueryDeviceStatus(0, NULL), 100000);
    assert_code(aclrtGetDeviceUtilizationRate(0, NULL), 100000);
    assert_code(aclrtDeviceGetUuid(0, NULL), 100000);
    assert_code(aclrtDeviceGetBareTgid(NULL), 100000);
    assert_code(aclrtDeviceGetPCIBusId(0, NULL, 13), 100000);
    assert_code(aclrtGetDevicesTopo(0, 1, NULL), 100000);
    assert_code(aclrtGetErrorVerbose(0, NULL), 100000);
    assert_code(aclrtRepairError(0, NULL), 100000);
    assert_code(aclrtMemUceRepair(0, NULL, 1), 100000);
}

TEST(capabilities)
{
    int64_t wide;
    int32_t supported = 0;
    assert_ok(aclGetDeviceCapability(0, ACL_DEVICE_INFO_VECTOR_CORE_NUM, &wide));
    assert_int_equal(wide, 40);
    assert_code(aclGetDeviceCapability(0, ACL_DEVICE_INFO_UNDEFINED, &wide), 100000);
    assert_code(aclrtGetDeviceCapability(0, (aclrtDevFeatureType)2, &supported), 107000);
    const aclrtDevFeatureType update = ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV;
    assert_code(aclrtGetDeviceCapability(0, update, &supported), 107002);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtGetDeviceCapability(0, update, &supported));
    assert_int_equal(supported, 1);
}

TEST(facts_that_need_no_device)
{
    aclrtDeviceStatus status = ACL_RT_DEVICE_STATUS_END;
    int32_t least, greatest, pid;
    uint64_t links;
    assert_ok(aclrtQueryDeviceStatus(7, &status));
    assert_int_equal(status, ACL_RT_DEVICE_STATUS_NORMAL);
    assert_ok(aclrtDeviceGetStreamPriorityRange(NULL, NULL));
    assert_ok(aclrtDeviceGetStreamPriorityRange(&least, &greatest));
    assert_true(least == 7 && greatest == 0);
    assert_ok(aclrtDeviceGetBareTgid(&pid));
    assert_int_equal(pid, getpid());
    assert_ok(aclrtGetDevicesTopo(0, 1, &links));
    assert_int_equal(links, ACL_RT_DEVS_TOPOLOGY_HCCS);
    assert_ok(aclrtSetTsDevice(ACL_TS_ID_AIVECTOR));
    assert_code(aclrtSetTsDevice(ACL_TS_ID_RESERVED), 100000);
}

static atomic_bool kernel_started, kernel_may_end;

static void spin(const void *args)
{
    (void)args;
    for (kernel_started = true; !kernel_may_end;)
        sched_yield();
}

TEST(a_running_kernel_counts_as_load)
{
    static const struct belay_kernel kernel = {
        .abi_version = BELAY_KERNEL_ABI_VERSION, .name = "spin", .entry = spin, .vector_share = 1};
    aclrtUtilizationInfo info = {0};
    assert_ok(aclrtSetDevice(0));
    assert_ok((aclError)belay_launch(&kernel, 1, NULL, NULL));
    while (!kernel_started)
        sched_yield();
    assert_ok(aclrtGetDeviceUtilizationRate(0, &info));
    assert_int_equal(info.vectorUtilization, 100);
    kernel_may_end = true;
    assert_ok(aclrtSynchronizeDevice());
}

TEST(utilization)
{
    aclrtUtilizationInfo info = {0};
    assert_ok(aclrtGetDeviceUtilizationRate(99, &info));
    assert_true(info.cubeUtilization == -1 && info.aicpuUtilization == -1);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtGetDeviceUtilizationRate(0, &info));
    assert_true(info.cubeUtilization == 0 && info.vectorUtilization == 0);
    assert_int_equal(info.memoryUtilization, -1);
    info.utilizationExtend = (void *)&info;
    assert_code(aclrtGetDeviceUtilizationRate(0, &info), 100000);
}

static const struct {
    const char *name;
    aclError code;
    int32_t compatible;
} architectures[] = {
    {"Ascend910B1", 0, 1}, {"Ascend910_9392", 0, 1}, {A310, 0, 0},
    {"910B3", 107000, -9}, {"", 107000, -9},         {NULL, 107000, -9},
};

TEST_ROWS(compatibility, architectures)
{
    int32_t compatible = -9;
    assert_code(aclrtCheckArchCompatibility(row->name, &compatible), row->code);
    assert_int_equal(compatible, row->compatible);
    assert_code(aclrtCheckArchCompatibility(row->name, NULL), 107000);
}

TEST(addresses_and_uuids_tell_devices_apart)
{
    char address[13];
    int32_t id;
    aclrtUuid first, second;
    setenv("ASCEND_RT_VISIBLE_DEVICES", "1,2", 1);
    assert_ok(aclrtDeviceGetUuid(0, &first));
    assert_ok(aclrtDeviceGetUuid(1, &second));
    assert_memory_not_equal(&first, &second, sizeof(first));
    assert_ok(aclrtDeviceGetPCIBusId(1, address, sizeof(address)));
    assert_string_equal(address, "0000:c3:00.0");
    assert_ok(aclrtDeviceGetByPCIBusId(address, &id));
    assert_int_equal(id, 1);
    assert_code(aclrtDeviceGetPCIBusId(0, address, 12), 107000);
    assert_code(aclrtDeviceGetPCIBusId(2, address, 13), 107001);
    assert_code(aclrtDeviceGetByPCIBusId("0000:C3:00.0", &id), 107000);
    assert_code(aclrtDeviceGetByPCIBusId("0000:c1:00.0", &id), 107001);
}

TEST(atomics_across_links)
{
    const aclrtAtomicOperation operations[] = {ACL_RT_ATOMIC_OPERATION_DMA_MIN,
                                               ACL_RT_ATOMIC_OPERATION_CAS};
    uint32_t masks[] = {9, 9};
    assert_ok(aclrtDeviceGetP2PAtomicCapabilities(masks, operations, 2, 0, 1));
    assert_true(masks[0] == 0x39 && masks[1] == 0);
    assert_ok(aclrtDeviceGetHostAtomicCapabilities(masks, operations, 2, 0));
    assert_int_equal(masks[0], 0);
    assert_code(aclrtDeviceGetHostAtomicCapabilities(NULL, operations, 2, 0), 107000);
    assert_code(aclrtDeviceGetHostAtomicCapabilities(masks, operations, 0, 0), 107000);
    assert_code(aclrtDeviceGetHostAtomicCapabilities(masks, operations, 2, 8), 107001);
    assert_code(aclrtDeviceGetP2PAtomicCapabilities(masks, operations, 2, 1, 1), 107001);
}

static const struct {
    const char *chip;
    int32_t device;
    aclError code;
} recoveries[] = {{A2, 0, 0}, {A2, 8, 107001}, {A310, 0, 207000}};

TEST_ROWS(devices_are_healthy, recoveries)
{
    aclrtErrorInfo info = {.tryRepair = 1, .hasDetail = 1, .errorType = ACL_RT_ERROR_L2};
    aclrtMemUceInfo faults[1];
    size_t count = 9;
    setenv("BELAY_CHIP", row->chip, 1);
    assert_code(aclrtGetErrorVerbose(row->device, &info), row->code);
    assert_code(aclrtRepairError(row->device, &info), row->code);
    assert_code(aclrtGetMemUceInfo(row->device, faults, 1, &count), row->code);
    assert_code(aclrtMemUceRepair(row->device, faults, 0), row->code);
    assert_int_equal(!info.tryRepair && !info.hasDetail && !info.errorType && !count, !row->code);
}

TEST(flushing_the_l2_cache_checks_its_arguments)
{
    assert_code(aclrtDeviceL2CacheFlush(NULL), 107002);
    assert_ok(aclrtSetDevice(0));
    assert_code(aclrtDeviceL2CacheFlush(""), 100000);
    assert_ok(aclrtDeviceL2CacheFlush(NULL));
}

TEST(compute_groups_need_an_older_chip)
{
    uint32_t count;
    assert_ok(aclrtSetDevice(0));
    assert_code(aclrtGetGroupCount(&count), 207000);
    assert_code(aclrtSetGroup(0), 207000);
    assert_null(aclrtCreateGroupInfo());
    assert_code(aclrtGetAllGroupInfo(NULL), 100000);
}

TEST(a_host_has_no_compute_groups)
{
    uint32_t count;
    int32_t cores;
    size_t size;
    aclrtUuid uuid;
    setenv("BELAY_CHIP", A310, 1);
    assert_code(aclrtDeviceGetUuid(0, &uuid), 207000);
    assert_code(aclrtGetGroupCount(&count), 107002);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtGetGroupCount(&count));
    assert_int_equal(count, 0);
    assert_code(aclrtSetGroup(0), 107014);
    assert_code(aclrtSetGroup(4), 107000);
    assert_null(aclrtCreateGroupInfo());
    assert_code(aclrtGetGroupInfoDetail(NULL, 0, ACL_GROUP_AICORE_INT, &cores, 4, &size), 100000);
    assert_code(aclrtDestroyGroupInfo(NULL), 100000);
}

/* A NULL answer is a refusal. */
static const struct {
    const char *chip;
    aclplatformDevInfo what;
    const char *instruction, *answer;
} platform_answers[] = {
    {"910B1", ACL_PLATFORM_CUBE_FREQ, NULL, "1850"},
    {"910B4", ACL_PLATFORM_CUBE_FREQ, NULL, "1500"},
    {"910B3", ACL_PLATFORM_VEC_FREQ, NULL, NULL},
    {"910B3", ACL_PLATFORM_MEMORY_TYPE, NULL, NULL},
    {"910B3", ACL_PLATFORM_MEMORY_SIZE, NULL, "68719476736"},
    {"910B4-1", ACL_PLATFORM_MEMORY_SIZE, NULL, "34359738368"},
    {"950PR_9599", ACL_PLATFORM_VEC_FREQ, NULL, "1800"},
    {"950PR_9579", ACL_PLATFORM_MEMORY_TYPE, NULL, "0"},
    {"310P3", ACL_PLATFORM_CUBE_FREQ, NULL, "1060"},
    {"310P3", ACL_PLATFORM_BT_SIZE, NULL, NULL},
    {"910B3", 0, "Intrinsic_vadd", "float16,float32,int32,int16"},
    {"910B3", 0, "vadd", NULL},
    {"910B3", 0, "Intrinsic_vadd vsub", NULL},
    {"910B3", 0, "Intrinsic_vsubrelu", NULL},
    {"310P3", 0, "Intrinsic_vsubrelu", "int16,float16,float32"},
    {"950PR_9579", 0, "Intrinsic_vaxpy", "f16f16f16,f32f32f32,float16,float32"},
};

TEST_ROWS(the_platform_answers_for_its_chip, platform_answers)
{
    char text[64] = "";
    setenv("BELAY_CHIP", row->chip, 1);
    assert_ok(aclrtSetDevice(0));
    assert_code(row->instruction
                    ? aclplatformGetInstructionInfo(ACL_PLATFORM_CORE_TYPE_AI_CORE,
                                                    row->instruction, text, sizeof(text))
                    : aclplatformGetDeviceInfo(row->what, text, sizeof(text)),
                row->answer ? 0 : 100000);
    assert_string_equal(text, row->answer ? row->answer : "");
}

TEST(platform_parameters)
{
    char text[64];
    assert_code(aclplatformGetDeviceInfo(ACL_PLATFORM_NPU_ARCH, text, sizeof(text)), 500000);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclplatformGetDeviceInfo(ACL_PLATFORM_AICORE_UB_SIZE, text, sizeof(text)));
    assert_string_equal(text, "196608");
    assert_ok(aclplatformGetDeviceInfo(ACL_PLATFORM_SOC_VERSION, text, sizeof(text)));
    assert_string_equal(text, aclrtGetSocName());
    assert_code(aclplatformGetDeviceInfo(ACL_PLATFORM_NPU_ARCH, text, 4), 100000);
    assert_code(aclplatformGetDeviceInfo((aclplatformDevInfo)17, text, sizeof(text)), 100000);
    const aclplatformCoreType core = ACL_PLATFORM_CORE_TYPE_AI_CORE;
    assert_ok(aclplatformGetInstructionInfo(core, "Intrinsic_vexp", text, sizeof(text)));
    assert_string_equal(text, "float16,float32");
    assert_code(aclplatformGetInstructionInfo(core, "Intrinsic_v", text, sizeof(text)), 100000);
}
