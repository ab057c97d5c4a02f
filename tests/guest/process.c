/* The end of a process, a long life, and a host that has run out of threads. */
#include <dirent.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "acl/acl.h"
#include "belay/kernel_abi.h"
#include "support/harness.h"

enum {
    BYTES = 1 << 20,
    NOBODY = 65534
};

static atomic_int launches;

static void count_launch(const void *args)
{
    (void)args;
    launches++;
}

static void spin(const void *args)
{
    count_launch(args);
    while (launches)
        continue;
}

static const struct belay_kernel counter = {BELAY_KERNEL_ABI_VERSION, .name = "counter",
                                            .entry = count_launch, .vector_share = 1};
static const struct belay_kernel spinner = {BELAY_KERNEL_ABI_VERSION, .name = "spinner",
                                            .entry = spin, .vector_share = 1};

static int launch(const struct belay_kernel *kernel, aclrtStream stream)
{
    return (int)belay_launch(kernel, 1, stream, "");
}

static void nap(void *unused)
{
    (void)unused;
    usleep(100);
}

static void leave_work_in_flight(const void *unused)
{
    (void)unused;
    aclrtStream streams[3];
    void *buffer;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtMalloc(&buffer, BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int i = 0; i < 3; i++)
        assert_ok(aclrtCreateStream(&streams[i]));
    assert_ok(launch(&spinner, streams[0]));
    for (int i = 0; i < 500; i++) {
        assert_ok(aclrtMemsetAsync(buffer, BYTES, i, BYTES, streams[1]));
        assert_ok(aclrtLaunchHostFunc(streams[2], nap, NULL));
    }
    while (!launches)
        usleep(100);
}

TEST(exit_with_work_in_flight)
{
    struct outcome outcome = run_in_child(leave_work_in_flight, NULL);
    assert_string_equal(own_output(outcome.output), "");
    assert_int_equal(outcome.status, 0);
}

static char *guarded_page;

static void open_guarded_page(int number)
{
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): on Linux this is a plain system call */
    mprotect(guarded_page, 4096, PROT_READ | PROT_WRITE);
}

TEST(program_keeps_its_own_fault_handler)
{
    guarded_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, open_guarded_page);
    assert_ok(aclrtSetDevice(0));
    assert_ok(launch(&counter, NULL));
    assert_ok(aclrtSynchronizeStream(NULL));
    *(volatile char *)guarded_page = 7;
    assert_int_equal(*guarded_page, 7);
}

static void live_once(void)
{
    aclrtStream stream;
    aclrtEvent event;
    void *device, *pinned;
    assert_ok(aclInit(NULL));
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclrtCreateEvent(&event));
    assert_ok(aclrtMalloc(&device, 4096, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclrtMallocHost(&pinned, 4096));
    assert_ok(aclrtMemsetAsync(device, 4096, 1, 4096, stream));
    assert_ok(launch(&counter, stream));
    assert_ok(aclrtMemcpyAsync(pinned, 4096, device, 4096, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    assert_ok(aclrtRecordEvent(event, stream));
    assert_ok(aclrtSynchronizeEvent(event));
    assert_ok(aclrtDestroyEvent(event));
    assert_ok(aclrtFreeHost(pinned));
    assert_ok(aclrtResetDevice(0));
    assert_ok(aclFinalize());
}

static int count_entries(const char *path)
{
    int count = 0;
    DIR *directory = opendir(path);
    assert_non_null(directory);
    while (directory && readdir(directory))
        count++;
    if (directory)
        closedir(directory);
    return count;
}

static int count_mappings(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    for (int c; (c = fgetc(maps)) != EOF;)
        count += c == '\n';
    fclose(maps);
    return count;
}

/* A worker that the pool added under load ends within seconds. */
static void assert_threads_return_to(int count)
{
    for (int tries = 0; count_entries("/proc/self/task") > count && tries < 3000; tries++)
        usleep(10000);
    assert_in_range(count_entries("/proc/self/task"), 0, count);
}

TEST(ten_thousand_lives_leave_nothing_behind)
{
    stay_unchecked(); /* its quarantine is memory left behind */
    setenv("BELAY_THREADS", "1", 1);
    for (int round = 0; round < 200; round++)
        live_once();
    int descriptors = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
    int mappings = count_mappings();
    size_t heap = mallinfo2().uordblks;

    for (int round = 0; round < 10000; round++)
        live_once();
    assert_int_equal(launches, 10200);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    assert_threads_return_to(threads);
    assert_heap_returns_to(heap + 100000);
    /* Those of a sanitizer, or of a further worker's stack; one a round would be thousands. */
    assert_in_range(count_mappings(), 0, mappings + 500);
}

static void limit_threads(rlim_t count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NPROC, &limit);
    limit.rlim_cur = count < limit.rlim_max ? count : limit.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_NPROC, &limit), 0);
}

static void run_out_of_threads(const void *unused)
{
    (void)unused;
    /* The limit does not bind root. */
    if (getuid() == 0)
        assert_int_equal(setuid(NOBODY), 0);
    limit_threads(0);
    assert_code(aclrtSetDevice(0), ACL_ERROR_RT_DEV_SETUP_ERROR);
    assert_contains(aclGetRecentErrMsg(), "cannot start");
    limit_threads(RLIM_INFINITY);
    assert_ok(aclrtSetDevice(0));

    limit_threads(0);
    assert_code(launch(&counter, NULL), ACL_ERROR_RT_RESOURCE_ALLOC_FAIL);
    assert_code(aclrtLaunchHostFunc(NULL, nap, NULL), ACL_ERROR_RT_RESOURCE_ALLOC_FAIL);
    limit_threads(RLIM_INFINITY);
    assert_ok(launch(&counter, NULL));
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(launches, 1);
    _exit(0); /* LeakSanitizer cannot inspect a process that has changed its user */
}

TEST(running_out_of_threads_is_an_error)
{
    struct outcome outcome = run_in_child(run_out_of_threads, NULL);
    assert_string_equal(own_output(outcome.output), "");
    assert_int_equal(outcome.status, 0);
}
