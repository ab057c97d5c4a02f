#include "memory/fixture.h"

#define PAGE (2 * MIB)
#define CHOSEN ((char *)((uintptr_t)20 << 40))
#define READWRITE ACL_RT_MEM_ACCESS_FLAGS_READWRITE
#define ON_DEVICE(id) ((aclrtMemLocation){id, ACL_MEM_LOCATION_TYPE_DEVICE})
#define ON_HOST ((aclrtMemLocation){0, ACL_MEM_LOCATION_TYPE_HOST})

static aclrtPhysicalMemProp prop = {.memAttr = ACL_HBM_MEM_NORMAL,
                                    .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
static aclrtDrvMemHandle handle;

static aclError allocate(size_t size, uint64_t flags)
{
    return aclrtMallocPhysical(&handle, size, &prop, flags);
}

static aclrtDrvMemHandle physical(aclrtMemLocation location, size_t size)
{
    prop.location = location;
    assert_ok(allocate(size, 0));
    return handle;
}

static char *reserved(size_t size)
{
    void *base;
    assert_ok(aclrtReserveMemAddress(&base, size, 0, NULL, 0));
    return base;
}

static aclError map(char *address, size_t size)
{
    return aclrtMapMem(address, size, 0, physical(ON_DEVICE(0), PAGE), 0);
}

/* The first page of a reservation of two. */
static char *mapped(void)
{
    char *base = reserved(2 * PAGE);
    assert_ok(map(base, PAGE));
    return base;
}

static aclError grant(char *address, size_t size, aclrtMemAccessFlags flags, aclrtMemLocation to)
{
    return aclrtMemSetAccess(address, size, &(aclrtMemAccessDesc){.flags = flags, .location = to},
                             1);
}

static uint64_t access_of(char *address, aclrtMemLocation location)
{
    uint64_t flags;
    assert_ok(aclrtMemGetAccess(address, &location, &flags));
    return flags;
}

static aclError granularity(aclrtMemGranularityOptions option)
{
    return aclrtMemGetAllocationGranularity(&prop, option, &f.size);
}

// clang-format off
ROW(granularity_attr,    PLAIN,      100000, "memAttr",       (prop.memAttr = (aclrtMemAttr)99, granularity(0)))
ROW(granularity_ddr,     PLAIN,      100000, "DDR",           (prop.memAttr = ACL_DDR_MEM_HUGE, granularity(0)))
ROW(granularity_option,  PLAIN,      207000, "option",        granularity(ACL_RT_MEM_ALLOC_GRANULARITY_UNDEF))
ROW(physical_null,       PLAIN,      100000, "NULL",          aclrtMallocPhysical(&handle, 1, NULL, 0))
ROW(physical_empty,      PLAIN,      100000, "size is 0",     allocate(0, 0))
ROW(physical_flags,      PLAIN,      100000, "flags",         allocate(1, 1))
ROW(physical_handle,     PLAIN,      100000, "handleType",    (prop.handleType = ACL_MEM_HANDLE_TYPE_POSIX, allocate(1, 0)))
ROW(physical_type,       PLAIN,      100000, "PINNED",        (prop.allocationType = (aclrtMemAllocationType)1, allocate(1, 0)))
ROW(physical_location,   PLAIN,      100000, "location",      (prop.location.type = ACL_MEM_LOCATION_TYPE_MANAGED, allocate(1, 0)))
ROW(physical_ddr,        PLAIN,      100000, "DDR",           (prop.memAttr = ACL_DDR_MEM, allocate(1, 0)))
ROW(physical_device,     PLAIN,      107001, "99",            (prop.location.id = 99, allocate(1, 0)))
ROW(physical_reserve,    PLAIN,      107000, "reserve",       (prop.reserve = 1, allocate(1, 0)))
ROW(physical_too_much,   PLAIN,      207001, "out of memory", allocate(SIZE_MAX, 0))
ROW(physical_no_context, NO_CONTEXT, 107002, "context",       allocate(1, 0))
ROW(physical_free_null,  PLAIN,      100000, "NULL",          aclrtFreePhysical(NULL))
ROW(physical_free_twice, PLAIN,      107017, "destroyed",     (aclrtFreePhysical(physical(ON_HOST, 1)), aclrtFreePhysical(handle)))
ROW(physical_free_often, PLAIN,      107017, "already",       (mapped(), aclrtFreePhysical(handle), aclrtFreePhysical(handle)))
ROW(reserve_empty,       PLAIN,      100000, "size is 0",     aclrtReserveMemAddress(&f.out, 0, 0, NULL, 0))
ROW(reserve_flags,       PLAIN,      100000, "flags",         aclrtReserveMemAddress(&f.out, 1, 0, NULL, 2))
ROW(reserve_alignment,   PLAIN,      107000, "alignment",     aclrtReserveMemAddress(&f.out, 1, PAGE, NULL, 0))
ROW(reserve_elsewhere,   PLAIN,      107000, "24 TiB",        aclrtReserveMemAddress(&f.out, 1, 0, (void *)PAGE, 0))
ROW(reserve_chosen_950,  ON_950,     207000, "expectPtr",     aclrtReserveMemAddress(&f.out, 1, 0, CHOSEN, 0))
ROW(reserve_too_much,    PLAIN,      207001, "limit",         aclrtReserveMemAddress(&f.out, SIZE_MAX, 0, NULL, 0))
ROW(reserve_no_uc_a2,    PLAIN,      207000, "super-pod",     aclrtReserveMemAddressNoUCMemory(&f.out, GIB, 0, CHOSEN, 0))
ROW(reserve_no_uc_size,  ON_A3,      107000, "1024 MiB",      aclrtReserveMemAddressNoUCMemory(&f.out, PAGE, 0, CHOSEN, 0))
ROW(release_interior,    PLAIN,      107000, "not the start", aclrtReleaseMemAddress(reserved(2 * PAGE) + PAGE))
ROW(release_block,       PLAIN,      107000, "not the start", aclrtReleaseMemAddress(f.device))
ROW(release_mapped,      PLAIN,      507899, "still has 1",   aclrtReleaseMemAddress(mapped()))
ROW(map_empty,           PLAIN,      100000, "size is 0",     map(reserved(PAGE), 0))
ROW(map_flags,           PLAIN,      100000, "flags",         aclrtMapMem(reserved(PAGE), PAGE, 0, physical(ON_HOST, 1), 1))
ROW(map_offset,          PLAIN,      107000, "offset",        aclrtMemMapNoAccess(reserved(PAGE), PAGE, PAGE, physical(ON_HOST, 1), 0))
ROW(map_misaligned,      PLAIN,      507899, "multiples",     map(reserved(2 * PAGE) + 4096, PAGE))
ROW(map_odd_size,        PLAIN,      507899, "multiples",     map(reserved(PAGE), 4096))
ROW(map_unreserved,      PLAIN,      507899, "reservation",   map(new_device(PAGE), PAGE))
ROW(map_past_the_end,    PLAIN,      507899, "reservation",   aclrtMapMem(reserved(PAGE), 2 * PAGE, 0, physical(ON_HOST, 2 * PAGE), 0))
ROW(map_twice,           PLAIN,      507899, "already",       map(mapped(), PAGE))
ROW(map_two_devices,     PLAIN,      507899, "device 0",      (f.out = mapped() + PAGE, aclrtMapMem(f.out, PAGE, 0, physical(ON_DEVICE(1), PAGE), 0)))
ROW(map_other_size,      PLAIN,      507899, "whole handle",  map(reserved(2 * PAGE), 2 * PAGE))
ROW(unmap_interior,      PLAIN,      507899, "not the start", aclrtUnmapMem(mapped() + 4096))
ROW(unmap_nothing,       PLAIN,      507899, "not the start", aclrtUnmapMem(reserved(PAGE)))
ROW(grant_null,          PLAIN,      107000, "NULL",          grant(NULL, PAGE, READWRITE, ON_HOST))
ROW(grant_nobody,        PLAIN,      107000, "count",         aclrtMemSetAccess(mapped(), PAGE, &(aclrtMemAccessDesc){0}, 0))
ROW(grant_read,          PLAIN,      207000, "READWRITE",     grant(mapped(), PAGE, ACL_RT_MEM_ACCESS_FLAGS_READ, ON_HOST))
ROW(grant_none,          PLAIN,      207000, "READWRITE",     grant(mapped(), PAGE, ACL_RT_MEM_ACCESS_FLAGS_NONE, ON_HOST))
ROW(grant_part,          PLAIN,      507899, "whole",         grant(mapped(), 4096, READWRITE, ON_HOST))
ROW(grant_owner,         PLAIN,      0,      "",              grant(mapped(), PAGE, READWRITE, ON_DEVICE(0)))
ROW(retain_block,        PLAIN,      507899, "mapping",       aclrtMemRetainAllocationHandle(f.device, &handle))
ROW(copy_unmapped,       PLAIN,      507899, "not mapped",    WRONG("out-of-bounds", aclrtMemset(mapped() + PAGE - 1, 2, 0, 2)))
ROW(link_empty,          ON_A3,      100000, "size is 0",     aclrtMemMapSelectedLink(reserved(PAGE), 0, mapped(), 0))
ROW(link_index,          ON_A3,      100000, "linkIdx",       aclrtMemMapSelectedLink(reserved(PAGE), PAGE, mapped(), 2))
ROW(link_on_a2,          PLAIN,      207000, "super-pod",     aclrtMemMapSelectedLink(reserved(PAGE), PAGE, mapped(), 0))
ROW(link_advice,         PLAIN,      0,      "",              aclrtMemMapSetLink(physical(ON_DEVICE(0), 1), ACL_RT_MEM_ACCESS_LINK_HCCS))
ROW(link_bad_advice,     PLAIN,      107000, "adviceLink",    aclrtMemMapSetLink(physical(ON_DEVICE(0), 1), (aclrtMemLinkType)9))
// clang-format on

TEST(granularity_and_properties)
{
    fixture_open();
    assert_ok(granularity(ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    assert_int_equal(f.size, PAGE);
    aclrtPhysicalMemProp found;
    assert_ok(aclrtMemGetAllocationPropertiesFromHandle(physical(ON_DEVICE(2), 1), &found));
    assert_int_equal(found.location.id, 2);
    assert_int_equal(found.location.type, ACL_MEM_LOCATION_TYPE_DEVICE);
    prop.memAttr = ACL_HBM_MEM_HUGE1G;
    assert_ok(granularity(ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM));
    assert_int_equal(f.size, GIB);
}

TEST(contents_belong_to_the_handle_until_its_last_reference)
{
    errs_on_purpose("use-after-free");
    fixture_open();
    size_t before = free_device_memory();
    char *first = mapped();
    char *second = reserved(1);
    assert_int_equal(free_device_memory(), before - PAGE);
    assert_int_equal(attributes_of(first).pageSize, PAGE);
    write_pattern(first, PAGE, 1);
    assert_ok(aclrtUnmapMem(first));
    assert_code(aclrtMemset(first, 1, 0, 1), 507899);
    assert_ok(aclrtMapMem(second, PAGE, 0, handle, 0));
    assert_ok(aclrtFreePhysical(handle));
    assert_true(has_pattern(second, PAGE, 1));

    aclrtDrvMemHandle retained;
    assert_ok(aclrtMemRetainAllocationHandle(second, &retained));
    assert_ptr_equal(retained, handle);
    assert_ok(aclrtMapMem(first, PAGE, 0, retained, 0));
    write_pattern(first, PAGE, 2);
    assert_true(has_pattern(second, PAGE, 2));
    assert_ok(aclrtUnmapMem(first));
    assert_ok(aclrtUnmapMem(second));
    assert_ok(aclrtReleaseMemAddress(first));
    assert_int_equal(free_device_memory(), before - PAGE);
    assert_ok(aclrtFreePhysical(retained));
    assert_int_equal(free_device_memory(), before);
}

TEST(a_range_spans_adjacent_mappings_which_outlast_queued_work)
{
    errs_on_purpose("use-after-free");
    fixture_open();
    char *base = mapped();
    assert_ok(map(base + PAGE, PAGE));
    char *across = base + PAGE - SIZE / 2;
    write_pattern(across, SIZE, 1);
    assert_ok(aclrtMemGetAddressRange(base + PAGE + 1, &f.out, &f.size));
    assert_ptr_equal(f.out, base + PAGE);

    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtMemcpyAsync(f.pinned, SIZE, across, SIZE, D2H, f.stream));
    assert_ok(aclrtUnmapMem(base));
    assert_ok(aclrtUnmapMem(base + PAGE));
    assert_ok(aclrtFreePhysical(handle));
    assert_ok(aclrtReleaseMemAddress(base));
    release_stream(hold);
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_true(has_pattern(f.pinned, SIZE, 1));
}

TEST(a_new_mapping_survives_the_end_of_the_one_that_it_replaced)
{
    fixture_open();
    char *base = mapped();
    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtUnmapMem(base));
    assert_ok(map(base, PAGE));
    write_pattern(base, SIZE, 1);
    release_stream(hold);
    assert_ok(aclrtSynchronizeDevice());
    freed(new_device(1));
    assert_true(has_pattern(base, SIZE, 1));
}

TEST(access_is_granted_place_by_place)
{
    errs_on_purpose("peer-access");
    fixture_open();
    char *base = reserved(PAGE);
    assert_ok(aclrtMemMapNoAccess(base, PAGE, 0, physical(ON_DEVICE(1), PAGE), 0));
    assert_refused(aclrtMemset(base, 1, 0, 1), 507899, "aclrtMemSetAccess");
    assert_int_equal(access_of(base, ON_DEVICE(1)), ACL_RT_MEM_ACCESS_FLAGS_NONE);
    assert_ok(grant(base, PAGE, READWRITE, ON_DEVICE(1)));
    assert_int_equal(access_of(base + 1, ON_DEVICE(1)), READWRITE);
    write_pattern(base, SIZE, 1);

    char *local = mapped();
    assert_code(then_synchronize(aclrtMemcpyAsync(local, SIZE, base, SIZE, D2D, f.stream)), 507013);
    assert_ok(grant(base, PAGE, READWRITE, ON_DEVICE(0)));
    assert_refused(aclrtMemcpy(local, SIZE, base, SIZE, D2D), 507899, "aclrtMemcpyAsync");
    assert_ok(then_synchronize(aclrtMemcpyAsync(local, SIZE, base, SIZE, D2D, f.stream)));
    assert_true(has_pattern(local, SIZE, 1));

    assert_int_equal(access_of(base, ON_HOST), ACL_RT_MEM_ACCESS_FLAGS_NONE);
    assert_ok(grant(base, PAGE, READWRITE, ON_HOST));
    assert_true(has_pattern(memcpy(f.pageable, base, SIZE), SIZE, 1));
}

TEST(a_host_handle_is_pinned_memory_that_survives_a_reset)
{
    fixture_open();
    char *on_device = mapped();
    char *base = reserved(PAGE);
    assert_ok(aclrtMapMem(base, PAGE, 0, physical(ON_HOST, PAGE), 0));
    assert_int_equal(attributes_of(base).location.type, ACL_MEM_LOCATION_TYPE_HOST);
    write_pattern(f.device, SIZE, 1);
    assert_ok(then_synchronize(aclrtMemcpyAsync(base, SIZE, f.device, SIZE, D2H, f.stream)));

    assert_ok(aclrtResetDevice(0));
    assert_ok(aclrtSetDevice(0));
    assert_int_equal(free_device_memory(), 256 * MIB);
    assert_true(has_pattern(memcpy(f.pageable, base, SIZE), SIZE, 1));
    assert_ok(aclrtReleaseMemAddress(on_device));
}

TEST(a_chosen_address_is_honoured_or_refused)
{
    setenv("BELAY_CHIP", "Ascend910_9391", true);
    fixture_open();
    aclError first = aclrtReserveMemAddressNoUCMemory(&f.out, GIB, 0, CHOSEN, 0);
    if (first == 207001)
        skip(); /* a sanitizer keeps these addresses for itself */
    assert_ok(first);
    assert_ptr_equal(f.out, CHOSEN);
    assert_refused(aclrtReserveMemAddress(&f.out, PAGE, 0, CHOSEN + PAGE, 0), 207001, "in use");
    assert_ok(aclrtReleaseMemAddress(CHOSEN));
    assert_ok(aclrtReserveMemAddress(&f.out, PAGE, 0, CHOSEN + PAGE, 0));
    assert_ptr_equal(f.out, CHOSEN + PAGE);
}

TEST(a_selected_link_is_an_alias)
{
    setenv("BELAY_CHIP", "Ascend910_9391", true);
    fixture_open();
    char *source = mapped();
    char *alias = reserved(2 * PAGE);
    assert_code(aclrtMemMapSelectedLink(alias, 2 * PAGE, source, 1), 507899);
    assert_ok(map(source + PAGE, PAGE));
    assert_ok(aclrtMemMapSelectedLink(alias, 2 * PAGE, source, 1));
    write_pattern(source, 2 * PAGE, 1);
    assert_true(has_pattern(alias, 2 * PAGE, 1));
}
