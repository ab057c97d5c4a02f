#include <acl/acl.h>
#include <acl/acl_tdt.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support/harness.h"

static const int64_t dims[129] = {2, 3};

static acltdtChannelHandle *open_channel(size_t capacity)
{
    assert_ok(aclrtSetDevice(0));
    acltdtChannelHandle *channel = acltdtCreateChannelWithCapacity(0, "feed", capacity);
    assert_non_null(channel);
    return channel;
}

static acltdtDataset *dataset_of(acltdtTensorType type, void *data, size_t size)
{
    acltdtDataset *dataset = acltdtCreateDataset();
    assert_ok(
        acltdtAddDataItem(dataset, acltdtCreateDataItem(type, NULL, 0, ACL_INT32, data, size)));
    return dataset;
}

static aclError send_number(acltdtChannelHandle *channel, int number, int32_t timeout)
{
    return acltdtSendTensor(channel, dataset_of(ACL_TENSOR_DATA_TENSOR, &number, sizeof(number)),
                            timeout);
}

static int receive_number(acltdtChannelHandle *channel, acltdtDataset *dataset)
{
    assert_ok(acltdtReceiveTensor(channel, dataset, -1));
    assert_int_equal(acltdtGetDatasetSize(dataset), 1);
    return *(int *)acltdtGetDataAddrFromItem(acltdtGetDataItem(dataset, 0));
}

static const struct {
    acltdtTensorType type;
    const int64_t *dims;
    size_t count;
} bad_items[] = {
    {ACL_TENSOR_DATA_TENSOR, dims, 0},
    {ACL_TENSOR_DATA_TENSOR, NULL, 1},
    {ACL_TENSOR_DATA_TENSOR, dims, 129},
    {ACL_TENSOR_DATA_END_OF_SEQUENCE, dims, 1},
};

TEST_ROWS(items_that_cannot_be_made, bad_items)
{
    assert_null(acltdtCreateDataItem(row->type, row->dims, row->count, ACL_FLOAT, NULL, 0));
    assert_contains(aclGetRecentErrMsg(), "dims");
}

TEST(an_item_borrows_its_data)
{
    char data[6];
    int64_t read[3];
    size_t slices = 9, slice = 9;
    acltdtDataItem *item = acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, dims, 2, ACL_INT8, data, 6);
    assert_ptr_equal(acltdtGetDataAddrFromItem(item), data);
    assert_ok(acltdtGetSliceInfoFromItem(item, &slices, &slice));
    assert_true(slices == 0 && slice == 0);
    assert_code(acltdtGetDimsFromItem(item, read, 1), 100000);
    assert_code(acltdtGetDimsFromItem(item, NULL, 2), 100000);
    assert_ok(acltdtGetDimsFromItem(item, read, 3));
    assert_ok(acltdtDestroyDataItem(item));

    assert_int_equal(acltdtGetTensorTypeFromItem(NULL), ACL_TENSOR_DATA_UNDEFINED);
    assert_int_equal(acltdtGetDataTypeFromItem(item), ACL_DT_UNDEFINED);
    assert_true(!acltdtGetDataAddrFromItem(NULL) && !acltdtGetDatasetSize(NULL));
    assert_code(acltdtDestroyDataItem(NULL), 100000);
}

TEST(channels_that_cannot_be_made)
{
    char long_name[129] = "";
    memset(long_name, 'n', 128);
    assert_null(acltdtCreateChannelWithCapacity(0, "early", 2));
    assert_ok(aclrtSetDevice(0));
    assert_null(acltdtCreateChannelWithCapacity(1, "closed", 2));
    assert_null(acltdtCreateChannelWithCapacity(0, NULL, 2));
    assert_null(acltdtCreateChannelWithCapacity(0, long_name, 2));
    assert_null(acltdtCreateChannelWithCapacity(0, "small", 1));
    assert_null(acltdtCreateChannelWithCapacity(0, "large", 8193));
    assert_null(acltdtCreateChannel(0, "plain"));
    assert_ok(acltdtDestroyChannel(acltdtCreateChannelWithCapacity(0, long_name + 1, 8192)));
}

TEST(the_host_receives_what_it_sent)
{
    acltdtChannelHandle *channel = open_channel(2);
    char data[] = "hello";
    acltdtDataItem *item = acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, dims, 2, ACL_INT8, data, 6);
    acltdtDataset *sent = dataset_of(ACL_TENSOR_DATA_END_OF_SEQUENCE, NULL, 0);
    assert_ok(acltdtAddDataItem(sent, item));
    assert_ok(acltdtSendTensor(channel, sent, 0));
    assert_ok(acltdtDestroyDataset(sent));
    assert_ok(acltdtDestroyDataItem(item));
    data[0] = 'j';

    int64_t shape[2];
    acltdtDataset *got = acltdtCreateDataset();
    assert_ok(acltdtReceiveTensor(channel, got, 0));
    assert_int_equal(acltdtGetTensorTypeFromItem(acltdtGetDataItem(got, 0)),
                     ACL_TENSOR_DATA_END_OF_SEQUENCE);
    item = acltdtGetDataItem(got, 1);
    assert_string_equal(acltdtGetDataAddrFromItem(item), "hello");
    assert_true(acltdtGetDataSizeFromItem(item) == 6 && acltdtGetDimNumFromItem(item) == 2);
    assert_int_equal(acltdtGetDataTypeFromItem(item), ACL_INT8);
    assert_ok(acltdtGetDimsFromItem(item, shape, 2));
    assert_memory_equal(shape, dims, sizeof(shape));
    assert_null(acltdtGetDataItem(got, 2));
    assert_string_equal(acltdtGetDatasetName(got), "");
    assert_code(acltdtAddDataItem(got, item), 200006);
    assert_ok(acltdtDestroyDataset(got));
    assert_null(acltdtGetDataAddrFromItem(item));
}

TEST(device_data_travels_too_but_does_not_mix)
{
    acltdtChannelHandle *channel = open_channel(2);
    void *block;
    int number = 42;
    assert_ok(aclrtMalloc(&block, 4, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclrtMemcpy(block, 4, &number, 4, ACL_MEMCPY_HOST_TO_DEVICE));
    acltdtDataset *sent = dataset_of(ACL_TENSOR_DATA_TENSOR, block, 4);
    assert_code(acltdtAddDataItem(sent, acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, NULL, 0,
                                                             ACL_INT32, &number, 4)),
                100000);
    assert_ok(acltdtSendTensor(channel, sent, -1));
    assert_int_equal(receive_number(channel, acltdtCreateDataset()), 42);
}

TEST(a_channel_holds_its_capacity)
{
    acltdtChannelHandle *channel = open_channel(2);
    acltdtDataset *got = acltdtCreateDataset();
    size_t size;
    assert_code(acltdtReceiveTensor(channel, got, 0), 207013);
    assert_code(acltdtReceiveTensor(channel, got, 5), 207013);
    assert_code(acltdtSendTensor(channel, dataset_of(ACL_TENSOR_DATA_SLICE_TENSOR, NULL, 0), 0),
                100000);
    assert_ok(send_number(channel, 1, 0));
    assert_ok(acltdtStopChannel(channel));
    assert_ok(send_number(channel, 2, 0));
    assert_code(send_number(channel, 3, 5), 207014);
    assert_ok(acltdtQueryChannelSize(channel, &size));
    assert_int_equal(size, 2);

    assert_code(acltdtReceiveTensor(channel, dataset_of(ACL_TENSOR_DATA_TENSOR, NULL, 0), 0),
                100000);
    assert_int_equal(receive_number(channel, got), 2);
    assert_ok(send_number(channel, 4, 0));
    assert_ok(acltdtCleanChannel(channel));
    assert_code(acltdtReceiveTensor(channel, got, 0), 207013);
    assert_ok(send_number(channel, 5, 0));
    assert_ok(acltdtDestroyChannel(channel));
    assert_code(acltdtQueryChannelSize(channel, &size), 107017);
}

enum {
    MESSAGES = 500
};

static void *produce(void *channel)
{
    for (int number = 0; number < MESSAGES; number++)
        assert_ok(send_number(channel, number, -1));
    return NULL;
}

TEST(a_producer_and_a_consumer_wait_for_each_other)
{
    acltdtChannelHandle *channel = open_channel(2);
    acltdtDataset *got = acltdtCreateDataset();
    pthread_t producer;
    pthread_create(&producer, NULL, produce, channel);
    for (int number = 0; number < MESSAGES; number++)
        assert_int_equal(receive_number(channel, got), number);
    pthread_join(producer, NULL);
}

TEST(a_wait_for_a_message_that_never_comes_is_explained)
{
    errs_on_purpose("deadlock");
    setenv("BELAY_HANG_TIMEOUT", "1", 1);
    assert_code(acltdtReceiveTensor(open_channel(2), acltdtCreateDataset(), -1), 507046);
    assert_contains(aclGetRecentErrMsg(), "a message in channel \"feed\"");
}

TEST(a_310p_has_no_channels)
{
    setenv("BELAY_CHIP", "310P3", 1);
    assert_ok(aclrtSetDevice(0));
    assert_null(acltdtCreateChannel(0, "plain"));
    assert_null(acltdtCreateChannelWithCapacity(0, "bounded", 2));
    assert_contains(aclGetRecentErrMsg(), "does not support channels");
}
