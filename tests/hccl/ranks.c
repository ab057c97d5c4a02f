#include "hccl/ranks.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_RANKS = 64,
    MOST_BLOCKS = 4096
};

static struct plan {
    struct world world;
    rank_function *function;
    const void *argument;
    bool is_bare;
} plan;

static struct shared {
    pthread_barrier_t barrier;
    HcclRootInfo root_info;
} *shared;

HcclRootInfo *root_info;
static _Thread_local void *blocks[MOST_BLOCKS], *copy;
static _Thread_local size_t block_count;

void meet_other_ranks(void)
{
    pthread_barrier_wait(&shared->barrier);
}

void *upload(const void *values, size_t bytes)
{
    assert_true(block_count < MOST_BLOCKS);
    void **block = &blocks[block_count++];
    assert_ok(aclrtMalloc(block, bytes + !bytes, ACL_MEM_MALLOC_NORMAL_ONLY));
    if (bytes)
        assert_ok(aclrtMemcpy(*block, bytes, values, bytes, ACL_MEMCPY_HOST_TO_DEVICE));
    return *block;
}

void *zeros(size_t bytes)
{
    void *values = calloc(1, bytes + 1), *block = upload(values, bytes);
    free(values);
    return block;
}

const void *download(const struct rank *rank, const void *device, size_t bytes)
{
    free(copy);
    copy = malloc(bytes + 1);
    assert_ok(aclrtSynchronizeStream(rank->stream));
    if (bytes)
        assert_ok(aclrtMemcpy(copy, bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    return copy;
}

static void *be_rank(void *argument)
{
    struct rank *rank = argument;
    assert_ok(aclrtSetDevice((int32_t)rank->id));
    assert_ok(aclrtCreateStream(&rank->stream));
    if (rank->id == 0)
        assert_ok(HcclGetRootInfo(root_info));
    meet_other_ranks();
    if (!plan.is_bare)
        assert_ok(HcclCommInitRootInfo(rank->size, root_info, rank->id, &rank->comm));
    plan.function(rank);
    assert_ok(aclrtDestroyStream(rank->stream));
    assert_ok(HcclCommDestroy(rank->comm));
    while (block_count)
        assert_ok(aclrtFree(blocks[--block_count]));
    free(copy);
    assert_ok(aclrtResetDevice((int32_t)rank->id));
    return NULL;
}

static void be_process(uint32_t process)
{
    struct rank ranks[MOST_RANKS];
    pthread_t threads[MOST_RANKS];
    const struct world world = plan.world;
    for (uint32_t id = process; id < world.size; id += world.processes) {
        ranks[id] = (struct rank){.id = id, .size = world.size, .argument = plan.argument};
        assert_int_equal(pthread_create(&threads[id], NULL, be_rank, &ranks[id]), 0);
    }
    for (uint32_t id = process; id < world.size; id += world.processes)
        pthread_join(threads[id], NULL);
}

static void be_launcher(const void *unused)
{
    (void)unused;
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrier_init(&shared->barrier, &attributes, plan.world.size);
    root_info = &shared->root_info;
    /* An assertion that fails on a thread must end its process, and say why. */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    for (uint32_t process = 0; process < plan.world.processes; process++) {
        if (fork() == 0) {
            be_process(process);
            exit(0);
        }
    }
    int highest = 0;
    for (int status; wait(&status) > 0;) {
        status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        highest = status > highest ? status : highest;
    }
    _exit(highest);
}

struct outcome run_ranks(struct world world, rank_function *function, const void *argument)
{
    plan = (struct plan){world, function, argument, false};
    return run_in_child(be_launcher, NULL);
}

struct outcome run_bare_ranks(struct world world, rank_function *function, const void *argument)
{
    plan = (struct plan){world, function, argument, true};
    return run_in_child(be_launcher, NULL);
}

void check_outcome(struct outcome outcome, const char *file, int line)
{
    if (outcome.status)
        print_error("the ranks ended with %d:\n%s", outcome.status, outcome.output);
    _assert_true(!outcome.status, "the ranks pass", file, line);
}
