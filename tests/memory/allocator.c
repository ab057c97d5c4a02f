#include "memory/fixture.h"

static int calls;

static void *allocate(aclrtAllocator allocator, size_t size)
{
    calls++;
    return (char *)allocator + size;
}

static void *allocate_near(aclrtAllocator allocator, size_t size, aclrtAllocatorAddr near)
{
    return near ? near : allocate(allocator, size);
}

static void release(aclrtAllocator allocator, aclrtAllocatorBlock block)
{
    calls += allocator || block;
}

static void *address_of(aclrtAllocatorBlock block)
{
    return block;
}

static aclrtAllocatorDesc complete_descriptor(void)
{
    aclrtAllocatorDesc descriptor = aclrtAllocatorCreateDesc();
    assert_ok(aclrtAllocatorSetObjToDesc(descriptor, &calls));
    assert_ok(aclrtAllocatorSetAllocFuncToDesc(descriptor, allocate));
    assert_ok(aclrtAllocatorSetFreeFuncToDesc(descriptor, release));
    assert_ok(aclrtAllocatorSetGetAddrFromBlockFuncToDesc(descriptor, address_of));
    return descriptor;
}

static aclError find(aclrtStream stream, aclrtAllocatorDesc *descriptor)
{
    return aclrtAllocatorGetByStream(stream, descriptor, NULL, NULL, NULL, NULL, NULL);
}

// clang-format off
ROW(allocator_destroy_null,  PLAIN,      100000, "NULL",         aclrtAllocatorDestroyDesc(NULL))
ROW(allocator_no_descriptor, PLAIN,      100000, "NULL",         aclrtAllocatorSetObjToDesc(NULL, &calls))
ROW(allocator_no_object,     PLAIN,      100000, "NULL",         aclrtAllocatorSetObjToDesc(complete_descriptor(), NULL))
ROW(allocator_no_function,   PLAIN,      100000, "NULL",         aclrtAllocatorSetAllocAdviseFuncToDesc(complete_descriptor(), NULL))
ROW(allocator_no_stream,     PLAIN,      100000, "NULL",         aclrtAllocatorRegister(NULL, complete_descriptor()))
ROW(allocator_incomplete,    PLAIN,      100000, "to be set",    aclrtAllocatorRegister(f.stream, aclrtAllocatorCreateDesc()))
ROW(allocator_any_stream,    NO_CONTEXT, 0,      "",             aclrtAllocatorRegister(&calls, complete_descriptor()))
ROW(allocator_no_entry,      PLAIN,      100000, "no allocator", find(f.stream, &f.out))
ROW(allocator_no_output,     PLAIN,      100000, "NULL",         find(f.stream, NULL))
ROW(allocator_remove_none,   PLAIN,      0,      "",             aclrtAllocatorUnregister(f.stream))
ROW(allocator_remove_null,   PLAIN,      100000, "NULL",         aclrtAllocatorUnregister(NULL))
// clang-format on

TEST(an_entry_is_a_copy_that_outlives_descriptor_and_stream)
{
    fixture_open();
    aclrtAllocatorDesc descriptor = complete_descriptor();
    assert_ok(aclrtAllocatorSetAllocAdviseFuncToDesc(descriptor, allocate_near));
    assert_ok(aclrtAllocatorRegister(f.stream, complete_descriptor()));
    assert_ok(aclrtAllocatorRegister(f.stream, descriptor));
    assert_ok(aclrtAllocatorSetObjToDesc(descriptor, &f));
    assert_ok(aclrtAllocatorDestroyDesc(descriptor));
    freed(new_device(1));
    assert_ok(aclrtDestroyStream(f.stream));

    aclrtAllocator object;
    aclrtAllocatorAllocFunc found_allocate;
    aclrtAllocatorFreeFunc found_release;
    aclrtAllocatorAllocAdviseFunc found_near;
    aclrtAllocatorGetAddrFromBlockFunc found_address;
    assert_ok(aclrtAllocatorGetByStream(f.stream, &f.out, &object, &found_allocate, &found_release,
                                        &found_near, &found_address));
    assert_true(f.out == descriptor && object == &calls && found_allocate == allocate);
    assert_true(found_release == release && found_near == allocate_near &&
                found_address == address_of);
    assert_int_equal(calls, 0);
    assert_ok(aclrtAllocatorUnregister(f.stream));
    assert_code(find(f.stream, &f.out), 100000);
}
