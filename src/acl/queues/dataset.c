/* Items and datasets. As on hardware, one thread at a time may use a dataset. */
#include "acl/queues/dataset.h"

#include <stdlib.h>
#include <string.h>

#include "acl/handle.h"
#include "core/memory/copy.h"

enum {
    MAX_DIMS = 128
};

/* In a message each is followed by its data, padded to this struct's alignment. */
struct description {
    _Alignas(max_align_t) acltdtTensorType tensor_type;
    aclDataType data_type;
    size_t size, dim_count;
    int64_t dims[MAX_DIMS];
};

struct item {
    struct object object;
    struct description description;
    void *data; /* borrowed */
};

struct dataset {
    struct object object;
    acltdtDataItem **items;
    size_t count;
    struct message *received; /* holds the items' data; with it, the items are the dataset's */
    bool has_host_data, has_device_data;
};

static const struct object_type item_type = {.name = "data item"};

static void finish_dataset(struct object *object)
{
    struct dataset *dataset = container_of(object, struct dataset, object);
    free(dataset->items);
    free(dataset->received);
}

static const struct object_type dataset_type = {.name = "dataset", .finish = finish_dataset};

static acltdtDataItem *create_item(const struct description *description, void *data)
{
    struct item *item = object_create(&item_type, sizeof(*item));
    if (item) {
        item->description = *description;
        item->data = data;
    }
    return handle_or_null(item);
}

acltdtDataItem *acltdtCreateDataItem(acltdtTensorType tdtType, const int64_t *dims, size_t dimNum,
                                     aclDataType dataType, void *data, size_t size)
{
    if (!dims != !dimNum || dimNum > MAX_DIMS)
        return fail_as_null(ACL_ERROR_INVALID_PARAM,
                            "dims and dimNum must both be empty, or give 1 to %d sizes", MAX_DIMS);
    if (dims && tdtType != ACL_TENSOR_DATA_TENSOR)
        return fail_as_null(ACL_ERROR_INVALID_PARAM, "only ACL_TENSOR_DATA_TENSOR has dims");
    struct description description = {tdtType, dataType, size, dimNum, {0}};
    if (dims)
        memcpy(description.dims, dims, dimNum * sizeof(*dims));
    return create_item(&description, data);
}

aclError acltdtDestroyDataItem(acltdtDataItem *dataItem)
{
    return handle_destroy(&item_type, dataItem);
}

/* The getters answer for a bad handle as if for this item. */
static const struct item *item_or_none(const acltdtDataItem *handle)
{
    static const struct item none = {
        .description = {.tensor_type = ACL_TENSOR_DATA_UNDEFINED, .data_type = ACL_DT_UNDEFINED}};
    const struct item *item = handle_find(&item_type, handle);
    return item ? item : &none;
}

acltdtTensorType acltdtGetTensorTypeFromItem(const acltdtDataItem *dataItem)
{
    return item_or_none(dataItem)->description.tensor_type;
}

aclDataType acltdtGetDataTypeFromItem(const acltdtDataItem *dataItem)
{
    return item_or_none(dataItem)->description.data_type;
}

void *acltdtGetDataAddrFromItem(const acltdtDataItem *dataItem)
{
    return item_or_none(dataItem)->data;
}

size_t acltdtGetDataSizeFromItem(const acltdtDataItem *dataItem)
{
    return item_or_none(dataItem)->description.size;
}

size_t acltdtGetDimNumFromItem(const acltdtDataItem *dataItem)
{
    return item_or_none(dataItem)->description.dim_count;
}

/* Only a device program slices a tensor. */
aclError acltdtGetSliceInfoFromItem(const acltdtDataItem *dataItem, size_t *sliceNum,
                                    size_t *sliceId)
{
    if (!sliceNum)
        return fail_null(sliceNum);
    if (!sliceId)
        return fail_null(sliceId);
    const struct item *item;
    aclError err = object_lookup(&item_type, dataItem, &item);
    if (!err)
        *sliceNum = *sliceId = 0;
    return err;
}

aclError acltdtGetDimsFromItem(const acltdtDataItem *dataItem, int64_t *dims, size_t dimNum)
{
    const struct item *item;
    aclError err = object_lookup(&item_type, dataItem, &item);
    if (err)
        return err;
    size_t count = item->description.dim_count;
    if (!dims != !dimNum || dimNum < count)
        return fail(ACL_ERROR_INVALID_PARAM, "the item has %zu dims; dims is %p and dimNum is %zu",
                    count, (void *)dims, dimNum);
    if (dims)
        memcpy(dims, item->description.dims, count * sizeof(*dims));
    return ACL_SUCCESS;
}

aclError dataset_lookup(const acltdtDataset *handle, struct dataset **out)
{
    return object_lookup(&dataset_type, handle, out);
}

acltdtDataset *acltdtCreateDataset(void)
{
    return handle_or_null(object_create(&dataset_type, sizeof(struct dataset)));
}

static void drop_received(struct dataset *dataset)
{
    if (!dataset->received)
        return;
    while (dataset->count) {
        struct object *item = object_find(&item_type, dataset->items[--dataset->count]);
        if (item)
            object_retire(item);
    }
    free(dataset->received);
    dataset->received = NULL;
}

aclError acltdtDestroyDataset(acltdtDataset *handle)
{
    struct dataset *dataset;
    aclError err = dataset_lookup(handle, &dataset);
    if (!err)
        err = object_retire(&dataset->object);
    if (!err)
        drop_received(dataset);
    return err;
}

static aclError append_item(struct dataset *dataset, acltdtDataItem *item)
{
    acltdtDataItem **items = reallocarray(dataset->items, dataset->count + 1, sizeof(item));
    if (!items)
        return fail_no_memory();
    items[dataset->count++] = item;
    dataset->items = items;
    return ACL_SUCCESS;
}

aclError acltdtAddDataItem(acltdtDataset *handle, acltdtDataItem *dataItem)
{
    struct dataset *dataset;
    const struct item *item;
    aclError err = dataset_lookup(handle, &dataset);
    if (!err)
        err = object_lookup(&item_type, dataItem, &item);
    if (err)
        return err;
    if (dataset->received)
        return fail(ACL_ERROR_FEATURE_UNSUPPORTED, "a dataset that has received takes no items");

    bool on_host = item->data && place_is_host(memory_place(item->data));
    bool on_device = item->data && !on_host;
    if ((on_host && dataset->has_device_data) || (on_device && dataset->has_host_data))
        return fail(ACL_ERROR_INVALID_PARAM, "a dataset cannot mix host and device data");
    dataset->has_host_data |= on_host;
    dataset->has_device_data |= on_device;
    return append_item(dataset, dataItem);
}

acltdtDataItem *acltdtGetDataItem(const acltdtDataset *handle, size_t index)
{
    const struct dataset *dataset = handle_find(&dataset_type, handle);
    if (dataset && index >= dataset->count)
        return fail_as_null(ACL_ERROR_INVALID_PARAM, "the dataset has %zu items; index is %zu",
                            dataset->count, index);
    return dataset ? dataset->items[index] : NULL;
}

size_t acltdtGetDatasetSize(const acltdtDataset *handle)
{
    const struct dataset *dataset = handle_find(&dataset_type, handle);
    return dataset ? dataset->count : 0;
}

/* Only a device program names a dataset. */
const char *acltdtGetDatasetName(const acltdtDataset *handle)
{
    return handle_find(&dataset_type, handle) ? "" : NULL;
}

static size_t packed_size(const struct description *description)
{
    return sizeof(*description) + align_up(description->size, _Alignof(struct description));
}

static aclError find_sendable(const acltdtDataItem *handle, const struct item **out)
{
    aclError err = object_lookup(&item_type, handle, out);
    if (err)
        return err;
    const struct description *description = &(*out)->description;
    if ((unsigned)description->tensor_type > ACL_TENSOR_DATA_ABNORMAL)
        return fail(ACL_ERROR_INVALID_PARAM, "an item of type %d cannot be sent",
                    description->tensor_type);
    if (description->size && (!(*out)->data || description->size >> 48))
        return fail(ACL_ERROR_INVALID_PARAM, "an item claims %zu bytes at %p", description->size,
                    (*out)->data);
    return ACL_SUCCESS;
}

aclError dataset_pack(const struct dataset *dataset, struct message **out)
{
    const struct item *item;
    size_t total = 0;
    for (size_t i = 0; i < dataset->count; i++) {
        aclError err = find_sendable(dataset->items[i], &item);
        if (err)
            return err;
        total = MIN(total + packed_size(&item->description), PTRDIFF_MAX);
    }
    struct message *message = message_create(total);
    if (!message)
        return fail_no_memory();

    char *at = message->bytes;
    for (size_t i = 0; i < dataset->count; i++, at += packed_size(&item->description)) {
        aclError err = find_sendable(dataset->items[i], &item);
        if (!err && item->description.size)
            err = copy_now(at + sizeof(item->description), item->data, item->description.size);
        if (err) {
            free(message);
            return err;
        }
        memcpy(at, &item->description, sizeof(item->description));
    }
    *out = message;
    return ACL_SUCCESS;
}

aclError dataset_unpack(struct dataset *dataset, struct message *message)
{
    if (dataset->count && !dataset->received) {
        free(message);
        return fail(ACL_ERROR_INVALID_PARAM,
                    "the dataset holds items of the caller's, so the message is lost; receive into "
                    "an empty dataset");
    }
    drop_received(dataset);
    dataset->received = message;

    aclError err = ACL_SUCCESS;
    for (size_t offset = 0; offset < message->size && !err;) {
        struct description *description = (void *)(message->bytes + offset);
        acltdtDataItem *item = create_item(description, description->size ? description + 1 : NULL);
        err = item ? append_item(dataset, item) : ACL_ERROR_RT_MEMORY_ALLOCATION;
        offset += packed_size(description);
    }
    return err;
}
