/* Every operation, against a plain reference. */
#include <stdlib.h>

#include "hccl/ranks.h"

static const struct world worlds[] = {{1, 1}, {2, 1}, {2, 2}, {3, 1},
                                      {3, 3}, {8, 1}, {8, 8}, {8, 3}};

/* Around a pipe's unit, and large enough for two rounds and to go round a pipe's ring. */
static uint64_t count_for(const struct rank *rank, unsigned round)
{
    static const uint64_t counts[] = {0, 1, 17, 4099};
    return round < 4 ? counts[round] : rank->size > 3 ? 20011 : 300007;
}

#define EACH_COUNT(count)                                                                          \
    for (uint64_t round_ = 0, count; round_ < 5 && (count = count_for(rank, round_), 1); round_++)

static int32_t value(uint64_t rank, uint64_t index)
{
    return (int32_t)((rank * 7919 + index * 31) % 2003) - 1000;
}

static int32_t sum(const struct rank *rank, uint64_t index)
{
    int32_t total = 0;
    for (uint32_t each = 0; each < rank->size; each++)
        total += value(each, index);
    return total;
}

/* `count` of this rank's values, after `lead` zeros, in a buffer of `total` and one more zero. */
static int32_t *values_at(const struct rank *rank, uint64_t count, uint64_t lead, uint64_t total)
{
    int32_t *host = calloc(total + 1, sizeof(*host));
    for (uint64_t i = 0; i < count; i++)
        host[lead + i] = value(rank->id, i);
    int32_t *device = upload(host, (total + 1) * sizeof(*host));
    free(host);
    return device;
}

static int32_t *values(const struct rank *rank, uint64_t count)
{
    return values_at(rank, count, 0, count);
}

static int32_t *room(uint64_t count)
{
    return zeros((count + 1) * sizeof(int32_t));
}

/* `expected` is in the index i. The element after the last must still be zero. */
#define EXPECT(buffer, count, expected)                                                            \
    do {                                                                                           \
        const int32_t *got = download(rank, buffer, ((count) + 1) * sizeof(int32_t));              \
        for (uint64_t i = 0; i < (count); i++) {                                                   \
            if (got[i] != (expected))                                                              \
                assert_int_equal(got[i], expected);                                                \
        }                                                                                          \
        assert_int_equal(got[count], 0);                                                           \
    } while (0)

#define INT32 HCCL_DATA_TYPE_INT32
#define ON rank->comm, rank->stream

static void reduce(struct rank *rank)
{
    const uint32_t root = rank->size - 1;
    EACH_COUNT(count)
    {
        int32_t *in = values(rank, count), *out = room(count), *at_root = room(count);
        assert_ok(HcclAllReduce(in, out, count, INT32, HCCL_REDUCE_SUM, ON));
        assert_ok(HcclReduce(in, at_root, count, INT32, HCCL_REDUCE_SUM, root, ON));
        assert_ok(HcclAllReduce(in, in, count, INT32, HCCL_REDUCE_SUM, ON));
        EXPECT(out, count, sum(rank, i));
        EXPECT(at_root, count, rank->id == root ? sum(rank, i) : 0);
        EXPECT(in, count, sum(rank, i));

        in = values(rank, count * rank->size);
        assert_ok(HcclReduceScatter(in, out, count, INT32, HCCL_REDUCE_SUM, ON));
        EXPECT(out, count, sum(rank, rank->id * count + i));
        assert_ok(HcclReduceScatter(in, in + rank->id * count, count, INT32, HCCL_REDUCE_SUM, ON));
        EXPECT(in, count * rank->size, i / count == rank->id ? sum(rank, i) : value(rank->id, i));
    }
}

static void spread(struct rank *rank)
{
    const uint32_t root = rank->size / 2, size = rank->size, id = rank->id;
    EACH_COUNT(count)
    {
        int32_t *own = values(rank, count), *all = values(rank, count * size),
                *out = room(count * size);
        assert_ok(HcclAllGather(own, out, count, INT32, ON));
        EXPECT(out, count * size, value(i / count, i % count));
        assert_ok(HcclAlltoAll(all, count, INT32, out, count, INT32, ON));
        EXPECT(out, count * size, value(i / count, id * count + i % count));
        assert_ok(HcclBroadcast(own, count, INT32, root, ON));
        EXPECT(own, count, value(root, i));
        assert_ok(HcclScatter(id == root ? all : NULL, own, count, INT32, root, ON));
        assert_ok(HcclBarrier(ON));
        EXPECT(own, count, value(root, id * count + i));

        all = values_at(rank, count, id * count, count * size);
        assert_ok(HcclAllGather(all + id * count, all, count, INT32, ON));
        EXPECT(all, count * size, value(i / count, i % count));
    }
}

/* Rank i has i * STEP elements, so rank 0 has none, and the blocks are in reverse with gaps. */
enum {
    STEP = 13,
    SLOT = 8 * STEP
};

static void uneven(struct rank *rank)
{
    const uint64_t size = rank->size, id = rank->id, own = id * STEP;
    uint64_t counts[8], places[8], equal[8], matrix[64];
    for (uint64_t each = 0; each < size; each++) {
        counts[each] = each * STEP;
        places[each] = (size - 1 - each) * SLOT;
        equal[each] = own;
        for (uint64_t to = 0; to < size; to++)
            matrix[each * size + to] = each * STEP;
    }
    int32_t *out = room(size * SLOT), *all = values(rank, size * SLOT), *reduced = room(own);
    assert_ok(HcclAllGatherV(own ? values(rank, own) : NULL, own, out, counts, places, INT32, ON));
    EXPECT(out, size * SLOT,
           i % SLOT < counts[size - 1 - i / SLOT] ? value(size - 1 - i / SLOT, i % SLOT) : 0);
    assert_ok(HcclReduceScatterV(all, counts, places, reduced, own, INT32, HCCL_REDUCE_SUM, ON));
    EXPECT(reduced, own, sum(rank, places[id] + i));
    assert_ok(HcclAlltoAllV(all, equal, places, INT32, out, counts, places, INT32, ON));
    EXPECT(out, size * SLOT,
           i % SLOT < counts[size - 1 - i / SLOT]
               ? value(size - 1 - i / SLOT, places[id] + i % SLOT)
               : 0);

    const uint64_t total = size * (size - 1) / 2 * STEP;
    out = room(total);
    assert_ok(HcclAlltoAllVC(all, matrix, INT32, out, INT32, ON));
    const int32_t *got = download(rank, out, (total + 1) * sizeof(*got));
    for (uint64_t from = 0; from < size; from++) {
        for (uint64_t i = 0; i < counts[from]; i++)
            assert_int_equal(*got++, value(from, id * counts[from] + i));
    }
    assert_int_equal(*got, 0);
}

static void ring(struct rank *rank)
{
    const uint32_t next = (rank->id + 1) % rank->size,
                   previous = (rank->id + rank->size - 1) % rank->size;
    EACH_COUNT(count)
    {
        int32_t *own = values(rank, count + 1), *first = room(count), *second = room(count);
        HcclSendRecvItem items[] = {{HCCL_SEND, own, count, INT32, next},
                                    {HCCL_SEND, own + 1, count, INT32, next},
                                    {HCCL_RECV, first, count, INT32, previous},
                                    {HCCL_RECV, second, count, INT32, previous}};
        assert_ok(HcclBatchSendRecv(items, 4, ON));
        EXPECT(first, count, value(previous, i));
        EXPECT(second, count, value(previous, i + 1));

        assert_ok(HcclGroupStart());
        assert_ok(HcclSend(own, count, INT32, previous, ON));
        assert_ok(HcclRecv(second, count, INT32, next, ON));
        assert_ok(HcclGroupEnd());
        EXPECT(second, count, value(next, i));

        if (rank->id > 0)
            assert_ok(HcclRecv(own, count, INT32, previous, ON));
        if (next > 0)
            assert_ok(HcclSend(own, count, INT32, next, ON));
        assert_ok(HcclBroadcast(own, count, INT32, rank->size - 1, ON));
        EXPECT(own, count + 1, value(i < count ? 0 : rank->id, i));
    }
}

static void everything(struct rank *rank)
{
    reduce(rank);
    spread(rank);
    uneven(rank);
    ring(rank);
}

TEST_ROWS(every_operation_gives_the_reference, worlds)
{
    assert_ranks_pass(*row, everything, NULL);
}

/* Ranks 0, 1 and 2 give these; the four results follow. */
static const double terms[] = {3, -5, 2}, results[] = {0, -30, 3, -5};

static void encode(HcclDataType type, double number, void *out)
{
    const float single = (float)number;
    const union {
        int64_t integer;
        float single;
        aclFloat16 half;
    } as = {.integer = (int64_t)number}, as_single = {.single = single},
      as_half = {.half = aclFloatToFloat16(single)};
    if (type == HCCL_DATA_TYPE_BFP16)
        memcpy(out, (const char *)&single + 2, 2);
    else
        memcpy(out,
               type == HCCL_DATA_TYPE_FP32   ? (const void *)&as_single
               : type == HCCL_DATA_TYPE_FP16 ? (const void *)&as_half
                                             : &as,
               8);
}

static void reduce_each_type(struct rank *rank)
{
    static const struct {
        HcclDataType type;
        size_t size;
    } types[] = {{HCCL_DATA_TYPE_INT8, 1},  {HCCL_DATA_TYPE_INT16, 2}, {HCCL_DATA_TYPE_INT32, 4},
                 {HCCL_DATA_TYPE_INT64, 8}, {HCCL_DATA_TYPE_FP16, 2},  {HCCL_DATA_TYPE_FP32, 4},
                 {HCCL_DATA_TYPE_BFP16, 2}};
    for (size_t t = 0; t < sizeof(types) / sizeof(types[0]); t++) {
        const HcclDataType type = types[t].type;
        for (HcclReduceOp op = HCCL_REDUCE_SUM; op <= HCCL_REDUCE_MIN; op++) {
            char own[8] = {0}, expected[8];
            encode(type, terms[rank->id], own);
            encode(type, results[op], expected);
            void *buffer = upload(own, sizeof(own));
            if (op == HCCL_REDUCE_PROD &&
                (type == HCCL_DATA_TYPE_INT16 || type == HCCL_DATA_TYPE_BFP16)) {
                assert_code(HcclAllReduce(buffer, buffer, 1, type, op, ON), HCCL_E_NOT_SUPPORT);
                continue;
            }
            assert_ok(HcclAllReduce(buffer, buffer, 1, type, op, ON));
            assert_memory_equal(download(rank, buffer, sizeof(own)), expected, types[t].size);
        }
    }
    /* In any other order the 1 would survive. */
    float *sum = upload(&(float[]){1, 1e8F, -1e8F}[rank->id], sizeof(float));
    assert_ok(HcclAllReduce(sum, sum, 1, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, ON));
    assert_true(*(const float *)download(rank, sum, sizeof(float)) == 0);
}

TEST(every_type_is_reduced_in_the_order_of_the_ranks)
{
    assert_ranks_pass((struct world){3, 2}, reduce_each_type, NULL);
}

static void replay(struct rank *rank)
{
    int32_t *buffer = values(rank, 100);
    aclmdlRI graph;
    assert_ok(aclmdlRICaptureBegin(rank->stream, ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL));
    assert_ok(HcclAllReduce(buffer, buffer, 100, INT32, HCCL_REDUCE_SUM, ON));
    assert_ok(aclmdlRICaptureEnd(rank->stream, &graph));
    for (int i = 0; i < 3; i++)
        assert_ok(aclmdlRIExecuteAsync(graph, rank->stream));
    assert_ok(HcclAllReduce(buffer, buffer, 100, INT32, HCCL_REDUCE_SUM, ON));
    EXPECT(buffer, 100, 27 * sum(rank, i));
    assert_ok(aclmdlRIDestroy(graph));
}

TEST(a_captured_collective_communicates_at_each_replay)
{
    assert_ranks_pass((struct world){3, 2}, replay, NULL);
}

static void use_two_streams(struct rank *rank)
{
    aclrtStream other;
    assert_ok(aclrtCreateStream(&other));
    int32_t *buffers[20];
    for (uint64_t i = 0; i < 20; i++)
        buffers[i] = values(rank, 10 + i);
    for (uint64_t i = 0; i < 20; i++)
        assert_ok(HcclAllReduce(buffers[i], buffers[i], 10 + i, INT32, HCCL_REDUCE_SUM, rank->comm,
                                (i + rank->id) % 3 ? other : rank->stream));
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(aclrtDestroyStream(other));
    for (uint64_t each = 0; each < 20; each++)
        EXPECT(buffers[each], 10 + each, sum(rank, i));
}

TEST(operations_on_different_streams_pair_in_the_order_of_their_calls)
{
    assert_ranks_pass((struct world){2, 2}, use_two_streams, NULL);
}

static void reduce_once(struct rank *rank)
{
    int32_t *buffer = values(rank, 5000);
    assert_ok(HcclAllReduce(buffer, buffer, 5000, INT32, HCCL_REDUCE_SUM, ON));
    EXPECT(buffer, 5000, sum(rank, i));
}

TEST(sixty_four_ranks_complete_an_all_reduce)
{
    setenv("BELAY_DEVICES", "64", 1);
    setenv("HCCL_BUFFSIZE", "1", 1);
    assert_ranks_pass((struct world){64, 4}, reduce_once, NULL);
}
