#include <unistd.h>

#include "memory/fixture.h"

#define PAGE (2 * MIB)
#define GLOBAL ACL_RT_MEM_ATTACH_GLOBAL
#define AT_DEVICE(id) ((aclrtMemManagedLocation){ACL_MEM_LOCATIONTYPE_DEVICE, id})
#define AT_HOST ((aclrtMemManagedLocation){ACL_MEM_LOCATIONTYPE_HOST, 7})
#define ATTRIBUTE(name) ACL_MEM_RANGE_ATTRIBUTE_##name
#define PREFER ACL_MEM_ADVISE_SET_PREFERRED_LOCATION

static aclError prefetch_batch(size_t count, size_t place_count, size_t first_index)
{
    const void *addresses[] = {f.device, f.device};
    aclrtMemManagedLocation places[] = {AT_HOST, AT_HOST};
    return aclrtMemManagedPrefetchBatchAsync(addresses, (size_t[]){1, 1}, count, places,
                                             (size_t[]){first_index, 1}, place_count, 0, f.stream);
}

// clang-format off
ROW(managed_flag,       PLAIN,      100000, "flag",      aclrtMemAllocManaged(&f.out, 1, 0))
ROW(managed_empty,      PLAIN,      107000, "size is 0", aclrtMemAllocManaged(&f.out, 0, GLOBAL))
ROW(managed_950,        ON_950,     207000, "managed",   aclrtMemAllocManaged(&f.out, 1, GLOBAL))
ROW(managed_no_context, NO_CONTEXT, 107002, "context",   aclrtMemAllocManaged(&f.out, 1, GLOBAL))
ROW(advise_empty,       PLAIN,      100000, "size is 0", aclrtMemManagedAdvise(new_managed(1), 0, PREFER, AT_HOST))
ROW(advise_unknown,     PLAIN,      107000, "advise 6",  aclrtMemManagedAdvise(new_managed(1), 1, (aclrtMemManagedAdviseType)6, AT_HOST))
ROW(advise_device,      PLAIN,      107000, "device 64", aclrtMemManagedAdvise(new_managed(1), 1, PREFER, AT_DEVICE(64)))
ROW(advise_not_managed, PLAIN,      107000, "Managed",   aclrtMemManagedAdvise(f.device, 1, PREFER, AT_HOST))
ROW(advise_too_long,    PLAIN,      107000, "one block", aclrtMemManagedAdvise(new_managed(1), PAGE + 1, PREFER, AT_HOST))
ROW(get_empty,          PLAIN,      100000, "size is 0", aclrtMemManagedGetAttr(ATTRIBUTE(READ_MOSTLY), new_managed(1), 0, &f.word, 4))
ROW(get_unknown,        PLAIN,      107000, "attribute", aclrtMemManagedGetAttr((aclrtMemManagedRangeAttribute)0, new_managed(1), 1, &f.word, 4))
ROW(get_not_managed,    PLAIN,      107000, "pinned",    aclrtMemManagedGetAttr(ATTRIBUTE(READ_MOSTLY), f.pinned, 1, &f.word, 4))
ROW(get_data_size,      PLAIN,      107000, "dataSize",  aclrtMemManagedGetAttr(ATTRIBUTE(READ_MOSTLY), new_managed(1), 1, &f.size, 8))
ROW(get_list_size,      PLAIN,      107000, "multiple",  aclrtMemManagedGetAttr(ATTRIBUTE(ACCESSED_BY), new_managed(1), 1, &f.size, 6))
ROW(prefetch_anything,  PLAIN,      0,      "",          then_synchronize(prefetch_batch(2, 2, 0)))
ROW(prefetch_empty,     PLAIN,      100000, "size is 0", aclrtMemManagedPrefetchAsync(f.device, 0, AT_HOST, 0, f.stream))
ROW(prefetch_flags,     PLAIN,      100000, "flags",     aclrtMemManagedPrefetchAsync(f.device, 1, AT_HOST, 1, f.stream))
ROW(prefetch_device,    PLAIN,      107000, "device -1", aclrtMemManagedPrefetchAsync(f.device, 1, AT_DEVICE(-1), 0, f.stream))
ROW(prefetch_foreign,   PLAIN,      107003, "context",   aclrtMemManagedPrefetchAsync(f.device, 1, AT_HOST, 0, foreign_stream()))
ROW(prefetch_no_ranges, PLAIN,      100000, "0 ranges",  prefetch_batch(0, 1, 0))
ROW(prefetch_places,    PLAIN,      100000, "2 locat",   prefetch_batch(1, 2, 0))
ROW(prefetch_indexes,   PLAIN,      107000, "index 0",   prefetch_batch(2, 1, 1))
// clang-format on

static int32_t get(aclrtMemManagedRangeAttribute attribute, const char *address, size_t size)
{
    int32_t value;
    assert_ok(aclrtMemManagedGetAttr(attribute, address, size, &value, sizeof value));
    return value;
}

TEST(managed_memory_serves_system_calls_and_the_device)
{
    fixture_open();
    char *block = new_managed(1);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_ok(then_synchronize(aclrtMemsetAsync(block, PAGE, 5, 100, f.stream)));
    assert_int_equal(write(ends[1], block, 100), 100);
    assert_int_equal(read(ends[0], block + PAGE - 100, 100), 100);
    assert_true(is_filled(block + PAGE - 100, 100, 5));
}

TEST(advice_is_kept_page_by_page)
{
    fixture_open();
    char *block = new_managed(2 * PAGE);
    assert_int_equal(get(ATTRIBUTE(PREFERRED_LOCATION), block, 1), -2);
    assert_ok(aclrtMemManagedAdvise(block, 1, ACL_MEM_ADVISE_SET_READ_MOSTLY, AT_HOST));
    assert_ok(aclrtMemManagedAdvise(block, 1, PREFER, AT_DEVICE(3)));
    assert_ok(aclrtMemManagedAdvise(block + PAGE, 1, PREFER, AT_HOST));
    assert_int_equal(get(ATTRIBUTE(READ_MOSTLY), block, PAGE), 1);
    assert_int_equal(get(ATTRIBUTE(READ_MOSTLY), block, PAGE + 1), 0);
    assert_int_equal(get(ATTRIBUTE(PREFERRED_LOCATION_ID), block, PAGE), 3);
    assert_int_equal(get(ATTRIBUTE(PREFERRED_LOCATION), block + PAGE, 1), -1);
    assert_int_equal(get(ATTRIBUTE(PREFERRED_LOCATION_TYPE), block, 2 * PAGE),
                     ACL_MEM_LOCATIONTYPE_INVALID);

    const aclrtMemManagedLocation users[] = {AT_DEVICE(5), AT_HOST, AT_DEVICE(2)};
    for (int i = 0; i < 3; i++)
        assert_ok(aclrtMemManagedAdvise(block, 2 * PAGE, ACL_MEM_ADVISE_SET_ACCESSED_BY, users[i]));
    assert_ok(aclrtMemManagedAdvise(block, 1, ACL_MEM_ADVISE_UNSET_ACCESSED_BY, users[2]));
    assert_ok(aclrtMemManagedAdvise(block, 1, ACL_MEM_ADVISE_UNSET_READ_MOSTLY, AT_HOST));
    assert_ok(aclrtMemManagedAdvise(block, 1, ACL_MEM_ADVISE_UNSET_PREFERRED_LOCATION, AT_HOST));
    int32_t values[5];
    aclrtMemManagedRangeAttribute asked[] = {ATTRIBUTE(ACCESSED_BY), ATTRIBUTE(READ_MOSTLY),
                                             ATTRIBUTE(PREFERRED_LOCATION)};
    assert_ok(aclrtMemManagedGetAttrs(
        asked, 3, block, 1, (void *[]){values, values + 3, values + 4}, (size_t[]){12, 4, 4}));
    assert_memory_equal(values, ((int32_t[]){-1, 5, -2, 0, -2}), sizeof values);

    freed(block);
    assert_int_equal(get(ATTRIBUTE(ACCESSED_BY), new_managed(2 * PAGE), 1), -2);
}

TEST(the_last_prefetch_is_remembered)
{
    fixture_open();
    char *block = new_managed(3 * PAGE);
    const void *pages[] = {block, block + PAGE, block + 2 * PAGE};
    aclrtMemManagedLocation places[] = {AT_DEVICE(1), AT_HOST};
    assert_ok(aclrtMemManagedPrefetchBatchAsync(pages, (size_t[]){1, 1, 1}, 3, places,
                                                (size_t[]){0, 2}, 2, 0, f.stream));
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_int_equal(get(ATTRIBUTE(LAST_PREFETCH_LOCATION), block, 2 * PAGE), 1);
    assert_int_equal(get(ATTRIBUTE(LAST_PREFETCH_LOCATION_TYPE), block + 2 * PAGE, 1),
                     ACL_MEM_LOCATIONTYPE_HOST);
    assert_ok(
        then_synchronize(aclrtMemManagedPrefetchAsync(block, 3 * PAGE, AT_DEVICE(0), 0, f.stream)));
    assert_int_equal(get(ATTRIBUTE(LAST_PREFETCH_LOCATION_ID), block, 3 * PAGE), 0);
}
