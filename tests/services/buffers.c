#include <acl/acl.h>
#include <string.h>

#include "support/harness.h"

TEST(references_share_a_buffer)
{
    aclrtMbuf buf, copy;
    void *data;
    size_t size;
    char user[4];
    assert_code(aclrtAllocBuf(NULL, 8), 100000);
    assert_code(aclrtAllocBuf(&buf, 0), 100000);
    assert_ok(aclrtAllocBuf(&buf, 8));
    assert_ok(aclrtGetBufData(buf, &data, &size));
    assert_int_equal(size, 8);
    memcpy(data, "hello", 6);
    assert_code(aclrtSetBufDataLen(buf, 9), 107000);
    assert_ok(aclrtSetBufDataLen(buf, 6));
    assert_code(aclrtSetBufUserData(buf, "tag", 4, 93), 100000);
    assert_code(aclrtGetBufUserData(buf, user, 4, SIZE_MAX), 100000);
    assert_ok(aclrtSetBufUserData(buf, "tag", 4, 92));

    assert_ok(aclrtCopyBufRef(buf, &copy));
    assert_ok(aclrtFreeBuf(buf));
    assert_code(aclrtFreeBuf(buf), 107017);
    assert_ok(aclrtGetBufData(copy, &data, &size));
    assert_string_equal(data, "hello");
    assert_ok(aclrtGetBufDataLen(copy, &size));
    assert_int_equal(size, 6);
    assert_ok(aclrtGetBufUserData(copy, user, 4, 92));
    assert_string_equal(user, "tag");
    assert_ok(aclrtFreeBuf(copy));
    assert_code(aclrtFreeBuf(NULL), 100000);
}

TEST(a_chain_is_freed_with_its_head)
{
    aclrtMbuf bufs[3], found;
    uint32_t count;
    for (int i = 0; i < 3; i++)
        assert_ok(aclrtAllocBuf(&bufs[i], 8));
    assert_ok(aclrtAppendBufChain(bufs[0], bufs[1]));
    assert_ok(aclrtAppendBufChain(bufs[0], bufs[2]));
    assert_code(aclrtAppendBufChain(bufs[2], bufs[0]), 107000);
    assert_ok(aclrtGetBufChainNum(bufs[0], &count));
    assert_int_equal(count, 3);
    assert_ok(aclrtGetBufFromChain(bufs[0], 2, &found));
    assert_ptr_equal(found, bufs[2]);
    assert_code(aclrtGetBufFromChain(bufs[0], 3, &found), 107000);
    assert_code(aclrtFreeBuf(bufs[1]), 107000);
    assert_ok(aclrtFreeBuf(bufs[0]));
    assert_code(aclrtGetBufChainNum(bufs[2], &count), 107017);
}
