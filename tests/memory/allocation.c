#include <pthread.h>

#include "memory/fixture.h"

static aclrtMallocConfig *config(aclrtMallocAttrType type, uint32_t value)
{
    static aclrtMallocAttribute attribute;
    static aclrtMallocConfig cfg = {&attribute, 1};
    attribute = (aclrtMallocAttribute){type, {.deviceId = value}};
    return &cfg;
}

static char *reserved(void)
{
    assert_ok(aclrtReserveMemAddress(&f.out, 2 * MIB, 0, NULL, 0));
    return f.out;
}

static char *after_reset(char *block)
{
    assert_ok(aclrtResetDeviceForce(0));
    return block;
}

static aclError usage_of(int device, size_t room)
{
    aclrtMemUsageInfo entry;
    return aclrtGetMemUsageInfo(device, &entry, room, &f.size);
}

// clang-format off
ROW(malloc_null,          PLAIN,      100000, "NULL",          aclrtMalloc(NULL, 1, HUGE_FIRST))
ROW(malloc_empty,         PLAIN,      100000, "size is 0",     aclrtMalloc(&f.out, 0, HUGE_FIRST))
ROW(malloc_wraps,         PLAIN,      100000, "too large",     aclrtMalloc(&f.out, SIZE_MAX - 63, HUGE_FIRST))
ROW(malloc_almost_wraps,  PLAIN,      207001, "out of memory", aclrtMalloc(&f.out, SIZE_MAX - 64, HUGE_FIRST))
ROW(malloc_no_context,    NO_CONTEXT, 107002, "context",       aclrtMalloc(&f.out, 1, HUGE_FIRST))
ROW(malloc_too_much,      PLAIN,      207001, "--memory",      aclrtMalloc(&f.out, GIB, HUGE_FIRST))
ROW(malloc_gigantic_310p, ON_310P,    207000, "1 GiB pages",   aclrtMalloc(&f.out, 1, ACL_MEM_MALLOC_HUGE1G_ONLY))
ROW(cached_empty,         PLAIN,      100000, "size is 0",     aclrtMallocCached(&f.out, 0, HUGE_FIRST))
ROW(align32_null,         PLAIN,      100000, "NULL",          aclrtMallocAlign32(NULL, 1, HUGE_FIRST))
ROW(align32_wraps,        PLAIN,      207001, "out of memory", aclrtMallocAlign32(&f.out, SIZE_MAX, HUGE_FIRST))
ROW(cfg_attrs_missing,    PLAIN,      100000, "attrs",         aclrtMallocWithCfg(&f.out, 1, HUGE_FIRST, &(aclrtMallocConfig){NULL, 1}))
ROW(cfg_empty,            PLAIN,      107000, "attrs",         aclrtMallocWithCfg(&f.out, 1, HUGE_FIRST, &(aclrtMallocConfig){NULL, 0}))
ROW(cfg_va_flag,          PLAIN,      107000, "not apply",     aclrtMallocWithCfg(&f.out, 1, HUGE_FIRST, config(ACL_RT_MEM_ATTR_VA_FLAG, 1)))
ROW(cfg_other_device,     PLAIN,      107000, "device 1",      aclrtMallocForTaskScheduler(&f.out, 1, HUGE_FIRST, config(ACL_RT_MEM_ATTR_DEVICE_ID, 1)))
ROW(cfg_own_device,       PLAIN,      0,      "",              aclrtMallocWithCfg(&f.out, 1, HUGE_FIRST, config(ACL_RT_MEM_ATTR_DEVICE_ID, 0)))
ROW(cfg_reserved,         PLAIN,      0,      "",              aclrtMallocWithCfg(&f.out, 1, HUGE_FIRST, config(ACL_RT_MEM_ATTR_RSV, 0)))

ROW(host_null,            PLAIN,      100000, "NULL",          aclrtMallocHost(NULL, 1))
ROW(host_empty,           PLAIN,      100000, "size is 0",     aclrtMallocHost(&f.out, 0))
ROW(host_no_context,      NO_CONTEXT, 107002, "context",       aclrtMallocHost(&f.out, 1))
ROW(host_too_much,        PLAIN,      207001, "cannot pin",    aclrtMallocHost(&f.out, SIZE_MAX))
ROW(host_cfg_attrs,       PLAIN,      107000, "attrs",         aclrtMallocHostWithCfg(&f.out, 1, &(aclrtMallocConfig){NULL, 1}))
ROW(host_cfg_device,      PLAIN,      107000, "not apply",     aclrtMallocHostWithCfg(&f.out, 1, config(ACL_RT_MEM_ATTR_DEVICE_ID, 0)))
ROW(host_cfg_va_950,      ON_950,     207000, "same address",  aclrtMallocHostWithCfg(&f.out, 1, config(ACL_RT_MEM_ATTR_VA_FLAG, 1)))

ROW(free_null,            PLAIN,      100000, "NULL",          aclrtFree(NULL))
ROW(free_no_context,      NO_CONTEXT, 0,      "",              aclrtFree(f.device))
ROW(free_other_device,    PLAIN,      0,      "",              aclrtFree(new_on_device(1, 1)))
ROW(free_managed,         PLAIN,      0,      "",              aclrtFree(new_managed(1)))
ROW(free_pinned,          PLAIN,      0,      "",              aclrtFree(f.pinned))
ROW(free_interior,        PLAIN,      107000, "not the start", aclrtFree(f.device + 64))
ROW(free_twice,           PLAIN,      107000, "freed already", aclrtFree(freed(f.device)))
ROW(free_large_twice,     PLAIN,      107000, "freed already", aclrtFree(freed(new_device(5 * MIB))))
ROW(free_pageable,        PLAIN,      107000, "not allocated", aclrtFree(f.pageable))
ROW(free_wild,            PLAIN,      107000, "not allocated", aclrtFree((void *)UINTPTR_MAX))
ROW(free_reserved,        PLAIN,      107000, "virtual",       aclrtFree(reserved()))
ROW(free_after_reset,     PLAIN,      107000, "reset",         aclrtFree(after_reset(f.device)))
ROW(free_sync_null,       PLAIN,      100000, "NULL",          aclrtFreeWithDevSync(NULL))
ROW(free_sync_no_context, NO_CONTEXT, 107002, "context",       aclrtFreeWithDevSync(f.device))
ROW(free_host_null,       PLAIN,      100000, "NULL",          aclrtFreeHost(NULL))
ROW(free_host_no_context, NO_CONTEXT, 0,      "",              aclrtFreeHost(f.pinned))
ROW(free_host_device,     PLAIN,      107000, "use aclrtFree", aclrtFreeHost(f.device))
ROW(free_host_managed,    PLAIN,      107000, "use aclrtFree", aclrtFreeHost(new_managed(1)))
ROW(free_host_interior,   PLAIN,      107000, "not the start", aclrtFreeHost(f.pinned + 64))
ROW(free_host_twice,      PLAIN,      107000, "freed already", aclrtFreeHost(freed(f.pinned)))
ROW(free_host_pageable,   PLAIN,      107000, "not allocated", aclrtFreeHost(f.pageable))
ROW(free_host_reserved,   PLAIN,      107000, "virtual",       aclrtFreeHost(reserved()))
ROW(free_host_past_reset, PLAIN,      0,      "",              aclrtFreeHost(after_reset(f.pinned)))
ROW(free_host_sync_alone, NO_CONTEXT, 107002, "context",       aclrtFreeHostWithDevSync(f.pinned))

ROW(attributes_null,      PLAIN,      100000, "NULL",          aclrtPointerGetAttributes(NULL, &(aclrtPtrAttributes){0}))
ROW(attributes_no_output, PLAIN,      100000, "NULL",          aclrtPointerGetAttributes(f.device, NULL))
ROW(attributes_freed,     PLAIN,      507899, "released",      aclrtPointerGetAttributes(freed(f.device), &(aclrtPtrAttributes){0}))
ROW(attributes_anywhere,  NO_CONTEXT, 0,      "",              aclrtPointerGetAttributes(f.device, &(aclrtPtrAttributes){0}))
ROW(range_no_output,      PLAIN,      107000, "both NULL",     aclrtMemGetAddressRange(f.device, NULL, NULL))
ROW(range_pageable,       PLAIN,      107000, "no live block", aclrtMemGetAddressRange(f.pageable, &f.out, NULL))
ROW(range_freed,          PLAIN,      107000, "no live block", aclrtMemGetAddressRange(freed(f.device), NULL, &f.size))
ROW(type_null,            PLAIN,      100000, "NULL",          aclrtCheckMemType(NULL, 1, ACL_RT_MEM_TYPE_DEV, &f.word, 0))
ROW(type_none,            PLAIN,      107000, "size is 0",     aclrtCheckMemType(&f.out, 0, ACL_RT_MEM_TYPE_DEV, &f.word, 0))
ROW(type_too_many,        PLAIN,      107000, "1024",          aclrtCheckMemType(&f.out, 1025, ACL_RT_MEM_TYPE_DEV, &f.word, 0))
ROW(type_reserve,         PLAIN,      107000, "reserve",       aclrtCheckMemType(&f.out, 1, ACL_RT_MEM_TYPE_DEV, &f.word, 1))
ROW(type_mask,            PLAIN,      107000, "memType",       aclrtCheckMemType(&f.out, 1, 1, &f.word, 0))
ROW(info_null,            PLAIN,      100000, "NULL",          aclrtGetMemInfo(ACL_HBM_MEM, NULL, &f.total))
ROW(info_no_context,      NO_CONTEXT, 107002, "context",       aclrtGetMemInfo(ACL_HBM_MEM, &f.size, &f.total))
ROW(info_attribute,       PLAIN,      107016, "attr 18",       aclrtGetMemInfo((aclrtMemAttr)18, &f.size, &f.total))
ROW(info_gigantic_310p,   ON_310P,    207000, "1 GiB pages",   aclrtGetMemInfo(ACL_MEM_HUGE1G, &f.size, &f.total))
ROW(usage_no_room,        PLAIN,      107000, "inputNum",      usage_of(0, 0))
ROW(usage_bad_device,     PLAIN,      107001, "99",            usage_of(99, 1))
ROW(usage_950,            ON_950,     207000, "usage",         usage_of(0, 1))
// clang-format on

static aclError malloc_configured(void **out, size_t size, aclrtMemMallocPolicy policy)
{
    return aclrtMallocWithCfg(out, size, policy, NULL);
}

static aclError malloc_for_scheduler(void **out, size_t size, aclrtMemMallocPolicy policy)
{
    return aclrtMallocForTaskScheduler(out, size, policy, NULL);
}

static const struct {
    aclError (*allocate)(void **, size_t, aclrtMemMallocPolicy);
    unsigned policy;
    size_t size, usable, page_size;
    const char *chip;
} shapes[] = {
    {aclrtMalloc, HUGE_FIRST, 1, 64, 4 * KIB, NULL},
    {aclrtMallocCached, HUGE_FIRST, 100, 160, 4 * KIB, NULL},
    {aclrtMalloc, HUGE_FIRST, 100, 128, 4 * KIB, "Ascend950PR_9599"},
    {aclrtMalloc, ACL_MEM_MALLOC_HUGE1G_ONLY, 100, 128, 2 * MIB, NULL},
    {aclrtMallocAlign32, HUGE_FIRST, 100, 128, 4 * KIB, NULL},
    {malloc_configured, ACL_MEM_MALLOC_HUGE_ONLY | ACL_MEM_TYPE_HIGH_BAND_WIDTH, 33, 64, 2 * MIB,
     NULL},
    {malloc_for_scheduler, HUGE_FIRST, 32, 32, 4 * KIB, NULL},
    {aclrtMallocAlign32, HUGE_FIRST, MIB, MIB, 4 * KIB, NULL},
    {aclrtMalloc, HUGE_FIRST, MIB, MIB + 32, 2 * MIB, NULL},
    {aclrtMalloc, ACL_MEM_MALLOC_NORMAL_ONLY, 3 * MIB, 3 * MIB + 32, 4 * KIB, NULL},
    {aclrtMalloc, ACL_MEM_MALLOC_NORMAL_ONLY | ACL_MEM_TYPE_LOW_BAND_WIDTH, 2 * MIB, 2 * MIB + 32,
     2 * MIB, NULL},
    {aclrtMalloc, 77, 1, 64, 4 * KIB, NULL},
};

TEST_ROWS(padding_is_usable_and_no_more, shapes)
{
    errs_on_purpose("out-of-bounds");
    if (row->chip)
        setenv("BELAY_CHIP", row->chip, true);
    fixture_open();
    void *block;
    assert_ok(row->allocate(&block, row->size, (aclrtMemMallocPolicy)row->policy));
    assert_int_equal(attributes_of(block).pageSize, row->page_size);
    assert_ok(aclrtMemGetAddressRange((char *)block + row->usable - 1, &f.out, &f.size));
    assert_ptr_equal(f.out, block);
    assert_int_equal(f.size, row->usable);
    write_pattern(block, row->usable, 1);
    assert_refused(aclrtMemset(block, SIZE_MAX, 0, row->usable + 1), 507899, "past its end");
    assert_true(has_pattern(block, row->usable, 1));
}

TEST(every_address_tells_its_kind)
{
    fixture_open();
    aclrtPtrAttributes device = attributes_of(new_on_device(3, 100) + 99);
    assert_int_equal(device.location.type, ACL_MEM_LOCATION_TYPE_DEVICE);
    assert_int_equal(device.location.id, 3);
    assert_int_equal(attributes_of(f.pinned + 1).location.type, ACL_MEM_LOCATION_TYPE_HOST);
    assert_int_equal(attributes_of(&device).location.type, ACL_MEM_LOCATION_TYPE_UNREGISTERED);
    aclrtPtrAttributes managed = attributes_of(new_managed(1) + MIB);
    assert_int_equal(managed.location.type, ACL_MEM_LOCATION_TYPE_MANAGED);
    assert_int_equal(managed.pageSize, 2 * MIB);

    void *addresses[] = {f.device + 5, reserved(), f.pinned};
    const uint32_t both = ACL_RT_MEM_TYPE_DEV | ACL_RT_MEM_TYPE_RSVD;
    const uint32_t asked[][3] = {{1, ACL_RT_MEM_TYPE_DEV, 1},
                                 {1, ACL_RT_MEM_TYPE_DVPP, 0},
                                 {2, ACL_RT_MEM_TYPE_DEV, 0},
                                 {2, both, 1},
                                 {3, both, 0}};
    for (size_t i = 0; i < sizeof asked / sizeof asked[0]; i++) {
        assert_ok(aclrtCheckMemType(addresses, asked[i][0], asked[i][1], &f.word, 0));
        assert_int_equal(f.word, asked[i][2]);
    }
}

TEST(new_memory_is_zero_and_reused_memory_keeps_its_bytes)
{
    stay_unchecked();
    fixture_open();
    for (size_t size = 100; size < 8 * MIB; size *= 40) {
        char *block = new_device(size);
        assert_true(is_filled(block, size, 0));
        write_pattern(block, size, 1);
        freed(block);
        assert_ptr_equal(new_device(size), block);
        assert_true(has_pattern(block, size, 1));
    }
}

struct churn {
    pthread_t thread;
    unsigned seed;
};

static size_t random_size(unsigned *seed)
{
    return 16 + (size_t)rand_r(seed) % ((size_t)32 << rand_r(seed) % 18);
}

/* Each block carries its own tag at both ends, so two that overlap are noticed. */
static void *churn(void *argument)
{
    unsigned seed = ((struct churn *)argument)->seed;
    assert_ok(aclrtSetCurrentContext(f.context));
    struct {
        char *base;
        size_t size;
        int tag;
    } blocks[64] = {0};
    for (int step = 0; step < 1500 + 64; step++) {
        __typeof__(blocks[0]) *block = &blocks[step < 1500 ? rand_r(&seed) % 64 : step - 1500];
        if (block->base) {
            assert_true(has_pattern(block->base, 8, block->tag));
            assert_true(has_pattern(block->base + block->size - 8, 8, block->tag));
            freed(block->base);
        }
        if (step >= 1500)
            continue;
        bool pinned = rand_r(&seed) % 4 == 0;
        block->size = random_size(&seed);
        block->base = pinned ? new_pinned(block->size) : new_device(block->size);
        block->tag = rand_r(&seed) % 256;
        assert_int_equal((uintptr_t)block->base % (pinned || block->size >= 4096 ? 4096 : 512), 0);
        void *base;
        assert_ok(aclrtMemGetAddressRange(block->base + block->size - 1, &base, NULL));
        assert_ptr_equal(base, block->base);
        write_pattern(block->base, 8, block->tag);
        write_pattern(block->base + block->size - 8, 8, block->tag);
    }
    return NULL;
}

TEST(blocks_of_several_threads_are_aligned_disjoint_and_all_refunded)
{
    setenv("BELAY_MEMORY", "2G", true);
    fixture_open();
    size_t before = free_device_memory();
    struct churn churns[3];
    for (unsigned i = 0; i < 3; i++) {
        churns[i].seed = i + 1;
        assert_int_equal(pthread_create(&churns[i].thread, NULL, churn, &churns[i]), 0);
    }
    for (unsigned i = 0; i < 3; i++)
        pthread_join(churns[i].thread, NULL);
    assert_int_equal(free_device_memory(), before);
}

TEST(a_small_block_just_freed_counts_as_free_and_dead)
{
    errs_on_purpose("use-after-free");
    fixture_open();
    size_t before = free_device_memory();
    char *first = freed(new_device(SIZE));
    assert_refused(aclrtMemset(first, SIZE, 0, SIZE), 507899, "been freed");
    assert_int_equal(free_device_memory(), before);

    freed(new_device(SIZE));
    assert_int_equal(attributes_of(new_pinned(SIZE)).location.type, ACL_MEM_LOCATION_TYPE_HOST);
    freed(new_device(SIZE));
    new_device(SIZE);
    assert_in_range(before - free_device_memory(), SIZE, 2 * SIZE);
}

TEST(accounting_follows_allocation)
{
    fixture_open();
    size_t before = free_device_memory();
    assert_int_equal(f.total, 256 * MIB);
    assert_ok(
        aclrtMallocWithCfg(&f.out, 10 * MIB, HUGE_FIRST, config(ACL_RT_MEM_ATTR_MODULE_ID, 3)));
    assert_int_equal(free_device_memory(), before - 10 * MIB);

    size_t huge[2];
    size_t normal[2];
    assert_ok(aclrtGetMemInfo(ACL_MEM_HUGE, &huge[0], &huge[1]));
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM_NORMAL, &normal[0], &normal[1]));
    assert_int_equal(huge[1] - huge[0], 10 * MIB);
    assert_int_equal(huge[1] + normal[1], 256 * MIB);
    assert_ok(aclrtGetMemInfo(ACL_DDR_MEM, &normal[0], &normal[1]));
    assert_int_equal(normal[0] | normal[1], 0);

    aclrtMemUsageInfo entries[4];
    assert_ok(aclrtGetMemUsageInfo(0, entries, 1, &f.size));
    assert_int_equal(f.size, 1);
    assert_int_equal(entries[0].curMemSize, 10 * MIB);
    freed(f.out);
    assert_ok(aclrtGetMemUsageInfo(0, entries, 4, &f.size));
    assert_string_equal(entries[0].name, "APP");
    assert_int_equal(entries[f.size - 1].curMemSize, 0);
    assert_int_equal(entries[f.size - 1].memPeakSize, 10 * MIB);
}

TEST(reset_releases_only_its_own_device)
{
    fixture_open();
    char *other = new_on_device(1, SIZE);
    write_pattern(other, SIZE, 1);
    write_pattern(f.pinned, SIZE, 2);
    assert_ok(aclrtHostRegisterV2(f.pageable, SIZE, ACL_HOST_REG_MAPPED));
    new_device(100 * MIB);

    assert_ok(aclrtResetDevice(0));
    assert_ok(aclrtSetDevice(0));
    assert_int_equal(free_device_memory(), 256 * MIB);
    assert_true(has_pattern(other, SIZE, 1));
    assert_true(has_pattern(f.pinned, SIZE, 2));
    assert_code(aclrtHostUnregister(f.pageable), 507911);
}

TEST(destroying_a_context_frees_no_memory)
{
    fixture_open();
    aclrtContext context;
    assert_ok(aclrtCreateContext(&context, 0));
    char *block = new_device(SIZE);
    write_pattern(block, SIZE, 1);
    assert_ok(aclrtDestroyContext(context));
    assert_ok(aclrtSetCurrentContext(f.context));
    assert_true(has_pattern(block, SIZE, 1));
}

TEST(free_with_sync_waits_and_frees_nothing_after_a_failure)
{
    fixture_open();
    assert_ok(aclrtMemcpyAsync(f.device, SIZE, f.pageable, SIZE, D2D, f.stream));
    assert_code(aclrtFreeWithDevSync(f.device), 507013);

    write_pattern(f.device, SIZE, 1);
    assert_ok(aclrtMemcpyAsync(f.pinned, SIZE, f.device, SIZE, D2H, f.stream));
    assert_ok(aclrtFreeWithDevSync(f.device));
    assert_true(has_pattern(f.pinned, SIZE, 1));
    assert_ok(aclrtFreeHostWithDevSync(f.pinned));
    assert_code(aclrtFreeHost(f.pinned), 107000);
}

TEST(freed_bytes_stay_for_earlier_work)
{
    stay_unchecked();
    fixture_open();
    write_pattern(f.device, SIZE, 1);
    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtMemcpyAsync(f.pinned, SIZE, f.device, SIZE, D2H, f.stream));
    freed(f.device);
    assert_refused(aclrtMemcpy(f.pageable, SIZE, f.device, SIZE, D2H), 507899, "has been freed");
    write_pattern(new_device(SIZE), SIZE, 2);

    release_stream(hold);
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_true(has_pattern(f.pinned, SIZE, 1));
    assert_ptr_equal(new_device(SIZE), f.device);
}
