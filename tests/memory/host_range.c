#include "memory/fixture.h"

#define MAPPED ACL_HOST_REG_MAPPED
#define PINNED ACL_HOST_REG_PINNED

static aclrtHostMemMapCapability capability;

static char *registered(char *address, uint32_t flag)
{
    assert_ok(aclrtHostRegisterV2(address, SIZE / 2, flag));
    return address;
}

static char *unregistered(char *address)
{
    assert_ok(aclrtHostUnregister(address));
    return address;
}

// clang-format off
ROW(register_null,       PLAIN,      100000, "NULL",          aclrtHostRegister(NULL, 1, 0, &f.out))
ROW(register_empty,      PLAIN,      100000, "size is 0",     aclrtHostRegister(f.pageable, 0, 0, &f.out))
ROW(register_type,       PLAIN,      207000, "type",          aclrtHostRegister(f.pageable, 1, (aclrtHostRegisterType)1, &f.out))
ROW(register_misaligned, PLAIN,      507899, "4 KiB",         aclrtHostRegister(f.pageable + 64, 1, 0, &f.out))
ROW(register_device,     PLAIN,      507899, "not host",      aclrtHostRegister(f.device, 1, 0, &f.out))
ROW(register_wild,       PLAIN,      507899, "not memory",    aclrtHostRegister(unmapped_page(), 1, 0, &f.out))
ROW(register_wraps,      PLAIN,      507899, "not memory",    aclrtHostRegister(f.pageable, SIZE_MAX, 0, &f.out))
ROW(register_past_block, PLAIN,      507899, "past its end",  aclrtHostRegister(f.pinned, 2 * SIZE, 0, &f.out))
ROW(register_no_context, NO_CONTEXT, 107002, "context",       aclrtHostRegister(f.pageable, 1, 0, &f.out))
ROW(register_310p,       ON_310P,    207000, "registering",   aclrtHostRegisterV2(f.pageable, 1, PINNED))
ROW(register_v2_empty,   PLAIN,      100000, "size is 0",     aclrtHostRegisterV2(f.pageable, 0, PINNED))
ROW(register_no_flag,    PLAIN,      107000, "flag",          aclrtHostRegisterV2(f.pageable, 1, 0))
ROW(register_odd_flag,   PLAIN,      107000, "flag",          aclrtHostRegisterV2(f.pageable, 1, MAPPED | 1))
ROW(register_inside,     PLAIN,      507910, "overlaps",      aclrtHostRegisterV2(registered(f.pageable, MAPPED) + 9, 1, PINNED))
ROW(register_around,     PLAIN,      507910, "overlaps",      aclrtHostRegisterV2(registered(f.pageable + 9, PINNED) - 9, SIZE, PINNED))
ROW(register_beside,     PLAIN,      0,      "",              aclrtHostRegisterV2(registered(f.pageable + 9, PINNED) - 9, 9, PINNED))
ROW(register_pinned,     PLAIN,      507910, "pinned already", aclrtHostRegisterV2(f.pinned, 1, PINNED))
ROW(alias_flag,          PLAIN,      100000, "flag",          aclrtHostGetDevicePointer(registered(f.pageable, MAPPED), &f.out, 1))
ROW(alias_unregistered,  PLAIN,      107000, "MAPPED",        aclrtHostGetDevicePointer(f.pinned, &f.out, 0))
ROW(alias_pinned_only,   PLAIN,      107000, "MAPPED",        aclrtHostGetDevicePointer(registered(f.pageable, PINNED), &f.out, 0))
ROW(unregister_never,    PLAIN,      507911, "not the start", aclrtHostUnregister(f.pageable))
ROW(unregister_interior, PLAIN,      507911, "not the start", aclrtHostUnregister(registered(f.pageable, PINNED) + 1))
ROW(unregister_twice,    PLAIN,      507911, "not the start", aclrtHostUnregister(unregistered(registered(f.pinned, MAPPED))))
ROW(unregister_freed,    PLAIN,      507911, "not the start", aclrtHostUnregister(freed(registered(f.pinned, MAPPED))))
ROW(capability_device,   PLAIN,      107001, "99",            aclrtHostMemMapCapabilities(99, ACL_RT_HAC_TYPE_AIV, &capability))
ROW(capability_type,     PLAIN,      107000, "hacType",       aclrtHostMemMapCapabilities(0, (aclrtHacType)99, &capability))
// clang-format on

static const char *const checker_settings[] = {"0", "1"};

TEST_ROWS(a_registered_range_is_pinned_until_it_is_unregistered, checker_settings)
{
    setenv("BELAY_CHECK", *row, true);
    fixture_open();
    write_pattern(f.device, SIZE, 1);
    write_pattern(f.pageable, SIZE, 2);
    assert_ok(aclrtHostRegisterV2(f.pageable, SIZE, PINNED));
    assert_true(has_pattern(f.pageable, SIZE, 2));
    assert_int_equal(attributes_of(f.pageable + 1).location.type, ACL_MEM_LOCATION_TYPE_HOST);
    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtMemcpyAsync(f.pageable, SIZE, f.device, SIZE, D2H, f.stream));
    release_stream(hold);
    assert_ok(aclrtSynchronizeStream(f.stream));

    unregistered(f.pageable);
    assert_int_equal(attributes_of(f.pageable).location.type, ACL_MEM_LOCATION_TYPE_UNREGISTERED);
    assert_true(has_pattern(f.pageable, SIZE, 1));
    assert_code(aclrtMemcpyAsync(f.pageable, SIZE, f.device, SIZE, H2D, f.stream), 107000);
}

TEST(many_small_ranges_are_told_apart)
{
    fixture_open();
    enum {
        COUNT = 101
    };
    for (int i = 0; i < COUNT; i++)
        assert_ok(aclrtHostRegisterV2(f.pageable + i * 37 % COUNT * 10, 7, PINNED));
    for (int i = 0; i < COUNT; i += 2)
        unregistered(f.pageable + i * 10);
    for (int at = 0; at < COUNT * 10; at++) {
        bool pinned = attributes_of(f.pageable + at).location.type == ACL_MEM_LOCATION_TYPE_HOST;
        assert_int_equal(pinned, at / 10 % 2 && at % 10 < 7);
    }
}

TEST(queued_copy_survives_unregistering)
{
    fixture_open();
    write_pattern(registered(f.pageable, PINNED), 100, 1);
    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtMemcpyAsync(f.device, SIZE, f.pageable, 100, H2D, f.stream));
    unregistered(f.pageable);
    release_stream(hold);
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_true(has_pattern(f.device, 100, 1));
}

TEST(an_alias_shows_the_same_bytes)
{
    fixture_open();
    void *alias;
    assert_ok(aclrtHostRegister(f.pinned, 100, ACL_HOST_REGISTER_MAPPED, &alias));
    assert_ptr_not_equal(alias, f.pinned);
    assert_ok(aclrtHostGetDevicePointer(f.pinned + 99, &f.out, 0));
    assert_ptr_equal(f.out, (char *)alias + 99);
    write_pattern(f.pinned, 100, 1);
    assert_true(has_pattern(alias, 100, 1));

    void *same;
    aclrtMallocAttribute attribute = {ACL_RT_MEM_ATTR_VA_FLAG, {.vaFlag = 1}};
    assert_ok(aclrtMallocHostWithCfg(&same, SIZE, &(aclrtMallocConfig){&attribute, 1}));
    assert_ok(aclrtHostGetDevicePointer(registered(same, MAPPED), &alias, 0));
    assert_ptr_equal(alias, same);
    assert_ok(aclrtHostMemMapCapabilities(0, ACL_RT_HAC_TYPE_AIV, &capability));
    assert_int_equal(capability, ACL_RT_HOST_MEM_MAP_SUPPORTED);
}
