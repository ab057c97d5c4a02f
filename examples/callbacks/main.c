/* Runs host code in stream order: on the runtime's thread, and on a thread of the program's. */
#include "acl/acl.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check((call), #call)

enum {
    ROUNDS = 3,
    POLL_MS = 20
};

struct job {
    const char *runner;
    aclrtStream stream;
    uint8_t *on_device, *on_host;
    int total;
};

static pthread_barrier_t subscribed;
static atomic_bool is_finished;

static void check(aclError result, const char *call)
{
    if (result == ACL_SUCCESS)
        return;
    const char *reason = aclGetRecentErrMsg();
    fprintf(stderr, "%s failed with %d: %s\n", call, result, reason ? reason : "");
    exit(EXIT_FAILURE);
}

/* The stream is held until this returns, so the next copy cannot overwrite the byte. */
static void consume(void *argument)
{
    struct job *job = argument;
    job->total += *job->on_host;
    printf("%s received %d\n", job->runner, *job->on_host);
}

static void produce(const struct job *job, int value)
{
    CHECK(aclrtMemsetAsync(job->on_device, 1, value, 1, job->stream));
    CHECK(aclrtMemcpyAsync(job->on_host, 1, job->on_device, 1, ACL_MEMCPY_DEVICE_TO_HOST,
                           job->stream));
}

static void use_host_functions(struct job *job)
{
    for (int round = 1; round <= ROUNDS; round++) {
        produce(job, round);
        CHECK(aclrtLaunchHostFunc(job->stream, consume, job));
    }
    CHECK(aclrtSynchronizeStream(job->stream));
}

static void *serve(void *context)
{
    CHECK(aclrtSetCurrentContext(context));
    pthread_barrier_wait(&subscribed);
    while (!is_finished) {
        aclError result = aclrtProcessReport(POLL_MS);
        if (result != ACL_ERROR_RT_REPORT_TIMEOUT)
            check(result, "aclrtProcessReport");
    }
    return NULL;
}

static void use_subscribed_thread(struct job *job)
{
    aclrtContext context;
    pthread_t thread;
    CHECK(aclrtGetCurrentContext(&context));
    CHECK(pthread_barrier_init(&subscribed, NULL, 2));
    CHECK(pthread_create(&thread, NULL, serve, context));
    CHECK(aclrtSubscribeReport((uint64_t)thread, job->stream));
    pthread_barrier_wait(&subscribed);
    for (int round = 1; round <= ROUNDS; round++) {
        produce(job, round);
        CHECK(aclrtLaunchCallback(consume, job, ACL_CALLBACK_BLOCK, job->stream));
    }
    CHECK(aclrtSynchronizeStream(job->stream));
    is_finished = true;
    CHECK(pthread_join(thread, NULL));
    CHECK(aclrtUnSubscribeReport((uint64_t)thread, job->stream));
}

/* Each way gets a stream of its own, since one stream cannot have both. */
static bool run(const char *runner, void (*use)(struct job *))
{
    struct job job = {.runner = runner};
    CHECK(aclrtCreateStream(&job.stream));
    CHECK(aclrtMalloc((void **)&job.on_device, 1, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtMallocHost((void **)&job.on_host, 1));
    use(&job);
    CHECK(aclrtFreeHost(job.on_host));
    CHECK(aclrtFree(job.on_device));
    CHECK(aclrtDestroyStream(job.stream));
    return job.total == ROUNDS * (ROUNDS + 1) / 2;
}

int main(void)
{
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    bool is_right = run("The host function", use_host_functions);
    is_right &= run("The subscribed thread", use_subscribed_thread);
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
