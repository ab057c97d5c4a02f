#include <acl/acl.h>
#include <aclnnop/aclnn_abs.h>
#include <fcntl.h>
#include <mstx/ms_tools_ext.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reader.h"
#include "support/harness.h"

static aclrtStream streams[2];
static void *block;

static void start(const char *trace)
{
    if (trace)
        setenv("BELAY_TRACE", trace, 1);
    assert_ok(aclrtSetDevice(1));
    assert_ok(aclrtCreateStream(&streams[0]));
    assert_ok(aclrtCreateStream(&streams[1]));
    assert_ok(aclrtMalloc(&block, 4096, ACL_MEM_MALLOC_HUGE_FIRST));
}

/* One stream fills the block; the other waits for that and runs an operator on it. */
static void work(void)
{
    const int64_t shape[] = {256};
    aclrtEvent event;
    aclOpExecutor *executor;
    uint64_t workspace;
    aclTensor *in = aclCreateTensor(shape, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, shape, 1, block);
    aclTensor *out = aclCreateTensor(shape, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, shape, 1,
                                     (char *)block + 1024);
    assert_ok(aclrtCreateEvent(&event));
    assert_ok(aclrtMemsetAsync(block, 4096, 0, 4096, streams[0]));
    assert_ok(aclrtRecordEvent(event, streams[0]));
    assert_ok(aclrtStreamWaitEvent(streams[1], event));
    assert_ok(aclnnAbsGetWorkspaceSize(in, out, &workspace, &executor));
    assert_ok(aclnnAbs(NULL, 0, executor, streams[1]));
    assert_ok(aclrtSynchronizeDevice());
}

static json_t *find_task(const json_t *events, const char *name)
{
    json_t *event;
    for (size_t i = 0; (event = find_event(events, "X", name, i)); i++)
        if (strcmp(text_of(event, "cat"), "call") != 0)
            break;
    assert_non_null(event);
    return event;
}

static void assert_on_stream(const json_t *events, const json_t *event, aclrtStream stream)
{
    char name[32];
    int32_t id;
    assert_ok(aclrtStreamGetId(stream, &id));
    snprintf(name, sizeof(name), "stream %d", id);
    assert_string_equal(track_name(events, event), name);
}

TEST(tasks_lie_on_their_streams)
{
    start("t.json");
    work();
    json_t *events = read_timeline("t.json");
    json_t *fill = find_task(events, "aclrtMemsetAsync"), *absolute = find_task(events, "aclnnAbs");
    assert_on_stream(events, fill, streams[0]);
    assert_on_stream(events, absolute, streams[1]);
    assert_string_equal(text_of(absolute, "cat"), "operator");
    assert_true(number_of(fill, "ts") + number_of(fill, "dur") <= number_of(absolute, "ts"));
    assert_true(number_of(fill, "bytes_written") == 4096);
    assert_true(number_of(absolute, "bytes_read") == 1024);
    assert_contains(read_text_file("t.json"), "\"NPU 1\"");
}

TEST(arrows_join_calls_to_tasks_and_records_to_waits)
{
    start("t.json");
    work();
    json_t *events = read_timeline("t.json");
    assert_int_equal(count_events(events, "s", "queued"), 4);
    for (size_t i = 0; i < 4; i++) {
        json_t *from = find_event(events, "s", "queued", i),
               *to = find_event(events, "f", "queued", i);
        assert_true(number_of(from, "id") == number_of(to, "id"));
        assert_true(number_of(from, "tid") == getpid() && number_of(to, "tid") != getpid());
        assert_string_equal(enclosing_slice(events, from), enclosing_slice(events, to));
    }
    assert_int_equal(count_events(events, "s", "signalled"), 1);
    assert_string_equal(enclosing_slice(events, find_event(events, "s", "signalled", 0)),
                        "aclrtRecordEvent");
    assert_string_equal(enclosing_slice(events, find_event(events, "f", "signalled", 0)),
                        "aclrtStreamWaitEvent");
}

TEST(arrows_join_notifies_and_the_streams_of_a_model)
{
    aclrtNotify notify;
    aclmdlRI model;
    aclrtStream stored;
    start("t.json");
    assert_ok(aclrtCreateNotify(&notify, 0));
    assert_ok(aclrtCreateStreamWithConfig(&stored, 0, ACL_STREAM_PERSISTENT));
    assert_ok(aclmdlRIBuildBegin(&model, 0));
    assert_ok(aclmdlRIBindStream(model, stored, ACL_MODEL_STREAM_FLAG_HEAD));
    assert_ok(aclrtRecordNotify(notify, stored));
    assert_ok(aclmdlRIEndTask(model, stored));
    assert_ok(aclmdlRIBuildEnd(model, NULL));
    assert_ok(aclrtWaitAndResetNotify(notify, streams[1], 0));
    assert_ok(aclmdlRIExecuteAsync(model, streams[0]));
    assert_ok(aclrtSynchronizeDevice());

    char arrows[512] = "";
    json_t *events = read_timeline("t.json"), *from;
    for (size_t i = 0; (from = find_event(events, "s", "signalled", i)); i++) {
        const char *source = enclosing_slice(events, from);
        const char *target = enclosing_slice(events, find_event(events, "f", "signalled", i));
        assert_true(source && target);
        snprintf(arrows + strlen(arrows), sizeof(arrows) - strlen(arrows), "%s>%s ", source,
                 target);
    }
    assert_contains(arrows, "aclmdlRIExecuteAsync>aclrtRecordNotify");
    assert_contains(arrows, "aclrtRecordNotify>aclrtWaitAndResetNotify");
}

TEST(a_counter_follows_device_memory)
{
    void *other;
    start("t.json");
    assert_ok(aclrtMalloc(&other, 1000, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclrtFree(block));
    json_t *events = read_timeline("t.json");
    const double expected[] = {4096, 5096, 1000};
    for (size_t i = 0; i < 3; i++)
        assert_true(number_of(find_event(events, "C", "memory", i), "bytes") == expected[i]);
}

static void *fail_on_named_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "load\"er");
    aclrtSetDevice(99);
    return unused;
}

TEST(each_host_thread_has_a_track)
{
    pthread_t thread;
    start("t.json");
    pthread_create(&thread, NULL, fail_on_named_thread, NULL);
    pthread_join(thread, NULL);
    json_t *events = read_timeline("t.json"), *call = find_event(events, "X", "aclrtSetDevice", 1);
    assert_string_equal(track_name(events, call), "load\"er");
    assert_true(number_of(call, "result") == 107001);
}

TEST(mstx_marks_and_ranges)
{
    start("t.json");
    mstxDomainHandle_t domain = mstxDomainCreateA("training");
    mstxRangeId outer = mstxDomainRangeStartA(domain, "epoch", streams[0]);
    mstxRangeId inner = mstxRangeStartA("batch", NULL);
    mstxDomainMarkA(NULL, "here", streams[1]);
    mstxDomainRangeEnd(domain, outer);
    mstxRangeEnd(inner);
    mstxRangeEnd(inner);
    mstxDomainDestroy(domain);
    mstxDomainDestroy(NULL);
    assert_ok(aclrtSynchronizeDevice());

    json_t *events = read_timeline("t.json");
    assert_int_equal(count_events(events, "e", "batch"), 1);
    assert_int_equal(count_events(events, "e", "epoch"), 2);
    assert_string_equal(text_of(find_event(events, "b", "epoch", 0), "cat"), "training");
    assert_on_stream(events, find_event(events, "b", "epoch", 1), streams[0]);
    assert_on_stream(events, find_event(events, "i", "here", 1), streams[1]);
}

TEST(mstx_is_inert_without_a_collection)
{
    start(NULL);
    mstxMarkA("unseen", streams[0]);
    assert_int_equal(mstxRangeStartA("unseen", streams[0]), 0);
    mstxRangeEnd(0);
    assert_int_equal(count_files("*"), 0);
    assert_null(aclGetRecentErrMsg());
}

TEST(any_text_stays_text)
{
    char endless[4000];
    memset(endless, '\1', sizeof(endless) - 1);
    endless[sizeof(endless) - 1] = '\0';
    start("t.json");
    mstxMarkA("\"}]}\\\n\xe4\xb8\xad\xff\xed\xa0\x80\xe4", NULL);
    mstxDomainMarkA(mstxDomainCreateA(endless), endless, streams[0]);
    assert_ok(aclrtSynchronizeDevice());
    assert_non_null(find_event(read_timeline("t.json"), "i",
                               "\"}]}\\\n\u4e2d\ufffd\ufffd\ufffd\ufffd\ufffd", 0));
}

static void work_and_die(const void *trace)
{
    start(trace);
    work();
    raise(SIGKILL);
}

TEST(a_killed_process_leaves_all_of_its_trace)
{
    assert_int_equal(run_in_child(work_and_die, "t.json").status, 128 + SIGKILL);
    assert_non_null(find_event(read_timeline("t.json"), "X", "aclrtSynchronizeDevice", 0));
}

TEST(a_forked_child_leaves_the_trace_alone)
{
    start("t.json");
    fflush(NULL);
    if (fork() == 0) {
        mstxMarkA("child", NULL);
        _exit(aclrtSynchronizeDevice() == 0);
    }
    int status;
    wait(&status);
    assert_int_equal(status, 0);
    assert_null(find_event(read_timeline("t*.json"), "i", "child", 0));
}

static const struct full_disk {
    const char *path, *words;
    bool limit_at_start;
} full_disks[] = {
    {"/dev/full", "No space left", false},
    {"t.json", "No space left", false},
    {"t.json", "File too large", true},
};

static void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

/* A limit that arrives later, with its signal ignored, cuts a write short as a full disk does. */
static void work_with_little_room(const void *argument)
{
    const struct full_disk *disk = argument;
    setenv("BELAY_TRACE", disk->path, 1);
    limit_file_size(disk->limit_at_start ? 8000 : RLIM_INFINITY);
    assert_ok(aclInit(NULL));
    limit_file_size(RLIM_INFINITY); /* device memory counts as a file */
    start(NULL);
    if (!disk->limit_at_start)
        signal(SIGXFSZ, SIG_IGN);
    limit_file_size(8000);
    for (int i = 0; i < 10; i++)
        work();
}

TEST_ROWS(a_full_disk_ends_the_trace_but_not_the_program, full_disks)
{
    struct outcome outcome = run_in_child(work_with_little_room, row);
    assert_contains(outcome.output, row->words);
    assert_contains(outcome.output, "the program goes on");
    assert_int_equal(outcome.status, 0);
    if (*row->path != '/')
        assert_non_null(find_event(read_timeline(row->path), "X", "aclrtMalloc", 0));
}

TEST(a_wrong_path_is_refused)
{
    setenv("BELAY_TRACE", "missing/t.json", 1);
    assert_code(aclInit(NULL), 100000);
    assert_contains(aclGetRecentErrMsg(), "missing/t.json: No such file");
}

static void work_with_summary(const void *unused)
{
    (void)unused;
    char bytes[100];
    setenv("BELAY_SUMMARY", "1", 1);
    start(NULL);
    work();
    work();
    assert_ok(aclrtMemcpy(bytes, 100, block, 100, ACL_MEMCPY_DEVICE_TO_HOST));
}

static const struct {
    const char *section, *name;
    unsigned long count, read, written;
} totals[] = {
    {"\noperator ", "  aclnnAbs ", 2, 2048, 2048},
    {"\ntask ", "  aclrtMemsetAsync ", 2, 0, 8192},
    {"\ncall ", "  aclrtMemcpy ", 1, 100, 100},
};

TEST_ROWS(the_summary_adds_up, totals)
{
    const char *output = run_in_child(work_with_summary, NULL).output;
    assert_contains(output, row->section);
    char *at = strstr(strstr(output, row->section), row->name);
    assert_non_null(at);
    assert_int_equal(strtoul(at + strlen(row->name), &at, 10), row->count);
    strtod(at, &at);
    assert_true(strtod(at, &at) >= 0);
    assert_int_equal(strtoul(at, &at, 10), row->read);
    assert_int_equal(strtoul(at, &at, 10), row->written);
}

TEST(a_descriptor_that_the_program_reuses_is_left_alone)
{
    start("t.json");
    write_text_file("own.txt", "precious");
    char path[32], target[4096];
    for (int fd = 3; fd < 1024; fd++) {
        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
        ssize_t length = readlink(path, target, sizeof(target));
        if (length > 6 && memcmp(target + length - 6, "t.json", 6) == 0)
            assert_int_equal(dup2(open("own.txt", O_RDWR), fd), fd);
    }
    work();
    assert_string_equal(read_text_file("own.txt"), "precious");
    find_task(read_timeline("t.json"), "aclnnAbs");
}

TEST(the_file_is_whole_after_any_kill)
{
    for (unsigned run = 0; run < 30; run++) {
        int started[2];
        assert_int_equal(pipe(started), 0);
        pid_t child = fork();
        if (child == 0) {
            start("t.json");
            close(started[1]);
            for (int call = 0; call < 2000; call++)
                assert_ok(aclrtSynchronizeStream(streams[0]));
            pause();
        }
        close(started[1]);
        assert_int_equal(read(started[0], &(char){0}, 1), 0);
        close(started[0]);
        usleep(run * 37);
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        assert_non_null(find_event(read_timeline("t.json"), "X", "aclrtMalloc", 0));
        unlink("t.json");
    }
}
