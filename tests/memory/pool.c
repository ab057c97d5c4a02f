#include "memory/fixture.h"

#define USED ACL_RT_MEM_POOL_ATTR_USED_MEM_CURRENT
#define USED_HIGH ACL_RT_MEM_POOL_ATTR_USED_MEM_HIGH
#define RESERVED ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_CURRENT
#define RESERVED_HIGH ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_HIGH

static aclrtMemPoolProps props = {.location.type = ACL_MEM_LOCATION_TYPE_DEVICE,
                                  .maxSize = 7 * MIB};
static aclrtMemPool pool;

static aclError create(void)
{
    return aclrtMemPoolCreate(&pool, &props);
}

static aclrtMemPool new_pool(void)
{
    assert_ok(create());
    return pool;
}

static aclrtMemPool dead_pool(void)
{
    assert_ok(aclrtMemPoolDestroy(new_pool()));
    return pool;
}

static char *take(aclrtMemPool from, size_t size)
{
    void *block;
    assert_ok(aclrtMemPoolMallocAsync(&block, size, from, f.stream));
    return block;
}

static char *given_back(char *block)
{
    assert_ok(aclrtMemPoolFreeAsync(block, f.stream));
    return block;
}

static uint64_t counter(aclrtMemPoolAttr attribute)
{
    uint64_t value;
    assert_ok(aclrtMemPoolGetAttr(pool, attribute, &value));
    return value;
}

// clang-format off
ROW(pool_type,          PLAIN,  100000, "PINNED",      (props.allocType = (aclrtMemAllocationType)1, create()))
ROW(pool_location,      PLAIN,  100000, "DEVICE",      (props.location.type = ACL_MEM_LOCATION_TYPE_HOST, create()))
ROW(pool_reserved,      PLAIN,  100000, "reserved",    (props.reserved[31] = 1, create()))
ROW(pool_too_large,     PLAIN,  107000, "maxSize",     (props.maxSize = GIB, create()))
ROW(pool_a3,            ON_A3,  207000, "pools",       create())
ROW(pool_take_nothing,  PLAIN,  0,      "",            aclrtMemPoolMallocAsync((void **)unmapped_page(), 0, new_pool(), f.stream))
ROW(pool_take_default,  PLAIN,  100000, "stream",      aclrtMemPoolMallocAsync(&f.out, 1, new_pool(), NULL))
ROW(pool_take_foreign,  PLAIN,  107003, "context",     aclrtMemPoolMallocAsync(&f.out, 1, new_pool(), foreign_stream()))
ROW(pool_exhausted,     PLAIN,  507000, "no room",     aclrtMemPoolMallocAsync(&f.out, 8 * MIB + 1, new_pool(), f.stream))
ROW(pool_take_dead,     PLAIN,  507000, "destroyed",   aclrtMemPoolMallocAsync(&f.out, 1, dead_pool(), f.stream))
ROW(pool_free_default,  PLAIN,  507000, "stream",      aclrtMemPoolFreeAsync(f.device, NULL))
ROW(pool_free_foreign,  PLAIN,  107003, "context",     aclrtMemPoolFreeAsync(f.device, foreign_stream()))
ROW(pool_free_interior, PLAIN,  107000, "not the start", aclrtMemPoolFreeAsync(take(new_pool(), 1) + 1, f.stream))
ROW(pool_free_twice,    PLAIN,  107000, "already",     (hold_stream(f.stream), aclrtMemPoolFreeAsync(given_back(take(new_pool(), 1)), f.stream)))
ROW(pool_free_again,    PLAIN,  107000, "already",     (hold_stream(f.stream), aclrtFree(given_back(take(new_pool(), 1)))))
ROW(pool_free_host,     PLAIN,  107000, "aclrtFree",   aclrtFreeHost(take(new_pool(), 1)))
ROW(pool_trim_dead,     PLAIN,  507000, "destroyed",   aclrtMemPoolTrimTo(dead_pool(), 0))
ROW(pool_trim_above,    PLAIN,  507000, "cannot keep", aclrtMemPoolTrimTo(new_pool(), 8 * MIB + 1))
ROW(pool_get_null,      PLAIN,  107000, "NULL",        aclrtMemPoolGetAttr(new_pool(), USED, NULL))
ROW(pool_get_dead,      PLAIN,  107000, "destroyed",   aclrtMemPoolGetAttr(dead_pool(), USED, &f.size))
ROW(pool_get_unknown,   PLAIN,  107000, "attr 9",      aclrtMemPoolGetAttr(new_pool(), (aclrtMemPoolAttr)9, &f.size))
ROW(pool_set_current,   PLAIN,  107000, "CURRENT",     aclrtMemPoolSetAttr(new_pool(), RESERVED, &f.size))
ROW(pool_set_high,      PLAIN,  107000, "HIGH",        aclrtMemPoolSetAttr(new_pool(), USED_HIGH, &(uint64_t){1}))
ROW(pool_destroy_twice, PLAIN,  507000, "destroyed",   aclrtMemPoolDestroy(dead_pool()))
ROW(pool_after_reset,   PLAIN,  507000, "destroyed",   (take(new_pool(), 1), aclrtResetDevice(0), aclrtMemPoolDestroy(pool)))
// clang-format on

TEST(freed_ranges_are_handed_out_again_after_a_trim)
{
    fixture_open();
    char *kept = take(new_pool(), 1);
    write_pattern(kept, 2 * MIB, 1);
    given_back(take(pool, 5 * MIB));
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_int_equal(counter(USED), 2 * MIB);
    assert_int_equal(counter(RESERVED), 8 * MIB);
    assert_refused(aclrtMemPoolMallocAsync(&f.out, 1, pool, f.stream), 507000, "TrimTo");

    assert_ok(aclrtMemPoolTrimTo(pool, 0));
    assert_int_equal(counter(RESERVED), 2 * MIB);
    assert_int_equal(counter(RESERVED_HIGH), 8 * MIB);
    assert_ok(aclrtMemPoolSetAttr(pool, USED_HIGH, &(uint64_t){0}));
    assert_int_equal(counter(USED_HIGH), 0);
    freed(take(pool, 1));
    assert_int_equal(counter(USED), 2 * MIB);
    assert_int_equal(counter(USED_HIGH), 4 * MIB);

    assert_ok(aclrtMemPoolDestroy(pool));
    assert_true(has_pattern(kept, 2 * MIB, 1));
    freed(kept);
}

TEST(a_block_lives_until_its_stream_frees_it)
{
    errs_on_purpose("use-after-free");
    fixture_open();
    aclrtEvent hold = hold_stream(f.stream);
    char *blocks[] = {given_back(take(new_pool(), SIZE)), given_back(f.device)};
    for (int i = 0; i < 2; i++)
        assert_ok(aclrtMemset(blocks[i], SIZE, 1, SIZE));
    release_stream(hold);
    assert_ok(aclrtSynchronizeStream(f.stream));
    for (int i = 0; i < 2; i++)
        assert_refused(aclrtMemset(blocks[i], SIZE, 1, SIZE), 507899, "been freed");
}

TEST(switches_are_narrow_and_the_threshold_is_wide)
{
    fixture_open();
    uint32_t words[2] = {9, 9};
    const aclrtMemPoolAttr opportunistic = ACL_RT_MEM_POOL_REUSE_ALLOW_OPPORTUNISTIC;
    assert_ok(aclrtMemPoolGetAttr(new_pool(), opportunistic, words));
    assert_true(words[0] == 0 && words[1] == 9);
    assert_ok(aclrtMemPoolSetAttr(pool, opportunistic, &(uint32_t){1}));
    assert_ok(aclrtMemPoolGetAttr(pool, opportunistic, words));
    assert_int_equal(words[0], 1);
    assert_ok(
        aclrtMemPoolSetAttr(pool, ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD, &(uint64_t){UINT64_MAX}));
    assert_int_equal(counter(ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD), UINT64_MAX);
}
