/* Two-dimensional, batch and descriptor copies, and the cache operations. */
#include "memory/fixture.h"

static aclError rows(void *to, const void *from, size_t width, size_t height, aclrtMemcpyKind kind)
{
    return aclrtMemcpy2d(to, width, from, width, width, height, kind);
}

static aclError queue_rows(void *to, const void *from, aclrtMemcpyKind kind, aclrtStream stream)
{
    return aclrtMemcpy2dAsync(to, 16, from, 16, 8, 2, kind, stream);
}

static aclError offset_copy(size_t limit, size_t offset, size_t size, aclrtMemcpyKind kind)
{
    return aclrtMemcpyAsyncWithOffset((void **)f.device, limit, 1, (const void **)f.device2, size,
                                      offset, kind, f.stream);
}

#define PREFETCH ACL_RT_CMO_TYPE_PREFETCH

// clang-format off
ROW(rows_no_width,        NO_CONTEXT, 0,      "",           rows(NULL, NULL, 0, 1, H2H))
ROW(rows_no_height,       PLAIN,      0,      "",           aclrtMemcpy2dAsync(NULL, 0, NULL, 0, 1, 0, H2H, NULL))
ROW(rows_null,            PLAIN,      100000, "NULL",       rows(f.device, NULL, 1, 1, H2D))
ROW(rows_dpitch,          PLAIN,      100000, "pitch",      aclrtMemcpy2d(f.device, 1, f.pinned, 2, 2, 1, H2D))
ROW(rows_spitch,          PLAIN,      100000, "pitch",      aclrtMemcpy2d(f.device, 2, f.pinned, 1, 2, 1, H2D))
ROW(rows_h2h,             PLAIN,      100000, "kind",       rows(f.device, f.pinned, 1, 1, H2H))
ROW(rows_staged,          PLAIN,      100000, "kind",       rows(f.device, f.pinned, 1, 1, STAGED))
ROW(rows_too_wide,        PLAIN,      107000, "limit",      rows(f.device, f.pinned, 5000001, 1, H2D))
ROW(rows_too_tall,        PLAIN,      107000, "limit",      rows(f.device, f.pinned, 1, 5242881, H2D))
ROW(rows_blocking_d2d,    PLAIN,      207000, "2dAsync",    rows(f.device, f.pinned, 1, 1, D2D))
ROW(rows_wrong_way,       PLAIN,      107000, "fits",       rows(f.device, f.pageable, 1, 1, D2H))
ROW(rows_between_hosts,   PLAIN,      107000, "both on",    queue_rows(f.pinned, new_pinned(SIZE), ANY_WAY, f.stream))
ROW(rows_between_devices, PLAIN,      107000, "2dAsync",    rows(f.device, f.device2, 1, 1, ANY_WAY))
ROW(rows_no_context,      NO_CONTEXT, 107002, "context",    rows(f.device, f.pinned, 1, 1, H2D))
ROW(rows_pitch_wraps,     PLAIN,      507899, "past its",   aclrtMemcpy2d(f.device, SIZE_MAX / 2 + 1, f.pinned, 1, 1, 3, H2D))
ROW(rows_dead_stream,     PLAIN,      107017, "destroyed",  queue_rows(f.device, f.pinned, H2D, dead_stream()))
ROW(rows_foreign,         PLAIN,      107003, "context",    queue_rows(f.device, f.pinned, H2D, foreign_stream()))
ROW(rows_bad_task,        PLAIN,      507013, "pageable",   then_synchronize(queue_rows(f.device, f.pageable, D2D, f.stream)))

ROW(desc_size_null,       PLAIN,      100000, "NULL",       aclrtGetMemcpyDescSize(INNER, NULL))
ROW(desc_other_kind,      PLAIN,      207000, "INNER",      aclrtGetMemcpyDescSize(D2D, &f.size))
ROW(desc_no_kind,         PLAIN,      100000, "INNER",      aclrtGetMemcpyDescSize((aclrtMemcpyKind)8, &f.size))
ROW(desc_310p,            ON_310P,    207000, "descriptor", aclrtGetMemcpyDescSize(INNER, &f.size))
ROW(desc_null,            PLAIN,      100000, "NULL",       aclrtSetMemcpyDesc(NULL, INNER, f.device, f.device2, 1, NULL))
ROW(desc_empty,           PLAIN,      100000, "count is 0", aclrtSetMemcpyDesc(f.device, INNER, f.device, f.device2, 0, NULL))
ROW(desc_config,          PLAIN,      100000, "config",     aclrtSetMemcpyDesc(f.device, INNER, f.device, f.device2, 1, &f))
ROW(desc_misaligned,      PLAIN,      107000, "aligned",    aclrtSetMemcpyDesc(f.device + 32, INNER, f.device, f.device2, 1, NULL))
ROW(desc_on_host,         PLAIN,      107000, "desc is",    aclrtSetMemcpyDesc(f.pinned, INNER, f.device, f.device2, 1, NULL))
ROW(desc_host_end,        PLAIN,      107000, "srcAddr",    aclrtSetMemcpyDesc(f.device, INNER, f.pinned, f.device2, 1, NULL))
ROW(desc_two_devices,     PLAIN,      107000, "device 1",   aclrtSetMemcpyDesc(f.device, INNER, new_on_device(1, 1), f.device2, 1, NULL))
ROW(desc_too_long,        PLAIN,      107000, "4 GiB",      aclrtSetMemcpyDesc(f.device, INNER, f.device, f.device2, 4 * GIB + 1, NULL))
ROW(desc_default_stream,  PLAIN,      100000, "stream",     aclrtMemcpyAsyncWithDesc(f.device, INNER, NULL))
ROW(desc_run_misaligned,  PLAIN,      107000, "aligned",    aclrtMemcpyAsyncWithDesc(f.device + 8, INNER, f.stream))
ROW(desc_run_on_host,     PLAIN,      107000, "desc is",    aclrtMemcpyAsyncWithDesc(f.pinned, INNER, f.stream))
ROW(desc_never_set,       PLAIN,      507013, "no descr",   then_synchronize(aclrtMemcpyAsyncWithDesc(f.device, INNER, f.stream)))
ROW(offset_nothing,       PLAIN,      0,      "",           offset_copy(0, 0, 0, H2H))
ROW(offset_null,          PLAIN,      107000, "NULL",       aclrtMemcpyAsyncWithOffset(NULL, 1, 0, (const void **)f.device, 1, 0, INNER, f.stream))
ROW(offset_kind,          PLAIN,      107000, "INNER",      offset_copy(9, 0, 8, D2D))
ROW(offset_dest_max,      PLAIN,      107000, "destMax",    offset_copy(8, 0, 8, INNER))
ROW(offset_too_far,       PLAIN,      107000, "2^48",       offset_copy(9, (size_t)1 << 48, 8, INNER))
ROW(offset_too_long,      PLAIN,      107000, "4 GiB",      offset_copy(SIZE_MAX, 0, 4 * GIB + 1, INNER))
ROW(offset_null_base,     PLAIN,      507013, "source",     then_synchronize(offset_copy(9, 0, 8, INNER)))

ROW(flush_null,           PLAIN,      100000, "NULL",       aclrtMemFlush(NULL, 1))
ROW(flush_anything,       PLAIN,      0,      "",           aclrtMemFlush(unmapped_page(), 1))
ROW(flush_no_context,     NO_CONTEXT, 107002, "context",    aclrtMemFlush(f.device, 1))
ROW(invalidate_empty,     PLAIN,      100000, "size is 0",  aclrtMemInvalidate(f.device, 0))
ROW(cmo_null,             PLAIN,      100000, "NULL",       aclrtCmoAsync(NULL, 1, PREFETCH, f.stream))
ROW(cmo_empty,            PLAIN,      100000, "size is 0",  aclrtCmoAsync(f.device, 0, PREFETCH, f.stream))
ROW(cmo_type,             PLAIN,      207000, "cmoType",    aclrtCmoAsync(f.device, 1, (aclrtCmoType)4, f.stream))
ROW(cmo_in_model,         PLAIN,      207000, "model",      aclrtCmoAsync(f.device, 1, PREFETCH, bound_stream(NULL)))
ROW(cmo_foreign,          PLAIN,      107003, "context",    aclrtCmoAsync(f.device, 1, PREFETCH, foreign_stream()))
ROW(cmo_310p,             ON_310P,    207000, "cache",      aclrtCmoAsync(f.device, 1, PREFETCH, f.stream))
ROW(barrier_null,         PLAIN,      100000, "NULL",       aclrtCmoAsyncWithBarrier(NULL, 1, PREFETCH, 0, f.stream))
ROW(barrier,              PLAIN,      207000, "barriers",   aclrtCmoAsyncWithBarrier(f.device, 1, PREFETCH, 0, f.stream))
ROW(barrier_wait,         PLAIN,      207000, "barriers",   aclrtCmoWaitBarrier(&(aclrtBarrierTaskInfo){0}, f.stream, 0))
ROW(cmo_desc_size_null,   PLAIN,      107000, "NULL",       aclrtCmoGetDescSize(NULL))
ROW(cmo_desc_null,        PLAIN,      107000, "NULL",       aclrtCmoSetDesc(NULL, f.device, 1))
ROW(cmo_desc_empty,       PLAIN,      107000, "size is 0",  aclrtCmoSetDesc(f.device2, f.device, 0))
ROW(cmo_run_null,         PLAIN,      107000, "NULL",       aclrtCmoAsyncWithDesc(NULL, PREFETCH, f.stream, NULL))
ROW(cmo_run_reserve,      PLAIN,      107000, "reserve",    aclrtCmoAsyncWithDesc(f.device, PREFETCH, f.stream, &f))
ROW(cmo_run_type,         PLAIN,      107000, "cmoType",    aclrtCmoAsyncWithDesc(f.device, (aclrtCmoType)4, f.stream, NULL))
ROW(p2p_empty,            PLAIN,      100000, "size is 0",  aclrtMemP2PMap(f.device, 0, 1, 0))
ROW(p2p_flags,            PLAIN,      100000, "flags",      aclrtMemP2PMap(f.device, 1, 1, 1))
ROW(p2p_no_peer,          PLAIN,      507899, "peer",       aclrtMemP2PMap(f.device, 1, 1, 0))
ROW(p2p_with_peer,        PLAIN,      0,      "",           (enable_peers(0, 1), aclrtMemP2PMap(f.device, 1, 1, 0)))
// clang-format on

static const struct {
    size_t width, height, to_pitch, from_pitch;
} grids[] = {{3, 5, 7, 4}, {64, 9, 64, 64}, {5, 1, 9, 5}, {3001, 1001, 3003, 3010}};

TEST_ROWS(rows_arrive_and_the_gaps_are_untouched, grids)
{
    fixture_open();
    size_t from_size = row->from_pitch * row->height;
    size_t to_size = row->to_pitch * row->height;
    char *source = new_pageable(from_size);
    char *first = new_device(from_size);
    char *second = new_device(to_size);
    char *result = memset(new_pageable(to_size), 9, to_size);
    char *expected = memset(new_pageable(to_size), 9, to_size);
    write_pattern(source, from_size, 1);
    for (size_t y = 0; y < row->height; y++)
        memcpy(expected + y * row->to_pitch, source + y * row->from_pitch, row->width);

    assert_ok(aclrtMemcpy2d(first, row->from_pitch, source, row->from_pitch, row->width,
                            row->height, H2D));
    assert_ok(aclrtMemcpy2dAsync(second, row->to_pitch, first, row->from_pitch, row->width,
                                 row->height, D2D, f.stream));
    assert_ok(aclrtMemcpy2dAsync(result, row->to_pitch, second, row->to_pitch, row->width,
                                 row->height, D2H, f.stream));
    assert_int_equal(memcmp(result, expected, to_size), 0);
}

TEST(descriptors_and_bases_are_read_when_the_task_runs)
{
    fixture_open();
    assert_ok(aclrtGetMemcpyDescSize(INNER, &f.size));
    assert_int_equal(f.size, 32);
    char *descriptor = new_device(f.size);
    void **bases = (void **)new_device(2 * sizeof(void *));
    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtMemcpyAsyncWithDesc(descriptor, INNER, f.stream));
    assert_ok(aclrtMemcpyAsyncWithOffset(bases, SIZE, 1000, (const void **)bases + 1, 100, 5, INNER,
                                         f.stream));

    write_pattern(f.device + 5, 100, 1);
    assert_ok(aclrtSetMemcpyDesc(descriptor, INNER, f.device + 5, f.device2, 100, NULL));
    assert_ok(aclrtMemcpy(bases, 16, ((void *[]){f.device2, f.device}), 16, H2D));
    release_stream(hold);
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_true(has_pattern(f.device2, 100, 1) && has_pattern(f.device2 + 1000, 100, 1));
    assert_true(is_filled(f.device2 + 100, 900, 0));
}

TEST(cache_operations_change_no_bytes)
{
    fixture_open();
    write_pattern(f.device, SIZE, 1);
    assert_ok(aclrtCmoGetDescSize(&f.size));
    assert_int_equal(f.size, 32);
    assert_ok(aclrtCmoSetDesc(f.device2, f.device, SIZE));
    assert_false(is_filled(f.device2, 32, 0));
    for (int type = PREFETCH; type <= ACL_RT_CMO_TYPE_FLUSH; type++) {
        assert_ok(aclrtCmoAsync(f.device, SIZE, (aclrtCmoType)type, f.stream));
        assert_ok(aclrtCmoAsyncWithDesc(f.device2, (aclrtCmoType)type, f.stream, NULL));
    }
    assert_ok(aclrtMemInvalidate(f.device, SIZE));
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_true(has_pattern(f.device, SIZE, 1));
}

enum {
    UNTOUCHED = 12345,
    MOST = 4097
};

/* Three entries from the host to the device, under two attributes; until a row spoils it. */
static struct {
    void *to[MOST], *from[MOST];
    size_t limits[MOST], sizes[MOST], starts[4];
    aclrtMemcpyBatchAttr attrs[4];
    size_t count, attribute_count, failed;
    size_t *sizes_given, *limits_given, *failed_given;
} b;

static void prepare_batch(void)
{
    for (size_t i = 0; i < MOST; i++) {
        b.to[i] = f.device + i % 3 * 100;
        b.from[i] = f.pinned + i % 3 * 100;
        b.limits[i] = b.sizes[i] = 100;
    }
    b.attrs[0].dstLoc.type = b.attrs[1].dstLoc.type = ACL_MEM_LOCATION_TYPE_DEVICE;
    b.attrs[1].srcLoc.type = ACL_MEM_LOCATION_TYPE_HOST_NUMA;
    b.starts[1] = b.attribute_count = 2;
    b.count = 3;
    b.failed = UNTOUCHED;
    b.sizes_given = b.sizes;
    b.limits_given = b.limits;
    b.failed_given = &b.failed;
}

static aclError copy_batch(bool async)
{
    return async ? aclrtMemcpyBatchAsync(b.to, b.limits_given, b.from, b.sizes_given, b.count,
                                         b.attrs, b.starts, b.attribute_count, b.failed_given,
                                         f.stream)
                 : aclrtMemcpyBatch(b.to, b.limits_given, b.from, b.sizes_given, b.count, b.attrs,
                                    b.starts, b.attribute_count, b.failed_given);
}

static void check_batch(bool async, aclError code, size_t failed)
{
    b.failed = UNTOUCHED;
    assert_code(copy_batch(async), code);
    assert_int_equal(b.failed, failed);
}

static void reverse_last_entry(void)
{
    b.to[2] = f.pinned;
    b.from[2] = f.device;
    b.attrs[1] = (aclrtMemcpyBatchAttr){.srcLoc.type = ACL_MEM_LOCATION_TYPE_DEVICE};
}

#define BATCH_ROW(name, code, failed, async_code, async_failed, spoil)                             \
    TEST(batch_##name)                                                                             \
    {                                                                                              \
        fixture_open();                                                                            \
        prepare_batch();                                                                           \
        spoil;                                                                                     \
        check_batch(false, code, failed);                                                          \
        check_batch(true, async_code, async_failed);                                               \
    }

// clang-format off
BATCH_ROW(good,            0,      SIZE_MAX,  0,      SIZE_MAX,  (void)0)
BATCH_ROW(no_fail_index,   100000, UNTOUCHED, 100000, UNTOUCHED, b.failed_given = NULL)
BATCH_ROW(no_sizes,        100000, UNTOUCHED, 100000, UNTOUCHED, b.sizes_given = NULL)
BATCH_ROW(no_entries,      100000, UNTOUCHED, 100000, UNTOUCHED, b.count = 0)
BATCH_ROW(all_empty,       0,      SIZE_MAX,  0,      SIZE_MAX,  (memset(b.sizes, 0, sizeof b.sizes), b.limits_given = NULL))
BATCH_ROW(no_limits,       100000, UNTOUCHED, 100000, UNTOUCHED, b.limits_given = NULL)
BATCH_ROW(over_limit,      100000, UNTOUCHED, 100000, UNTOUCHED, b.limits[1] = 99)
BATCH_ROW(reserved_byte,   100000, UNTOUCHED, 100000, UNTOUCHED, b.attrs[1].rsv[15] = 1)
BATCH_ROW(no_attributes,   107000, SIZE_MAX,  107000, SIZE_MAX,  b.attribute_count = 0)
BATCH_ROW(many_attributes, 107000, SIZE_MAX,  107000, SIZE_MAX,  b.attribute_count = 4)
BATCH_ROW(first_index,     107000, SIZE_MAX,  107000, SIZE_MAX,  b.starts[0] = 1)
BATCH_ROW(flat_indexes,    107000, SIZE_MAX,  107000, SIZE_MAX,  b.starts[1] = 0)
BATCH_ROW(index_past_end,  107000, SIZE_MAX,  107000, SIZE_MAX,  b.starts[1] = 3)
BATCH_ROW(many_entries,    107000, SIZE_MAX,  0,      SIZE_MAX,  b.count = MOST)
BATCH_ROW(wrong_place,     107000, 1,         107000, 1,         b.from[1] = f.device2)
BATCH_ROW(wrong_device,    107000, 2,         107000, 2,         b.attrs[1].dstLoc.id = 1)
BATCH_ROW(same_side,       107000, 2,         107000, 2,         (b.from[2] = f.device2, b.attrs[1].srcLoc = b.attrs[1].dstLoc))
BATCH_ROW(both_ways,       107000, 2,         107000, 2,         reverse_last_entry())
BATCH_ROW(one_empty,       107000, SIZE_MAX,  107000, 1,         b.sizes[1] = 0)
ROW(batch_310p, ON_310P, 207000, "batch", (prepare_batch(), copy_batch(false)))
// clang-format on

TEST(batches_copy_every_entry)
{
    fixture_open();
    prepare_batch();
    write_pattern(f.pinned, 300, 1);
    assert_ok(aclrtMemcpyBatchV2(b.to, b.limits, b.from, b.sizes, 3, b.attrs, b.starts, 2));
    assert_true(has_pattern(f.device, 300, 1));

    aclrtMemcpyBatchAttr back = {.srcLoc.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    void *pageable[] = {f.pageable, f.pageable + 100, f.pageable + 200};
    assert_ok(aclrtMemcpyBatchAsyncV2(pageable, b.limits, b.to, b.sizes, 3, &back, b.starts, 1,
                                      f.stream));
    assert_true(has_pattern(f.pageable, 300, 1));
}

TEST(async_batch_has_queued_the_entries_before_a_bad_one)
{
    fixture_open();
    prepare_batch();
    write_pattern(f.pinned, 300, 1);
    b.sizes[2] = 0;
    check_batch(false, 107000, SIZE_MAX);
    assert_true(is_filled(f.device, 300, 0));
    check_batch(true, 107000, 2);
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_true(has_pattern(f.device, 200, 1));
}
