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

static void touch_beside_a_copy(bool mistaken)
{
    set_up();
    CITED(copy(host + 100, device, 100, stream));
#ifdef __x86_64__ /* elsewhere, the first touch of a page ends its watch */
    for (int i = 0; i < 100; i++) {
        store(&host[i], 7);
        load(&host[200 + i]);
    }
#endif
    CITED(load(&host[mistaken ? 199 : 200]));
    finish(stream);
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
    CITED(copy(host, device, SIZE, stream));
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

/* Page tables are moved aside while large ranges are watched. These overlap, and end apart. */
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
    assert_ok(aclrtHostRegisterV2(own, 65536, ACL_HOST_REG_PINNED));
    fill(device, PAGE, stream);
    CITED(copy(own, device, PAGE, stream));
    if (!mistaken)
        finish(stream);
    CITED(load(own));
    finish(stream);
    assert_ok(aclrtHostUnregister(own));
    assert_int_equal(own[PAGE - 1], 1);
}

static void read_managed_memory(bool mistaken)
{
    set_up();
    void *managed;
    assert_ok(aclrtMemAllocManaged(&managed, SIZE, ACL_RT_MEM_ATTACH_GLOBAL));
    CITED(fill(managed, SIZE, stream));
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
    CITED(copy(host, device, SIZE, stream));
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
    CITED(copy(device, host, SIZE, mistaken ? other : stream));
    assert_ok(aclrtLaunchHostFunc(stream, prepare_input, host));
    copy(device + PAGE, host, SIZE, stream);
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
    CITED(copy(host, device, SIZE, stream));
    assert_ok(aclrtLaunchHostFunc(mistaken ? other : stream, consume_output, host));
    assert_ok(aclrtSynchronizeDevice());
}

static void write_output_to_a_file(bool mistaken)
{
    set_up();
    int file = open("output", O_WRONLY | O_CREAT, 0600);
    CITED(copy(host, device, SIZE, stream));
    if (!mistaken)
        finish(stream);
    CITED(assert_int_equal(write(file, host, SIZE), SIZE));
}

static const struct scenario host_races[] = {
    {touch_beside_a_copy, "host-race", .says = {"the host reads byte 199 of"}},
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
    {write_output_to_a_file, "host-race", .says = {"write reads bytes 0 to 1023"}},
};

TEST_ROWS(host_race, host_races)
{
    check_scenario(row, 6);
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

/* sigaction, by a name that the checker does not redirect. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

static struct sigaction checkers_action;

/* Does what another thread may do between a fault and its handler. */
static void end_watch_first(int number, siginfo_t *info, void *context)
{
    finish(stream);
    checkers_action.sa_sigaction(number, info, context);
}

static void fault_as_watches_end(bool unused)
{
    (void)unused;
    set_up();
    signal(SIGSEGV, leave_with_42);
    for (int i = 0; i < 3; i++) {
        copy(host, device, 64, stream);
        struct sigaction late = {.sa_sigaction = end_watch_first, .sa_flags = SA_SIGINFO};
        __sigaction(SIGSEGV, &late, &checkers_action);
        store(&host[64], 1);
        __sigaction(SIGSEGV, &checkers_action, NULL);
    }
}

TEST(a_fault_that_outlives_its_watch_is_not_the_programs)
{
    assert_clean(run_checked(fault_as_watches_end, false));
}

static void handle_traps_only(bool traps)
{
    set_up();
    signal(SIGTRAP, leave_with_42);
    copy(host, device, 64, stream);
    store(&host[64], 1);
    if (traps)
        raise(SIGTRAP);
}

TEST(the_programs_own_trap_handler_gets_only_its_own_traps)
{
    assert_clean(run_checked(handle_traps_only, false));
    assert_int_equal(run_checked(handle_traps_only, true).status, 42);
}

static void use_device_pointer(bool unused)
{
    (void)unused;
    set_up();
    signal(SIGSEGV, leave_with_42);
    copy(host, device, 64, stream);
    store(&device[3], 1);
}

TEST(the_hosts_use_of_a_device_pointer_is_placed_and_still_faults)
{
    int key = pkey_alloc(0, 0);
    if (key < 0)
        skip();
    pkey_free(key);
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

static void *store_with_signals_blocked(void *address)
{
    block_all_signals();
    CITED(store(address, 1));
    return NULL;
}

static void touch_with_signals_blocked(bool mistaken)
{
    block_all_signals();
    set_up();
    CITED(copy(host, device, 64, stream));
#ifdef __x86_64__
    store(&host[64], 1);
#endif
    pthread_t thread;
    assert_int_equal(
        pthread_create(&thread, NULL, store_with_signals_blocked, &host[mistaken ? 63 : 64]), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

TEST(threads_that_block_all_signals_are_watched_too)
{
    check_scenario(
        &(struct scenario){touch_with_signals_blocked, "host-race", .says = {"writes byte 63"}}, 3);
}

static void die_of_stale_data(bool unused)
{
    (void)unused;
    set_up();
    copy(host, device, SIZE, stream);
    load(host);
    _exit(1);
}

TEST(a_host_race_is_reported_before_the_program_goes_on)
{
    assert_contains(run_checked(die_of_stale_data, true).output, "] host-race: ");
}
