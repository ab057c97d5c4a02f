/* The C++ overloads of acl_rt_api.h. */
#include "acl/acl_rt_api.h"

#include "fixture.h"
#include "program.h"

TEST(overloads_wait_with_a_timeout)
{
    set_up();
    aclrtStream blocked;
    aclrtNotify gate;
    aclrtEvent event;
    assert_ok(aclrtCreateStream(&blocked, 0, 0));
    assert_ok(aclrtCreateEvent(&event, ACL_EVENT_SYNC));
    assert_ok(aclrtCreateNotify(&gate, 0));
    assert_ok(aclrtWaitAndResetNotify(gate, blocked, 0));
    assert_ok(aclrtRecordEvent(event, blocked));
    assert_code(aclrtSynchronizeStream(blocked, 1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    assert_code(aclrtSynchronizeEvent(event, 1), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
    assert_code(aclrtSynchronizeDevice(1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    assert_ok(aclrtStreamWaitEvent(stream, event, 100));
    assert_code(aclrtSynchronizeStream(stream, 1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    assert_ok(aclrtRecordNotify(gate, nullptr));
    assert_ok(aclrtSynchronizeDevice(-1));

    uint64_t actual = 0;
    assert_ok(aclrtSetOpExecuteTimeOut(5000000, &actual));
    assert_true(actual >= 5000000);
}

TEST(overloads_take_typed_pointers)
{
    set_up();
    int64_t *host, *device, *second, *managed, *alias;
    assert_ok(aclrtMallocHost(&host, 8));
    assert_ok(aclrtMalloc(&device, 8));
    assert_ok(aclrtMalloc(&second, 8, ACL_MEM_MALLOC_NORMAL_ONLY));
    assert_ok(aclrtMemAllocManaged(&managed, 8));
    *managed = 5;
    assert_ok(aclrtMemcpy(device, 8, managed, 8, ACL_MEMCPY_DEFAULT));
    assert_ok(aclrtMemcpy(host, 8, device, 8, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_int_equal(*host, 5);

    size_t size = 8;
    aclrtMemManagedLocation location = {ACL_MEM_LOCATIONTYPE_DEVICE, 0};
    assert_ok(aclrtMemManagedPrefetchBatchAsync(&managed, &size, 1, location, 0, stream));

    alignas(65536) static int64_t pages[2][8192];
    assert_ok(aclrtHostRegister(pages[0], sizeof pages[0], ACL_HOST_REGISTER_MAPPED, &alias));
    assert_ok(aclrtHostRegister(pages[1], sizeof pages[1], ACL_HOST_REG_MAPPED));
    assert_ok(aclrtHostGetDevicePointer(pages[1], &out, 0));
    pages[0][0] = 7;
    in = alias;
    assert_ok(launch_add(1, 0, nullptr));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_int_equal(pages[1][0], BIAS + 7);
}

TEST(overloads_apply_one_attribute_to_a_batch)
{
    set_up();
    int64_t *values;
    assert_ok(aclrtMallocHost(&values, 6 * sizeof *values));
    const int64_t *sources[6];
    int64_t *destinations[6];
    size_t sizes[2] = {8, 8}, failed = 99;
    for (int i = 0; i < 6; i++) {
        values[i] = 10 + i;
        sources[i] = values + i;
        destinations[i] = out + i;
    }
    aclrtMemcpyBatchAttr attribute = {};
    attribute.srcLoc.type = ACL_MEM_LOCATION_TYPE_HOST;
    attribute.dstLoc.type = ACL_MEM_LOCATION_TYPE_DEVICE;

    assert_ok(aclrtMemcpyBatch(destinations, sizes, sources, sizes, 2, attribute, &failed));
    assert_int_equal(failed, 99);
    assert_ok(
        aclrtMemcpyBatchAsync(destinations + 2, sizes, sources + 2, sizes, 2, attribute, stream));
    assert_ok(aclrtMemcpyBatchAsync(destinations + 4, sizes, sources + 4, sizes, 2, attribute,
                                    &failed, stream));
    for (int i = 0; i < 6; i++)
        assert_int_equal(result(i), 10 + i);
}

TEST(overloads_take_a_variable_by_reference)
{
    set_up();
    size_t size;
    void *by_reference, *by_address;
    int32_t *values;
    assert_ok(aclrtMallocHost(&values, 4 * sizeof *values));
    assert_ok(aclrtGetSymbolSize(table, &size));
    assert_int_equal(size, sizeof table);
    assert_ok(aclrtGetSymbolAddress(table[0], &by_reference));
    assert_ok(aclrtGetSymbolAddress(static_cast<const void *>(table), &by_address));
    assert_ptr_equal(by_reference, by_address);

    values[0] = 8;
    assert_ok(aclrtMemcpyToSymbol(table[0], values, 4, 0, ACL_MEMCPY_DEFAULT));
    assert_ok(aclrtMemcpyToSymbolAsync(table[0], values, 4, 4, ACL_MEMCPY_DEFAULT, stream));
    assert_ok(
        aclrtMemcpyFromSymbolAsync(values + 1, 4, table[0], 4, 4, ACL_MEMCPY_DEFAULT, stream));
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(aclrtMemcpyFromSymbol(values + 2, 4, table[0], 4, 0, ACL_MEMCPY_DEFAULT));
    assert_int_equal(values[1] + values[2], 16);
}
