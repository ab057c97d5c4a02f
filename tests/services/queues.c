#include <acl/acl.h>
#include <acl/acl_tdt_queue.h>
#include <string.h>

#include "support/harness.h"

static aclError create_queue(const char *name, uint32_t depth, uint32_t *id)
{
    acltdtQueueAttr *attr = acltdtCreateQueueAttr();
    assert_ok(acltdtSetQueueAttr(attr, ACL_TDT_QUEUE_NAME_PTR, sizeof(name), &name));
    assert_ok(acltdtSetQueueAttr(attr, ACL_TDT_QUEUE_DEPTH_UINT32, sizeof(depth), &depth));
    aclError err = acltdtCreateQueue(attr, id);
    assert_ok(acltdtDestroyQueueAttr(attr));
    return err;
}

static aclError put(uint32_t queue, int number)
{
    return acltdtEnqueueData(queue, &number, sizeof(number), NULL, 0, 0, 0);
}

/* The number, or else the code. */
static int take(uint32_t queue)
{
    int number;
    size_t size;
    aclError err = acltdtDequeueData(queue, &number, sizeof(number), &size, NULL, 0, 0);
    return err ? err : number;
}

TEST(queue_attributes)
{
    acltdtQueueAttr *attr = acltdtCreateQueueAttr();
    char text[129] = "first", *name = text;
    uint64_t wide = 0;
    size_t size;
    assert_ok(acltdtGetQueueAttr(attr, ACL_TDT_QUEUE_DEPTH_UINT32, sizeof(wide), &size, &wide));
    assert_true(wide == 8 && size == 4);
    assert_ok(acltdtSetQueueAttr(attr, ACL_TDT_QUEUE_NAME_PTR, sizeof(name), &name));
    memset(text, 'n', 128);
    assert_code(acltdtSetQueueAttr(attr, ACL_TDT_QUEUE_NAME_PTR, sizeof(name), &name), 100000);
    assert_ok(acltdtGetQueueAttr(attr, ACL_TDT_QUEUE_NAME_PTR, sizeof(name), &size, &name));
    assert_string_equal(name, "first");
    assert_code(acltdtSetQueueAttr(attr, ACL_TDT_QUEUE_DEPTH_UINT32, 8, &wide), 100000);
    assert_code(acltdtGetQueueAttr(attr, ACL_TDT_QUEUE_DEPTH_UINT32, 3, &size, &wide), 100000);
    assert_code(acltdtSetQueueAttr(attr, (acltdtQueueAttrType)2, 4, &wide), 100000);
}

TEST(creating_and_destroying_queues)
{
    uint32_t id, other;
    assert_code(acltdtCreateQueue(NULL, &id), 107002);
    assert_ok(aclrtSetDevice(0));
    assert_code(acltdtCreateQueue(NULL, NULL), 100000);
    assert_code(create_queue("q", 1, &id), 107000);
    assert_code(create_queue("q", 8193, &id), 107000);
    assert_ok(create_queue("q", 8192, &id));
    assert_code(create_queue("q", 2, &other), 107000);
    assert_ok(aclrtSetDevice(1));
    assert_code(put(id, 1), 107000);
    assert_ok(aclrtSetDevice(0));
    assert_ok(put(id, 1));
    assert_ok(acltdtDestroyQueue(id));
    assert_code(acltdtDestroyQueue(id), 107000);
}

TEST(a_queue_carries_data_and_user_data)
{
    uint32_t id;
    void *block;
    char text[8], user[97];
    size_t size;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtMalloc(&block, 8, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(create_queue("", 2, &id));
    assert_code(acltdtEnqueueData(id, "hello", 0, NULL, 0, 0, 0), 100000);
    assert_code(acltdtEnqueueData(id, "hello", 6, user, 97, 0, 0), 100000);
    assert_ok(acltdtEnqueueData(id, "hello", 6, "tag", 4, 0, 9));
    assert_ok(put(id, 7));
    assert_code(put(id, 8), 207014);

    assert_code(acltdtDequeueData(id, text, 0, &size, NULL, 0, 0), 100000);
    assert_code(acltdtDequeueData(id, text, 5, &size, NULL, 0, 0), 107000);
    assert_int_equal(size, 6);
    assert_ok(acltdtDequeueData(id, block, 8, &size, user, 96, -1));
    assert_string_equal(user, "tag");
    assert_ok(acltdtEnqueueData(id, block, size, NULL, 0, -1, 0));
    assert_int_equal(take(id), 7);
    assert_ok(acltdtDequeueData(id, text, 8, &size, NULL, 0, 0));
    assert_string_equal(text, "hello");
    assert_int_equal(take(id), 207013);
}

/* Pairs of digits are the ends of routes between queues 0 to 3, which each have depth 2. */
static acltdtQueueRouteList *routes(const char *pairs)
{
    acltdtQueueRouteList *list = acltdtCreateQueueRouteList();
    for (; *pairs; pairs += pairs[2] ? 3 : 2) {
        acltdtQueueRoute *route = acltdtCreateQueueRoute(pairs[0] - '0', pairs[1] - '0');
        assert_ok(acltdtAddQueueRoute(list, route));
        assert_ok(acltdtDestroyQueueRoute(route));
    }
    return list;
}

static void create_four_queues(void)
{
    assert_ok(aclrtSetDevice(0));
    for (uint32_t expected = 0, id; expected < 4; expected++) {
        assert_ok(create_queue("", 2, &id));
        assert_int_equal(id, expected);
    }
}

/* Source, destination and status of each route, as digits. */
static void assert_routes(const acltdtQueueRouteList *list, const char *expected)
{
    char text[64] = "", *at = text;
    acltdtQueueRoute *route = acltdtCreateQueueRoute(9, 9);
    size_t count = acltdtGetQueueRouteNum(list), size;
    for (size_t i = 0; i < count; i++, *at++ = i < count ? ' ' : '\0') {
        assert_ok(acltdtGetQueueRoute(list, i, route));
        for (int type = 0, value; type < 3; type++, *at++ = (char)('0' + value))
            assert_ok(acltdtGetQueueRouteParam(route, type, sizeof(value), &size, &value));
    }
    assert_code(acltdtGetQueueRoute(list, count, route), 100000);
    assert_string_equal(text, expected);
}

TEST(messages_follow_every_route)
{
    create_four_queues();
    acltdtQueueRouteList *list = routes("01 02 23");
    assert_ok(put(0, 10));
    assert_ok(acltdtBindQueueRoutes(list));
    assert_routes(list, "011 021 231");
    assert_code(acltdtDestroyQueue(3), 500001);

    /* Queue 1 fills, and so holds up queue 3 as well. */
    for (int number = 11; number <= 13; number++)
        assert_ok(put(0, number));
    assert_code(put(0, 14), 207014);
    for (int number = 10; number <= 13; number++)
        assert_true(take(1) == number && take(3) == number);

    assert_ok(acltdtUnbindQueueRoutes(list));
    assert_routes(list, "010 020 230");
    assert_ok(put(0, 15));
    assert_true(take(1) == 207013 && take(0) == 15);
    assert_ok(acltdtDestroyQueue(3));
    assert_ok(acltdtDestroyQueueRouteList(list));
}

static const struct {
    const char *pairs, *after;
} bad_routes[] = {{"01 07", "010 070"}, {"01 12 20", "010 120 200"}, {"11", "110"}};

TEST_ROWS(a_bad_route_binds_nothing, bad_routes)
{
    create_four_queues();
    acltdtQueueRouteList *list = routes(row->pairs);
    assert_code(acltdtBindQueueRoutes(list), 500001);
    assert_routes(list, row->after);
    assert_ok(acltdtDestroyQueue(1));
    assert_code(acltdtUnbindQueueRoutes(list), 500001);
}

static const struct {
    int fields[3]; /* the mode and the two ids; -1 is unset */
    aclError code;
    const char *found;
} queries[] = {
    {{ACL_TDT_QUEUE_ROUTE_QUERY_SRC, 0, -1}, 0, "011 021"},
    {{ACL_TDT_QUEUE_ROUTE_QUERY_DST, -1, 2}, 0, "021 121"},
    {{ACL_TDT_QUEUE_ROUTE_QUERY_SRC_AND_DST, 1, 2}, 0, "121"},
    {{ACL_TDT_QUEUE_ROUTE_QUERY_SRC, 3, -1}, 0, ""},
    {{ACL_TDT_QUEUE_ROUTE_QUERY_ABNORMAL, -1, -1}, 0, ""},
    {{ACL_TDT_QUEUE_ROUTE_QUERY_SRC_AND_DST, 1, -1}, 100000, "330"},
    {{-1, 0, 1}, 100000, "330"},
    {{3, 0, 1}, 100000, "330"},
};

TEST_ROWS(querying_routes, queries)
{
    create_four_queues();
    assert_ok(acltdtBindQueueRoutes(routes("01 02 12")));
    acltdtQueueRouteQueryInfo *query = acltdtCreateQueueRouteQueryInfo();
    for (int type = 0; type < 3; type++)
        if (row->fields[type] >= 0)
            assert_ok(acltdtSetQueueRouteQueryInfo(query, type, 4, &row->fields[type]));
    acltdtQueueRouteList *found = routes("33");
    assert_code(acltdtQueryQueueRoutes(query, found), row->code);
    assert_routes(found, row->found);
    assert_ok(acltdtDestroyQueueRouteQueryInfo(query));
}

TEST(calls_for_programs_on_the_device_are_refused)
{
    acltdtBuf buf = NULL;
    assert_code(acltdtAllocBuf(8, 2, &buf), 100000);
    assert_code(acltdtAllocBuf(8, 0, NULL), 100000);
    const aclError results[] = {
        acltdtAllocBuf(8, 0, &buf),
        acltdtEnqueue(0, buf, 0),
        acltdtDequeue(0, NULL, 0),
        acltdtGrantQueue(0, 0, 0, 0),
        acltdtAttachQueue(0, 0, NULL),
        acltdtFreeBuf(buf),
        acltdtGetBufData(buf, NULL, NULL),
        acltdtSetBufDataLen(buf, 0),
        acltdtGetBufDataLen(buf, NULL),
        acltdtSetBufUserData(buf, NULL, 0, 0),
        acltdtGetBufUserData(buf, NULL, 0, 0),
        acltdtCopyBufRef(buf, NULL),
        acltdtAppendBufChain(buf, buf),
        acltdtGetBufChainNum(buf, NULL),
        acltdtGetBufFromChain(buf, 0, NULL),
    };
    for (size_t i = 0; i < sizeof(results) / sizeof(results[0]); i++)
        assert_code(results[i], 200006);
    assert_contains(aclGetRecentErrMsg(), "a program on the device");
}
