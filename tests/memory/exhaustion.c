/* Running out of things, and not growing. */
#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "memory/fixture.h"

/* A sanitizer dies when it cannot map memory, and holds on to what was freed. */
extern void __asan_init(void) __attribute__((weak));
extern void __tsan_init(void) __attribute__((weak));
extern int __asan_address_is_poisoned(const volatile void *address) __attribute__((weak));

static bool is_sanitized(void)
{
    return __asan_init || __tsan_init;
}

static size_t status_field(const char *name)
{
    char text[8192] = "";
    int file = open("/proc/self/status", O_RDONLY);
    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    return strtoull(strstr(text, name) + strlen(name), NULL, 10);
}

static rlim_t set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(resource, &limit), 0);
    rlim_t old = limit.rlim_cur;
    limit.rlim_cur = value;
    assert_int_equal(setrlimit(resource, &limit), 0);
    return old;
}

struct files {
    size_t count, backed_bytes;
};

static struct files open_files(void)
{
    struct files files = {0};
    DIR *directory = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(directory)); files.count++) {
        char target[64] = "";
        struct stat status;
        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, "memfd:belay ") &&
            fstatat(dirfd(directory), entry->d_name, &status, 0) == 0)
            files.backed_bytes += (size_t)status.st_blocks * 512;
    }
    closedir(directory);
    return files;
}

static void assert_still_working(void)
{
    char *block = new_device(SIZE);
    write_pattern(block, SIZE, 3);
    assert_true(has_pattern(block, SIZE, 3));
}

TEST(a_full_device_takes_a_smaller_request)
{
    fixture_open();
    size_t before = free_device_memory();
    char *most = new_device(before - 4 * MIB);
    assert_refused(aclrtMalloc(&f.out, 4 * MIB, HUGE_FIRST), 207001, "out of memory");
    assert_still_working();
    while (aclrtMalloc(&f.out, 100, HUGE_FIRST) == 0)
        continue;
    assert_int_equal(free_device_memory(), 0);
    freed(most);
    new_device(4 * MIB);
}

TEST(address_space_runs_out)
{
    if (is_sanitized())
        skip();
    setenv("BELAY_MEMORY", "64G", true);
    fixture_open();
    /* The checker's first report takes address space, so it comes before the limit. */
    assert_code(aclrtMalloc(&f.out, 0, HUGE_FIRST), 100000);
    /* Every block has two views. */
    set_limit(RLIMIT_AS, status_field("VmSize:") * KIB + 2 * 400 * MIB);
    assert_refused(aclrtMalloc(&f.out, GIB, HUGE_FIRST), 207001, "ulimit -v");
    assert_refused(aclrtMallocHost(&f.out, 600 * MIB), 207001, "ulimit -v");
    assert_refused(aclrtReserveMemAddress(&f.out, GIB, 0, NULL, 0), 207001, "ulimit -v");
    freed(new_device(200 * MIB));
    freed(new_device(300 * MIB));
    assert_still_working();

    /* Small blocks go on until the host has no memory for their records either. */
    aclError err;
    while ((err = aclrtMalloc(&f.out, 100, HUGE_FIRST)) == 0)
        continue;
    assert_code(err, 207001);
    freed(f.out);
    write_pattern(new_device(100), 100, 1);
}

TEST(descriptors_run_out)
{
    fixture_open();
    rlim_t limit = set_limit(RLIMIT_NOFILE, 0);
    aclError allocation = aclrtMalloc(&f.out, 100 * MIB, HUGE_FIRST);
    aclError export = aclrtIpcMemGetExportKey(f.device, SIZE, f.key, sizeof f.key, 1);
    assert_still_working();
    set_limit(RLIMIT_NOFILE, limit);
    assert_refused(allocation, 207001, "ulimit -n");
    assert_code(export, 507899);

    new_device(100 * MIB);
    assert_ok(aclrtIpcMemGetExportKey(f.device, SIZE, f.key, sizeof f.key, 1));
    set_limit(RLIMIT_NOFILE, 0);
    aclError import = aclrtIpcMemImportByKey(&f.out, f.key, 0);
    set_limit(RLIMIT_NOFILE, limit);
    assert_refused(import, 507899, "ulimit -n");
    assert_ok(aclrtIpcMemImportByKey(&f.out, f.key, 0));
}

TEST(a_file_size_limit_raises_no_signal)
{
    fixture_open();
    set_limit(RLIMIT_FSIZE, 50 * MIB);
    assert_refused(aclrtMalloc(&f.out, 100 * MIB, HUGE_FIRST), 207001, "ulimit -f");
    new_device(40 * MIB);
}

TEST(a_device_opens_where_no_file_may_grow)
{
    stay_unchecked(); /* it has no room for a report */
    rlim_t before = set_limit(RLIMIT_FSIZE, 0);
    aclError err = aclrtSetDevice(0);
    set_limit(RLIMIT_FSIZE, before);
    assert_ok(err);
}

TEST(mappings_run_out)
{
    size_t most = strtoull(read_text_file("/proc/sys/vm/max_map_count"), NULL, 10);
    if (is_sanitized() || most > 2000000)
        skip();
    fixture_open();
    aclrtDrvMemHandle handle;
    aclrtPhysicalMemProp on_host = {.memAttr = ACL_MEM_NORMAL};
    void *reserved;
    assert_ok(aclrtMallocPhysical(&handle, 2 * MIB, &on_host, 0));
    assert_ok(aclrtReserveMemAddress(&reserved, 6 * MIB, 0, NULL, 0));
    char *middle = (char *)reserved + 2 * MIB;

    size_t page = (size_t)getpagesize();
    char *hog = mmap(NULL, 2 * most * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < most && mprotect(hog + 2 * i * page, page, PROT_READ) == 0; i++)
        continue;
    aclError allocation = aclrtMalloc(&f.out, 100 * MIB, HUGE_FIRST);
    aclError mapping = aclrtMapMem(middle, 2 * MIB, 0, handle, 0);
    assert_still_working();
    munmap(hog, 2 * most * page);

    assert_refused(mapping, 207001, "max_map_count");
    assert_true(allocation == 0 || allocation == 207001);
    assert_ok(aclrtMapMem(middle, 2 * MIB, 0, handle, 0));
    write_pattern(middle, SIZE, 1);
    write_pattern(new_device(100 * MIB), SIZE, 1);
}

TEST(long_freed_pages_go_back_to_the_host)
{
    setenv("BELAY_MEMORY", "4G", true);
    fixture_open();
    char *blocks[3];
    for (int i = 0; i < 3; i++)
        blocks[i] = new_device(300 * MIB);
    assert_in_range(open_files().backed_bytes, 0, MIB);
    assert_ok(aclrtMemset(blocks[0], 8 * MIB, 1, 8 * MIB));
    assert_in_range(open_files().backed_bytes, 8 * MIB, 16 * MIB);
    for (int i = 0; i < 3; i++)
        freed(blocks[i]);
    assert_in_range(open_files().backed_bytes, 0, MIB);
}

TEST(a_parked_stream_does_not_pin_all_freed_memory)
{
    fixture_open();
    hold_stream(f.stream);
    char *first = freed(new_device(10 * MIB));
    int rounds = 1;
    while (rounds < 100 && freed(new_device(10 * MIB)) != first)
        rounds++;
    assert_in_range(rounds, 2, 99);
}

static void one_round(void)
{
    assert_ok(aclrtSetDevice(0));
    f.stream = new_stream();
    char *pinned = new_pinned(SIZE);
    char *block = new_device(SIZE);
    aclrtDrvMemHandle handle;
    aclrtPhysicalMemProp on_device = {.memAttr = ACL_MEM_HUGE,
                                      .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    void *reserved;
    assert_ok(aclrtMallocPhysical(&handle, 2 * MIB, &on_device, 0));
    assert_ok(aclrtReserveMemAddress(&reserved, 2 * MIB, 0, NULL, 0));
    assert_ok(aclrtMapMem(reserved, 2 * MIB, 0, handle, 0));
    assert_ok(aclrtHostRegisterV2(pinned, SIZE, ACL_HOST_REG_MAPPED));
    assert_ok(aclrtMemcpyAsync(reserved, SIZE, pinned, SIZE, H2D, f.stream));
    assert_ok(aclrtMemcpyAsync(new_managed(1), SIZE, block, SIZE, D2D, f.stream));
    assert_ok(aclrtMemsetAsync(new_device(3 * MIB), SIZE, 1, SIZE, f.stream));
    assert_ok(aclrtResetDevice(0));
    assert_ok(aclrtReleaseMemAddress(reserved));
    assert_ok(aclrtFreeHost(pinned));
}

TEST(rounds_of_work_and_reset_leave_nothing_behind)
{
    stay_unchecked(); /* its quarantine is memory left behind */
    assert_ok(aclInit(NULL));
    for (int round = 0; round < 50; round++)
        one_round();
    struct files files = open_files();
    size_t heap = mallinfo2().uordblks;
    /* What malloc caches for each thread comes and goes by tens of KiB, so it takes this many
     * rounds to show a leak of 32 bytes in each. */
    for (int round = 0; round < (is_sanitized() ? 200 : 4096); round++)
        one_round();
    assert_int_equal(open_files().count, files.count);
    assert_in_range(open_files().backed_bytes, 0, files.backed_bytes + 64 * KIB);
    assert_heap_returns_to(heap + 4096 * 32);
}

TEST(a_forked_child_inherits_no_memory)
{
    fixture_open();
    pid_t child = fork();
    if (child == 0) {
        int ends[2];
        bool mapped =
            pipe(ends) != 0 || write(ends[1], f.device, 1) == 1 || write(ends[1], f.pinned, 1) == 1;
        _exit(mapped || open_files().backed_bytes);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void read_pinned_memory_after_fork(const void *unused)
{
    (void)unused;
    signal(SIGSEGV, SIG_DFL);
    fixture_open();
    pid_t child = fork();
    if (child == 0)
        _exit(*(volatile char *)f.pinned);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

TEST(a_forked_child_that_uses_pinned_memory_is_told_why_it_dies)
{
    struct outcome outcome = run_in_child(read_pinned_memory_after_fork, NULL);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.output, "A forked child inherits no pinned");
}

TEST(address_sanitizer_learns_where_blocks_are)
{
    if (!__asan_address_is_poisoned)
        skip();
    fixture_open();
    for (size_t size = 96; size < 20 * MIB; size *= 200) {
        char *block = new_pinned(size);
        assert_false(__asan_address_is_poisoned(block) ||
                     __asan_address_is_poisoned(block + size - 1));
        assert_true(__asan_address_is_poisoned(block + size));
        assert_true(__asan_address_is_poisoned(freed(block)));
        write_pattern(new_pinned(size + 32), size + 32, 1);
    }
}
