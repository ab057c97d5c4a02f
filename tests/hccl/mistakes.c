/* What goes wrong between ranks, and what they are told. Each row is wrong, and then put right. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "hccl/ranks.h"

#define FP32 HCCL_DATA_TYPE_FP32
#define SUM HCCL_REDUCE_SUM
#define ON rank->comm, rank->stream

static bool is_mended;

/* Whether this rank makes the mistake. */
static bool errs(const struct rank *rank)
{
    return !is_mended && rank->id == 1;
}

static void expect_end(const struct rank *rank, const char *words)
{
    if (is_mended)
        assert_ok(aclrtSynchronizeStream(rank->stream));
    else
        assert_stream_fails(rank, words);
}

static void gather_uneven_batches(struct rank *rank)
{
    const uint64_t count = errs(rank) ? 64 : 4;
    float *all = zeros(3 * count * sizeof(float));
    assert_ok(HcclBarrier(ON));
    assert_ok(HcclAllGather(upload((float[64]){7}, sizeof(float[64])), all, count, FP32, ON));
    expect_end(rank, "rank 1: HcclAllGather of 64 FP32, at ");
    /* Nothing of a message that was not expected is stored. */
    const float *got = download(rank, all, 3 * count * sizeof(float));
    assert_true(got[count] == (is_mended ? 7.0F : 0));
    HcclResult later;
    assert_ok(HcclGetCommAsyncError(rank->comm, &later));
    assert_int_equal(later, is_mended ? HCCL_SUCCESS : HCCL_E_PARA);
}

static void differ_in_kind(struct rank *rank)
{
    void *buffer = zeros(16);
    assert_ok(errs(rank) ? HcclBroadcast(buffer, 4, FP32, 0, ON)
                         : HcclAllReduce(buffer, buffer, 4, FP32, SUM, ON));
    expect_end(rank, "ranks 0, 2: HcclAllReduce of 4 FP32, SUM, at ");
}

static void differ_in_type(struct rank *rank)
{
    assert_ok(HcclBroadcast(zeros(16), 4, errs(rank) ? HCCL_DATA_TYPE_INT32 : FP32, 0, ON));
    expect_end(rank, "rank 1: HcclBroadcast of 4 INT32");
}

static void differ_in_reduction(struct rank *rank)
{
    assert_ok(HcclAllReduce(zeros(16), zeros(16), 4, FP32, errs(rank) ? HCCL_REDUCE_MAX : SUM, ON));
    expect_end(rank, "rank 1: HcclAllReduce of 4 FP32, MAX");
}

static void differ_in_root(struct rank *rank)
{
    assert_ok(HcclBroadcast(zeros(16), 4, FP32, errs(rank), ON));
    expect_end(rank, "rank 1: HcclBroadcast of 4 FP32, root 1");
}

static void send_more_than_is_expected(struct rank *rank)
{
    if (rank->id == 2)
        return;
    assert_ok(rank->id ? HcclSend(zeros(64), errs(rank) ? 16 : 4, FP32, 0, ON)
                       : HcclRecv(zeros(16), 4, FP32, 1, ON));
    expect_end(rank, "rank 0: HcclRecv of 4 FP32 from rank 1");
}

static void differ_in_one_block(struct rank *rank)
{
    const uint64_t sent[] = {errs(rank) ? 2 : 1, 1, 1}, expected[] = {1, 1, 1},
                   places[] = {0, 2, 4};
    assert_ok(HcclAlltoAllV(zeros(32), sent, places, FP32, zeros(32), expected, places, FP32, ON));
    assert_ok(HcclBarrier(ON));
    expect_end(rank, "rank 1 sends 2 elements, where rank 0 expects 1");
}

static void differ_in_a_list(struct rank *rank)
{
    const uint64_t counts[] = {1, 1, errs(rank) ? 2 : 1}, places[] = {0, 2, 4};
    assert_ok(HcclAllGatherV(zeros(4), 1, zeros(32), counts, places, FP32, ON));
    expect_end(rank, "give different lists of counts");
}

static void drop_an_operation(struct rank *rank)
{
    aclrtNotify never;
    assert_ok(aclrtCreateNotify(&never, 0));
    if (errs(rank))
        assert_ok(aclrtWaitAndResetNotify(never, rank->stream, 0));
    assert_ok(HcclBarrier(ON));
    if (errs(rank))
        assert_ok(aclrtStreamAbort(rank->stream));
    else
        expect_end(rank, "failed on rank 1");
    meet_other_ranks();
    assert_ok(aclrtDestroyNotify(never));
}

static void wait_for_a_send_first(struct rank *rank)
{
    void *word = zeros(4);
    if (rank->id == 2)
        return;
    const bool receives = is_mended && rank->id == 1;
    assert_ok((receives ? HcclRecv : HcclSend)(word, 1, FP32, !rank->id, ON));
    expect_end(rank, "deadlock");
}

static void leave_early(struct rank *rank)
{
    assert_ok(HcclBarrier(ON));
    assert_ok(HcclAllReduce(zeros(4), zeros(4), errs(rank) ? 0 : 1, FP32, SUM, ON));
    if (!errs(rank))
        expect_end(rank, "rank 1 last called HcclAllReduce of 0 FP32, SUM, which takes no part");
}

static void exit_early(struct rank *rank)
{
    if (errs(rank))
        _exit(0);
    assert_ok(HcclBarrier(ON));
    expect_end(rank, "has exited or was killed, while rank");
}

static void send_first(struct rank *rank)
{
    void *out = zeros(4), *in = zeros(4);
    const uint32_t next = (rank->id + 1) % 3, previous = (rank->id + 2) % 3;
    const bool receives_first = is_mended && rank->id == 1;
    if (receives_first)
        assert_ok(HcclRecv(in, 1, FP32, previous, ON));
    assert_ok(HcclSend(out, 1, FP32, next, ON));
    if (!receives_first)
        assert_ok(HcclRecv(in, 1, FP32, previous, ON));
    expect_end(rank, "rank 1 is in HcclSend of 1 FP32 to rank 2, at ");
}

static void cross_two_communicators(struct rank *rank)
{
    HcclComm second;
    HcclCommConfig config;
    HcclCommConfigInit(&config);
    assert_ok(HcclCreateSubCommConfig(&rank->comm, 3, (uint32_t[]){0, 1, 2}, 1, rank->id, &config,
                                      &second));
    assert_ok(HcclBarrier(errs(rank) ? second : rank->comm, rank->stream));
    assert_ok(HcclBarrier(errs(rank) ? rank->comm : second, rank->stream));
    /* The first rank to fail goes on to its other barrier, which may release the rest. */
    const aclError err = aclrtSynchronizeStream(rank->stream);
    assert_true(!err || (!is_mended && strstr(aclGetRecentErrMsg(), "deadlock")));
    assert_ok(HcclCommDestroy(second));
}

static void refill_during_a_broadcast(struct rank *rank)
{
    void *weights = zeros(1024);
    aclrtStream other;
    assert_ok(aclrtCreateStream(&other));
    assert_ok(HcclBroadcast(weights, 256, FP32, 1, ON));
    assert_ok(aclrtMemsetAsync(weights, 1024, 1, 1024, errs(rank) ? other : rank->stream));
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(aclrtDestroyStream(other));
}

static void send_before_the_producer(struct rank *rank)
{
    void *packed = zeros(1024), *sum = zeros(1024);
    aclrtStream producer;
    assert_ok(aclrtCreateStream(&producer));
    assert_ok(aclrtMemsetAsync(packed, 1024, 1, 1024, producer));
    if (!errs(rank))
        assert_ok(aclrtSynchronizeStream(producer));
    assert_ok(HcclAllReduce(packed, sum, 256, FP32, SUM, ON));
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(aclrtDestroyStream(producer));
}

static void give_host_memory(struct rank *rank)
{
    void *pinned;
    assert_ok(aclrtMallocHost(&pinned, 16));
    assert_ok(HcclBroadcast(errs(rank) ? pinned : zeros(16), 4, FP32, 0, ON));
    const char *const words = "a buffer must be memory of device 1, but is";
    if (errs(rank)) {
        assert_int_not_equal(aclrtSynchronizeStream(rank->stream), 0);
        assert_contains(aclGetRecentErrMsg(), words);
    } else {
        expect_end(rank, words);
    }
    assert_ok(aclrtFreeHost(pinned));
}

static const struct mistake {
    rank_function *make;
    const char *words; /* of the checker's finding */
    bool needs_checker;
} mistakes[] = {
    {gather_uneven_batches, "disagree on the count of collective 2", false},
    {differ_in_kind, "disagree on the kind of collective 1", false},
    {differ_in_type, "disagree on the element type", false},
    {differ_in_reduction, "disagree on the reduction", false},
    {differ_in_root, "disagree on the root", false},
    {send_more_than_is_expected, "disagree on the count of a send", false},
    {differ_in_one_block, "disagree on the count of collective 1", false},
    {differ_in_a_list, "disagree on the count of collective 1", false},
    {drop_an_operation, "its stream dropped it", false},
    {wait_for_a_send_first, "deadlock: each of these ranks", false},
    {leave_early, "rank 1 has destroyed its communicator", false},
    {exit_early, "rank 1 has made no call on it", false},
    {send_first, "deadlock: each of these ranks", false},
    {cross_two_communicators, ", on the communicator \"hccl_", false},
    {refill_during_a_broadcast, "race", true},
    {send_before_the_producer, "race", true},
    {give_host_memory, "must be memory of device 1", false},
};

TEST_ROWS(a_mistake_is_explained_with_and_without_the_checker, mistakes)
{
    stay_unchecked();
    const struct world world = {3, 3};
    if (!row->needs_checker) {
        const struct outcome plain = run_ranks(world, row->make, NULL);
        check_outcome(plain, __FILE__, __LINE__);
        assert_contains(plain.output, row->words);
    }
    setenv("BELAY_CHECK", "1", 1);
    const struct outcome checked = run_ranks(world, row->make, NULL);
    assert_contains(checked.output, "belay: error [1] ");
    assert_contains(checked.output, row->words);
    assert_contains(checked.output, "mistakes.c:");
    assert_int_equal(checked.status, 66);
}

TEST_ROWS(the_same_program_is_clean_once_mended, mistakes)
{
    is_mended = true;
    setenv("BELAY_CHECK", "1", 1);
    setenv("BELAY_STRICT", "1", 1);
    assert_ranks_pass((struct world){3, 3}, row->make, NULL);
}

TEST(threads_that_send_first_are_a_deadlock_too)
{
    stay_unchecked();
    assert_ranks_pass((struct world){3, 1}, send_first, NULL);
}

/* Rank 0 receives from rank 1 early, which replies only to what rank 0 passes on from rank 2. */
static void pass_along_slowly(struct rank *rank)
{
    void *word = zeros(4), *reply = zeros(4);
    aclrtStream early;
    assert_ok(aclrtCreateStream(&early));
    if (rank->id == 2) {
        /* Until the others have waited long enough to be taken for a cycle. */
        while (!strstr(read_text_file("/proc/self/fd/2"), "it still needs"))
            usleep(100000);
    } else {
        if (rank->id == 0)
            assert_ok(HcclRecv(reply, 1, FP32, 1, rank->comm, early));
        assert_ok(HcclRecv(word, 1, FP32, rank->id ? 0 : 2, ON));
        assert_ok(aclrtSynchronizeStream(rank->stream));
    }
    assert_ok(HcclSend(word, 1, FP32, rank->id ? 0 : 1, ON));
    assert_ok(aclrtSynchronizeDevice());
    assert_ok(aclrtDestroyStream(early));
}

TEST(a_receive_that_is_posted_early_is_no_deadlock)
{
    stay_unchecked();
    assert_ranks_pass((struct world){3, 3}, pass_along_slowly, NULL);
}

static void die_in_the_middle(struct rank *rank)
{
    void *buffer = zeros(4 << 20);
    aclError err = ACL_SUCCESS;
    for (int step = 0; !err; step++) {
        assert_ok(HcclAllReduce(buffer, buffer, 1 << 20, FP32, SUM, ON));
        if (rank->id == 2 && step == 2) {
            usleep(*(const unsigned *)rank->argument);
            raise(SIGKILL);
        }
        err = aclrtSynchronizeStream(rank->stream);
    }
    assert_contains(aclGetRecentErrMsg(), "rank 2 (process ");
    print_message("rank %u was told\n", rank->id);
}

static const unsigned microseconds[] = {0, 500, 2000};

TEST_ROWS(every_rank_learns_of_one_that_is_killed, microseconds)
{
    stay_unchecked();
    const struct outcome outcome = run_ranks((struct world){4, 4}, die_in_the_middle, row);
    assert_contains(outcome.output, "rank 0 was told");
    assert_contains(outcome.output, "rank 1 was told");
    assert_contains(outcome.output, "rank 3 was told");
}

static void stay_away(struct rank *rank)
{
    if (rank->id != 1) {
        assert_ok(HcclBarrier(ON));
        assert_stream_fails(rank, "HCCL_EXEC_TIMEOUT");
    }
    meet_other_ranks();
}

TEST(a_rank_that_stays_away_is_named_before_the_timeout)
{
    stay_unchecked();
    setenv("HCCL_EXEC_TIMEOUT", "7", 1);
    const struct outcome outcome = run_ranks((struct world){2, 2}, stay_away, NULL);
    check_outcome(outcome, __FILE__, __LINE__);
    assert_contains(outcome.output,
                    "it still needs rank 1\n  rank 1 has made no call on it\nbelay: ");
}

static void come_late(struct rank *rank)
{
    while (rank->id == 1 && !strstr(read_text_file("/proc/self/fd/2"), "had not"))
        usleep(100000);
    assert_ok(HcclCommInitRootInfo(rank->size, root_info, rank->id, &rank->comm));
}

TEST(a_rank_that_is_late_to_make_the_communicator_is_named)
{
    stay_unchecked();
    const struct outcome outcome = run_bare_ranks((struct world){3, 3}, come_late, NULL);
    check_outcome(outcome, __FILE__, __LINE__);
    assert_contains(outcome.output, "ranks 0, 2 came to make the communicator");
    assert_contains(outcome.output, "rank 1 had not. HCCL_CONNECT_TIMEOUT allows 120 s");
}
