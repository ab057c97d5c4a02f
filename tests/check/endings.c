/* A race is found however the process ends, even if its tasks had not run by then. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "check/scenario.h"

static void by_abort(int status)
{
    (void)status;
    abort();
}

static void by_sigterm(int status)
{
    (void)status;
    raise(SIGTERM);
}

static void by_crash(int status)
{
    (void)status;
    raise(SIGFPE);
}

/* By name, since a pointer that is taken as the program loads is not redirected. */
static void by_exit_at_once(int status)
{
    _exit(status);
}

static const struct ending {
    void (*end)(int status);
    int clean_status, status;
} endings[] =
    {
        {exit, 7, STATUS_ERRORS},
        {by_exit_at_once, 7, STATUS_ERRORS},
        {quick_exit, 7, STATUS_ERRORS},
        {by_abort, 128 + SIGABRT, 128 + SIGABRT},
        {by_crash, 128 + SIGFPE, 128 + SIGFPE},
        {by_sigterm, 128 + SIGTERM, 128 + SIGTERM},
},
  *ending;

static void race_and_end(bool mistaken)
{
    setenv("BELAY_SCHEDULE", "lazy", 1);
    open_device();
    char *block = new_device_block(SIZE);
    aclrtStream first = new_stream(), second = new_stream();
    fill(block, SIZE, first);
    if (!mistaken)
        order(first, second);
    fill(block, SIZE, second);
    ending->end(7);
}

TEST_ROWS(held_work_is_judged_before_the_end, endings)
{
    ending = row;
    if (is_sanitized() && (row->end == by_exit_at_once || row->end == by_crash))
        skip(); /* the sanitizers take charge of those */
    struct run run = run_checked(race_and_end, true);
    assert_contains(run.output, "error [1] race");
    assert_int_equal(json_array_size(run.findings), 1);
    assert_int_equal(run.status, row->status);

    run = run_checked(race_and_end, false);
    assert_int_equal(json_array_size(run.findings), 0);
    assert_int_equal(run.status, row->clean_status);
}

static void read_too_soon_and_abort(bool mistaken)
{
    (void)mistaken;
    setenv("BELAY_SCHEDULE", "lazy", 1);
    open_device();
    volatile char *host = new_pinned_block(SIZE);
    host[0] = 1;
    copy((char *)host, new_device_block(SIZE), SIZE, new_stream());
    if (host[0] != 0)
        abort();
}

TEST(a_failed_assertion_names_the_missing_wait)
{
    struct run run = run_checked(read_too_soon_and_abort, true);
    assert_contains(run.output, "error [1] host-race");
}

static void give_up_after_second_init(bool gives_up)
{
    assert_ok(aclInit(NULL));
    assert_ok(aclrtSetDevice(0));
    assert_code(aclInit(NULL), ACL_ERROR_REPEAT_INITIALIZE);
    if (gives_up)
        ending->end(7);
}

TEST_ROWS(held_findings_are_reported_before_the_end, endings)
{
    ending = row;
    if (is_sanitized() && (row->end == by_exit_at_once || row->end == by_crash))
        skip();
    /* In these two ends, nothing says that the program has failed. */
    bool is_failure = row->end != quick_exit && row->end != by_sigterm;
    struct run run = run_checked(give_up_after_second_init, true);
    assert_int_equal(json_array_size(run.findings), is_failure);
    assert_int_equal(run.status, row->clean_status);
}
