/* The host's own loads, stores and system calls on memory that the device uses. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check/scenario.h"

enum {
    PAGE = 4096
};

#define load(address) ((void)*(const volatile char *)(address))
#define store(address, value) (*(volatile char *)(address) = (value))

static aclrtStream stream;
static char *device, *host;

static void set_up(void)
{
    open_device();
    stream = new_stream();
    device = new_device_block(4 * PAGE);
    host = new_pinned_block(4 * PAGE);
}

static void read_a_block_of_its_own(bool mistaken)
{
    set_up();
    char *result = new_pinned_block(100);
    CITED(copy(result, device, 100, stream));
    if (!mistaken)
        finish(stream);
    CITED(load(&result[50]));
}

/* Nothing sees the store itself, which may as well be a system call's or another thread's. */
static void refill_part_of_a_page(bool mistaken)
{
    set_up();
    for (char round = 1; round <= 2; round++) {
        store(&host[mistaken ? 150 : 200], round);
        CITED(copy(device, host + 100, 100, stream));
    }
    finish(stream);
}

static void refill_registered_memory(bool mistaken)
{
    set_up();
    static char own[4 * PAGE];
    assert_ok(aclrtHostRegisterV2(own + 1, 3 * PAGE, ACL_HOST_REG_PINNED));
    CITED(copy(device, own + 1, 3 * PAGE, stream));
    if (!mistaken)
        finish(stream);
    assert_int_equal(getentropy(own + PAGE, 64), 0);
    finish(stream);
    assert_ok(aclrtHostUnregister(own + 1));
}

static void read_what_a_copy_reads(bool mistaken)
{
    set_up();
    CITED(copy(device, host, 4 * PAGE, stream));
    load(&host[3 * PAGE]);
    if (mistaken)
        CITED(store(&host[3 * PAGE], 1));
}

static void read_long_after_the_copy(bool mistaken)
{
    set_up();
    aclrtStream other = new_stream();
    CITED(copy(host, device, PAGE, stream));
    usleep(20000);
    finish(mistaken ? other : stream);
    CITED(load(host));
}

static void read_after_waiting_for_an_earlier_event(bool mistaken)
{
    set_up();
    aclrtEvent event = new_event();
    copy(host, device, PAGE, stream);
    assert_ok(aclrtRecordEvent(event, stream));
    CITED(copy(host + PAGE, device, PAGE, stream));
    assert_ok(aclrtSynchronizeEvent(event));
    CITED(load(&host[mistaken ? PAGE : 0]));
}

static void clear_with_the_c_library(bool mistaken)
{
    set_up();
    CITED(copy(device, host, 4 * PAGE, stream));
    if (!mistaken)
        finish(stream);
    volatile size_t size = 300;
    CITED(memset(host, 0, size));
    finish(stream);
}

/* These overlap, and end apart. */
static void use_large_ranges(bool mistaken)
{
    const size_t mib = 1 << 20;
    set_up();
    aclrtStream other = new_stream();
    char *source = new_device_block(16 * mib), *large = new_pinned_block(16 * mib);
    for (char round = 1; round <= 3; round++) {
        memset(large, round, 16 * mib);
        copy(source, large, 9 * mib, stream);
        copy(source + 9 * mib, large + 5 * mib, 7 * mib, other);
        assert_int_equal(large[6 * mib], round);
        finish(round % 2 ? stream : other);
        store(&large[round % 2 ? 3 * mib : 11 * mib], round);
        finish(round % 2 ? other : stream);

        memset(large, 0, 16 * mib);
        CITED(copy(large + 1, source, 16 * mib - 1, stream));
        store(large, round);
        if (mistaken)
            CITED(load(&large[7 * mib]));
        finish(stream);
        assert_int_equal(large[0], round);
        assert_memory_equal(large, large + 1, 16 * mib - 1);
    }
}

static void read_registered_memory(bool mistaken)
{
    set_up();
    char *own = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    aclrtEvent copied = new_event();
    assert_ok(aclrtHostRegisterV2(own + 1, 60000, ACL_HOST_REG_PINNED));
    fill(device, 3 * PAGE, stream);
    copy(own + 1, device, 3 * PAGE, stream);
    assert_ok(aclrtRecordEvent(copied, stream));
    assert_ok(aclrtSynchronizeEvent(copied));
    assert_int_equal(own[PAGE + 5], 1);
    CITED(copy(own + 1, device, 3 * PAGE, stream));
    fetch(device, 1); /* which lets the copy end, but is no wait */
    if (!mistaken)
        finish(stream);
    CITED(load(&own[PAGE + 5]));
    finish(stream);
    assert_ok(aclrtHostUnregister(own + 1));
}

static void read_managed_memory(bool mistaken)
{
    set_up();
    void *managed;
    assert_ok(aclrtMemAllocManaged(&managed, PAGE, ACL_RT_MEM_ATTACH_GLOBAL));
    CITED(fill(managed, PAGE, stream));
    if (!mistaken)
        finish(stream);
    CITED(load(managed));
    finish(stream);
    assert_ok(aclrtFree(managed));
}

static void read_output_of_a_graph(bool mistaken)
{
    set_up();
    aclmdlRI graph;
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    CITED(copy(host, device, PAGE, stream));
    assert_ok(aclmdlRICaptureEnd(stream, &graph));
    store(host, 1);
    CITED(assert_ok(aclmdlRIExecuteAsync(graph, stream)));
    if (!mistaken)
        finish(stream);
    CITED(load(host));
}

static void prepare_input(void *input)
{
    store(input, 9);
}

static void prepare_input_in_a_callback(bool mistaken)
{
    set_up();
    aclrtStream other = new_stream();
    CITED(copy(device, host, PAGE, mistaken ? other : stream));
    assert_ok(aclrtLaunchHostFunc(stream, prepare_input, host));
    copy(device + PAGE, host, PAGE, stream);
    finish(stream);
}

static void consume_output(void *output)
{
    load(output);
}

static void wait_for_the_device_with_a_callback_pending(bool mistaken)
{
    set_up();
    aclrtStream other = new_stream();
    CITED(copy(host, device, PAGE, stream));
    assert_ok(aclrtLaunchHostFunc(mistaken ? other : stream, consume_output, host));
    assert_ok(aclrtSynchronizeDevice());
}

static void write_output_to_a_file(bool mistaken)
{
    set_up();
    int file = open("output", O_WRONLY | O_CREAT, 0600);
    CITED(copy(host, device, PAGE, stream));
    if (!mistaken)
        finish(stream);
    assert_true(write(file, host, PAGE) == PAGE || mistaken);
    finish(stream);
}

static const struct scenario host_races[] = {
    {read_a_block_of_its_own, "host-race", .says = {"the host reads byte 50 of"}},
    {refill_part_of_a_page, "host-race", .says = {"the host writes to bytes 100 to 199 of"}},
    {refill_registered_memory, "host-race", .says = {"writes to a 12288-byte registered block"}},
    {read_what_a_copy_reads, "host-race", .says = {"the host writes byte 12288 of"}},
    {read_long_after_the_copy, "host-race", .says = {"waited on a different stream"}},
    {read_after_waiting_for_an_earlier_event, "host-race", .says = {"byte 4096 of"}},
    {clear_with_the_c_library, "host-race", .says = {"the host writes"}},
    {use_large_ranges, "host-race", .says = {"reads byte 7340032 of"}},
    {read_registered_memory, "host-race", .says = {"registered block"}},
    {read_managed_memory, "host-race", .says = {"managed block"}},
    {read_output_of_a_graph, "host-race", .says = {"in a graph"}},
    {prepare_input_in_a_callback, "host-race", .says = {"prepare_input"}},
    {wait_for_the_device_with_a_callback_pending, "host-race", .says = {"consume_output"}},
    {write_output_to_a_file, "host-race", .says = {"a system call failed with EFAULT"}},
};

TEST_ROWS(host_race, host_races)
{
    check_scenario(row, 6);
}

static void read_beside_a_copy(bool mistaken)
{
    set_up();
    for (int round = 0; round < 5; round++) {
        CITED(copy(host + 100, device, 100, stream));
        for (int i = 0; i < 100; i++) {
            store(&host[i], 7);
            load(&host[200 + i]);
        }
        CITED(load(&host[mistaken && round == 4 ? 199 : 200]));
        finish(stream);
    }
}

static void copy_out_more_than_the_result(bool mistaken)
{
    set_up();
    char out[256];
    volatile size_t size = mistaken ? sizeof(out) : 8;
    CITED(copy(host + 2056, device, 8, stream));
    CITED(memcpy(out, host + 2048, size));
    assert_int_equal(write(open("/dev/null", O_WRONLY), out, 8), 8);
    finish(stream);
}

static void measure_a_string_before_the_result(bool mistaken)
{
    set_up();
    char *volatile name = strcpy(host, "result");
    CITED(copy(host + 8, device, 8, stream));
    assert_int_equal(strlen(name), 6);
    if (mistaken)
        CITED(load(&host[12]));
    finish(stream);
}

static void refill_the_start_of_a_source(bool mistaken)
{
    set_up();
    CITED(copy(device, host + 64, 64, stream));
    load(&host[64]);
    CITED(store(&host[mistaken ? 64 : 63], 1));
    finish(stream);
}

static void *queue_a_small_result(void *unused)
{
    assert_ok(aclrtSetDevice(0));
    CITED(copy(host, device, 40, stream));
    return unused;
}

static void read_what_another_thread_queued(bool mistaken)
{
    set_up();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, queue_a_small_result, NULL), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    if (!mistaken)
        finish(stream);
    CITED(load(host));
}

static const struct scenario races_on_shared_pages[] = {
    {read_beside_a_copy, "host-race", .says = {"the host reads bytes 192 to 199 of"}},
    {copy_out_more_than_the_result, "host-race", .says = {"reads bytes 2056 to 2063 of"}},
    {measure_a_string_before_the_result, "host-race", .says = {"reads bytes 8 to 15 of"}},
    {refill_the_start_of_a_source, "host-race", .says = {"writes bytes 64 to 71 of"}},
    {read_what_another_thread_queued, "host-race", .says = {"reads bytes 0 to 7 of"}},
};

TEST_ROWS(host_race_on_a_shared_page, races_on_shared_pages)
{
    if (!has_watchpoints())
        skip();
    check_scenario(row, 3);
}

#ifdef __x86_64__
static void load_under_a_mask(bool unused)
{
    (void)unused;
    set_up();
    copy(host + 16, device, 8, stream);
    static const int first_half[8] = {-1, -1, -1, -1};
    __asm__ volatile("vmovdqu %1, %%ymm1; vpmaskmovd (%0), %%ymm1, %%ymm0; vzeroupper"
                     :
                     : "r"(host), "m"(first_half)
                     : "xmm0", "xmm1", "memory");
    finish(stream);
}

TEST(a_lane_that_is_masked_out_is_not_read)
{
    if (!__builtin_cpu_supports("avx2"))
        skip();
    assert_clean(run_checked(load_under_a_mask, false));
}
#endif

static void wait_for_a_small_result(bool shares_its_page)
{
    set_up();
    copy(shares_its_page ? host : new_pinned_block(100), device, 100, stream);
    finish(stream);
}

TEST(a_result_that_cannot_be_watched_whole_is_noted)
{
    const char *note = "early reads of some results were not all checked";
    assert_contains(run_checked(wait_for_a_small_result, true).output, note);
    assert_true(!strstr(run_checked(wait_for_a_small_result, false).output, "not everything"));
}

static void pass_bytes_on_through_the_host(bool unused)
{
    (void)unused;
    set_up();
    fill(device, PAGE, stream);
    copy(host + 100, device, 100, stream);
    copy(device + PAGE, host + 100, 200, stream);
    finish(stream);
    assert_int_equal(host[150], 1);
}

TEST(a_source_that_earlier_work_fills_is_no_race)
{
    assert_clean(run_checked(pass_bytes_on_through_the_host, false));
}

static void *count_beside_a_copy(void *counter)
{
    for (int i = 0; i < 3000; i++)
        ++*(volatile int *)counter;
    return NULL;
}

static void share_page_with_threads(bool unused)
{
    (void)unused;
    set_up();
    int *counters = memset(host + 1024, 0, 2 * sizeof(int));
    pthread_t threads[2];
    copy(host, device, 64, stream);
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_beside_a_copy, &counters[i]), 0);
    for (int i = 0; i < 200; i++) {
        finish(stream);
        copy(host, device, 64, stream);
    }
    for (int i = 0; i < 2; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_int_equal(counters[i], 3000);
    }
}

TEST(threads_share_a_page_while_its_watch_comes_and_goes)
{
    assert_clean(run_checked(share_page_with_threads, false));
}

static void leave_with_42(int number)
{
    (void)number;
    _exit(42);
}

static void crash_with_own_handler(bool crashes)
{
    set_up();
    signal(SIGSEGV, leave_with_42);
    copy(host, device, 64, stream);
    store(&host[64], 1);
    if (crashes)
        load(mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

TEST(the_programs_own_handler_gets_only_its_own_faults)
{
    assert_clean(run_checked(crash_with_own_handler, false));
    assert_int_equal(run_checked(crash_with_own_handler, true).status, 42);
}

static void install_handlers_during_a_watch(bool crashes)
{
    set_up();
    copy(host, device, 64, stream);
    signal(SIGSEGV, leave_with_42);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = leave_with_42}, NULL);
    store(&host[64], 1);
    if (crashes)
        load(mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

TEST(so_does_a_handler_that_is_installed_during_a_watch)
{
    assert_clean(run_checked(install_handlers_during_a_watch, false));
    assert_int_equal(run_checked(install_handlers_during_a_watch, true).status, 42);
}

static void crash_on_own_protection(bool unused)
{
    (void)unused;
    set_up();
    signal(SIGSEGV, leave_with_42);
    assert_int_equal(mprotect(host, PAGE, PROT_NONE), 0);
    load(host);
}

TEST(a_pinned_page_that_the_program_protects_is_its_own_fault)
{
    assert_int_equal(run_checked(crash_on_own_protection, true).status, 42);
}

static void use_device_pointer(bool unused)
{
    (void)unused;
    set_up();
    signal(SIGSEGV, leave_with_42);
    copy(host, device, PAGE, stream);
    store(&device[3], 1);
}

TEST(the_hosts_use_of_a_device_pointer_is_placed_and_still_faults)
{
    struct run run = run_checked(use_device_pointer, true);
    assert_int_equal(run.status, 42);
    assert_contains(run.output, "misuse: the host writes byte 3 of a 16384-byte device block");
    assert_contains(run.output, " in use_device_pointer\n");
}

static void block_all_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    assert_int_equal(pthread_sigmask(SIG_BLOCK, &all, NULL), 0);
}

static void touch_with_signals_blocked(bool unused)
{
    (void)unused;
    block_all_signals();
    set_up();
    copy(host, device, PAGE + 64, stream);
    block_all_signals();
    store(&host[PAGE + 64], 1);
    finish(stream);
}

TEST(threads_that_block_all_signals_may_use_the_rest_of_a_page)
{
    assert_clean(run_checked(touch_with_signals_blocked, false));
}

static void race_with_signals_blocked(bool mistaken)
{
    block_all_signals();
    set_up();
    CITED(copy(host, device, PAGE, stream));
    CITED(store(&host[mistaken ? PAGE - 1 : PAGE], 1));
}

TEST(a_thread_that_had_blocked_all_signals_is_watched_too)
{
    check_scenario(
        &(struct scenario){race_with_signals_blocked, "host-race", .says = {"writes byte 4095"}},
        3);
}

static void die_of_stale_data(bool unused)
{
    (void)unused;
    set_up();
    copy(host, device, PAGE, stream);
    load(host);
    _exit(1);
}

TEST(a_host_race_is_reported_before_the_program_goes_on)
{
    assert_contains(run_checked(die_of_stale_data, true).output, "] host-race: ");
}
