/* What the checker costs. Each figure comes from a fresh process, with the checker off and on. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_neg.h"
#include "belay/kernel_abi.h"
#include "support/measure.h"

enum {
    MAX_STREAMS = 1900,
    SAMPLES = 3,
    GRAPH_NODES = 100,
    LARGE = 256 << 20,
};

struct bench {
    aclrtStream streams[MAX_STREAMS];
    size_t stream_count;
    aclrtEvent events[MAX_STREAMS];
    char *device, *pinned;
};

struct workload {
    const char *name;
    void (*step)(const struct bench *bench, size_t i);
    size_t steps, tasks_per_step, streams, bytes;
};

struct cost {
    double elapsed, cpu; /* seconds for a task; the second counts all threads */
    double peak_mib;
};

static aclrtStream stream_for(const struct bench *bench, size_t i)
{
    return bench->streams[i % bench->stream_count];
}

static void copy(const struct bench *bench, size_t i, void *to, const void *from, size_t size)
{
    MUST(aclrtMemcpyAsync(to, size, from, size, ACL_MEMCPY_DEFAULT, stream_for(bench, i)));
}

/* Every stream reads one word, and writes a word of its own. */
static void queue_copy(const struct bench *bench, size_t i)
{
    copy(bench, i, bench->device + 4 + 4 * (i % bench->stream_count), bench->device, 4);
}

static void copy_and_wait(const struct bench *bench, size_t i)
{
    queue_copy(bench, i);
    MUST(aclrtSynchronizeStream(stream_for(bench, i)));
}

static void append_to_log(const struct bench *bench, size_t i)
{
    copy(bench, i, bench->device + 4 + 4 * (i % 1000000), bench->device, 4);
}

static void scatter(const struct bench *bench, size_t i)
{
    copy(bench, i, bench->device + 64 + 64 * (i * 2654435761U % 10007), bench->device, 4);
}

static void do_nothing(const void *args)
{
    (void)args;
}

static void launch_kernel(const struct bench *bench, size_t i)
{
    static const struct belay_param pointer = {0, sizeof(void *), BELAY_PARAM_POINTER};
    static const struct belay_kernel idle = {
        BELAY_KERNEL_ABI_VERSION, .name = "idle",    .entry = do_nothing,        .params = &pointer,
        .param_count = 1,         .vector_share = 1, .args_size = sizeof(void *)};
    MUST(belay_launch(&idle, 1, stream_for(bench, i), &bench->device));
}

static void run_operator(const struct bench *bench, size_t i)
{
    static aclTensor *tensor;
    static const int64_t length = 16, stride = 1;
    if (!tensor)
        tensor = aclCreateTensor(&length, 1, ACL_FLOAT, &stride, 0, ACL_FORMAT_ND, &length, 1,
                                 bench->device);
    uint64_t workspace_size;
    aclOpExecutor *executor;
    MUST(aclnnNegGetWorkspaceSize(tensor, tensor, &workspace_size, &executor));
    MUST(aclnnNeg(bench->device + 64, workspace_size, executor, stream_for(bench, i)));
}

static void replay_graph(const struct bench *bench, size_t i)
{
    static aclmdlRI graph;
    if (!graph) {
        MUST(aclmdlRICaptureBegin(stream_for(bench, i), ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
        for (size_t node = 0; node < GRAPH_NODES; node++)
            append_to_log(bench, node);
        MUST(aclmdlRICaptureEnd(stream_for(bench, i), &graph));
    }
    MUST(aclmdlRIExecuteAsync(graph, stream_for(bench, i)));
}

static void hop(const struct bench *bench, size_t i)
{
    copy(bench, i, bench->device + 4, bench->device, 4);
    aclrtEvent event = bench->events[i % bench->stream_count];
    MUST(aclrtRecordEvent(event, stream_for(bench, i)));
    MUST(aclrtStreamWaitEvent(stream_for(bench, i + 1), event));
}

static void queue_pinned_copy(const struct bench *bench, size_t i)
{
    copy(bench, i, bench->pinned + 4096 * (i % 64), bench->device, 4096);
}

static void download_and_use(const struct bench *bench, size_t i)
{
    queue_pinned_copy(bench, i);
    MUST(aclrtSynchronizeStream(stream_for(bench, i)));
    bench->pinned[4096 * (i % 64)]++;
}

static void download_part_and_use(const struct bench *bench, size_t i)
{
    copy(bench, i, bench->pinned + 64 * (i % 64), bench->device, 64);
    MUST(aclrtSynchronizeStream(stream_for(bench, i)));
    bench->pinned[64 * (i % 64)]++;
}

static void upload_large(const struct bench *bench, size_t i)
{
    copy(bench, i, bench->device, bench->pinned, LARGE);
    MUST(aclrtSynchronizeStream(stream_for(bench, i)));
}

static const struct workload workloads[] = {
    {"queue a device copy, 100,000 tasks", queue_copy, 100000, 1, 1, 1 << 20},
    {"queue a device copy, 1,000,000 tasks", queue_copy, 1000000, 1, 1, 1 << 20},
    {"queue a device copy, 10,000,000 tasks", queue_copy, 10000000, 1, 1, 1 << 20},
    {"the same, 1,900 streams", queue_copy, 300000, 1, MAX_STREAMS, 1 << 20},
    {"each to new bytes, 1,000,000 tasks", append_to_log, 1000000, 1, 1, 8 << 20},
    {"each to new bytes, 10,000,000 tasks", append_to_log, 10000000, 1, 1, 8 << 20},
    {"each to one of 10,000 scattered places", scatter, 300000, 1, 1, 1 << 20},
    {"queue a kernel", launch_kernel, 100000, 1, 1, 1 << 20},
    {"queue an operator", run_operator, 100000, 1, 1, 1 << 20},
    {"replay a graph of 100 copies", replay_graph, 3000, GRAPH_NODES, 1, 1 << 20},
    {"copy and wait", copy_and_wait, 100000, 1, 1, 1 << 20},
    {"copy and wait, 1,900 streams", copy_and_wait, 100000, 1, MAX_STREAMS, 1 << 20},
    {"copy, record and wait, 2 streams", hop, 50000, 3, 2, 1 << 20},
    {"copy, record and wait, 1,900 streams", hop, 50000, 3, MAX_STREAMS, 1 << 20},
    {"queue a pinned copy", queue_pinned_copy, 100000, 1, 1, 1 << 20},
    {"pinned copy, wait, and use", download_and_use, 30000, 1, 1, 1 << 20},
    {"pinned copy of part of a page, wait, and use", download_part_and_use, 30000, 1, 1, 1 << 20},
    {"copy 256 MiB from pinned memory", upload_large, 5, 1, 1, LARGE},
};

static double cpu_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static struct cost run(const struct workload *workload)
{
    static struct bench bench;
    MUST(aclrtSetDevice(0));
    bench.stream_count = workload->streams;
    for (size_t i = 0; i < bench.stream_count; i++) {
        MUST(aclrtCreateStream(&bench.streams[i]));
        MUST(aclrtCreateEventExWithFlag(&bench.events[i], ACL_EVENT_SYNC));
    }
    MUST(aclrtMalloc((void **)&bench.device, workload->bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    MUST(aclrtMallocHost((void **)&bench.pinned, workload->bytes));
    MUST(aclrtMemset(bench.device, workload->bytes, 1, workload->bytes));
    memset(bench.pinned, 1, workload->bytes);
    workload->step(&bench, 0);
    MUST(aclrtSynchronizeDevice());

    double start = bench_now(), cpu_start = cpu_now();
    for (size_t i = 1; i <= workload->steps; i++)
        workload->step(&bench, i);
    MUST(aclrtSynchronizeDevice());
    double elapsed = bench_now() - start, cpu = cpu_now() - cpu_start;

    MUST(aclrtFree(bench.device));
    MUST(aclrtFreeHost(bench.pinned));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double tasks = (double)(workload->steps * workload->tasks_per_step);
    return (struct cost){elapsed / tasks, cpu / tasks, (double)usage.ru_maxrss / 1024};
}

static struct cost measure(const struct workload *workload, bool checked)
{
    struct cost *cost =
        mmap(NULL, sizeof(*cost), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    double elapsed[SAMPLES], cpu[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        fflush(stdout);
        if (fork() == 0) {
            setenv("BELAY_CHECK", checked ? "1" : "0", 1);
            *cost = run(workload);
            _exit(0);
        }
        int status;
        wait(&status);
        MUST(status);
        elapsed[i] = cost->elapsed;
        cpu[i] = cost->cpu;
    }
    return (struct cost){bench_median(elapsed, SAMPLES), bench_median(cpu, SAMPLES),
                         cost->peak_mib};
}

/* An argument selects the workloads that have it in their name. */
int main(int argc, char **argv)
{
    puts("| Per task; checker off, on | Elapsed, µs | CPU, µs | Peak MiB |\n|---|---|---|---|");
    for (size_t i = 0; i < sizeof(workloads) / sizeof(workloads[0]); i++) {
        if (argc > 1 && !strstr(workloads[i].name, argv[1]))
            continue;
        struct cost off = measure(&workloads[i], false), on = measure(&workloads[i], true);
        printf("| %s | %.2f, %.2f | %.2f, %.2f | %.0f, %.0f |\n", workloads[i].name,
               off.elapsed * 1e6, on.elapsed * 1e6, off.cpu * 1e6, on.cpu * 1e6, off.peak_mib,
               on.peak_mib);
    }
    return 0;
}
