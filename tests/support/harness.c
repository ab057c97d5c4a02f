#include "support/harness.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_TESTS = 4096,
    MAX_RUNNING = 3, /* many tests spend their time asleep */
    TIMEOUT_SECONDS = 180,
    FAILED_IN_CHILD = 99,
    FOUND_ERRORS = 66,
};

struct test {
    const char *name;
    void (*run)(size_t row);
    size_t rows;
};

/* What a test's process tells the harness, through shared memory. */
struct outbox {
    bool has_passed;    /* the checker's exit status hides the test's own */
    bool has_returned;  /* from its body, which skip() and a failure leave by a jump */
    char mistakes[128]; /* kinds of finding, each between spaces */
};

/* One row of a test, in its process. */
struct job {
    pid_t pid;
    const struct test *test;
    size_t row;
    const char *schedule; /* NULL unless it runs under the checker */
    int output;
    time_t deadline;
    char directory[32];
    struct outbox *outbox;
};

static struct test tests[MAX_TESTS];
static size_t test_count;
static struct job jobs[MAX_RUNNING];
static unsigned passed, failed, skipped;
static bool is_checked;
static struct outbox *outboxes, *own_outbox;

/* By default TSan sleeps for a second at each exit, which thousands of processes cannot afford. */
const char *__tsan_default_options(void)
{
    return "atexit_sleep_ms=0";
}

void harness_register(const char *name, void (*run)(size_t row), size_t rows)
{
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count++] = (struct test){name, run, rows};
}

void harness_check_code(int got, int expected, const char *call, const char *file, int line)
{
    if (got == expected)
        return;
    const char *(*recent_message)(void) = dlsym(RTLD_DEFAULT, "aclGetRecentErrMsg");
    const char *message = recent_message ? recent_message() : NULL;
    fprintf(stderr, "%s gave %d, not %d\n%s\n", call, got, expected, message ? message : "");
    _fail(file, line);
}

void harness_check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    fprintf(stderr, "expected \"%s\" in:\n%s\n", part, text ? text : "(NULL)");
    _fail(file, line);
}

void harness_check_heap(size_t most, const char *file, int line)
{
    for (int tries = 0; mallinfo2().uordblks > most && tries < 500; tries++)
        usleep(10000);
    size_t used = mallinfo2().uordblks;
    if (used <= most)
        return;
    fprintf(stderr, "the heap holds %zu bytes, more than %zu\n", used, most);
    _fail(file, line);
}

struct word {
    char text[34];
};

static struct word spaced(const char *kind)
{
    struct word word;
    snprintf(word.text, sizeof(word.text), " %s ", kind);
    return word;
}

void errs_on_purpose(const char *kind)
{
    char *mistakes = own_outbox->mistakes;
    size_t used = strlen(mistakes);
    if (!strstr(mistakes, spaced(kind).text))
        snprintf(mistakes + used, sizeof(own_outbox->mistakes) - used, "%s", spaced(kind).text);
}

void stay_unchecked(void)
{
    unsetenv("BELAY_CHECK");
}

/* Texts stay reachable from here, so that tests need not free them. */
static struct text {
    struct text *older;
    char bytes[];
} *texts;

static const char *read_and_close(int fd)
{
    size_t size = 0, capacity = 4096;
    struct text *text = NULL;
    lseek(fd, 0, SEEK_SET);
    for (ssize_t got = 1; got > 0; size += got > 0 ? (size_t)got : 0) {
        if (!text || size == capacity) {
            struct text *grown = realloc(text, sizeof(*text) + (capacity *= 2) + 1);
            if (!grown)
                abort();
            text = grown;
        }
        got = read(fd, text->bytes + size, capacity - size);
    }
    close(fd);
    text->bytes[size] = '\0';
    text->older = texts;
    texts = text;
    return text->bytes;
}

static void drop_newest_text(void)
{
    struct text *text = texts;
    texts = text->older;
    free(text);
}

const char *own_output(const char *output)
{
    char *findings = is_checked ? strstr(output, "belay: ") : NULL;
    if (findings)
        *findings = '\0';
    return output;
}

const char *read_text_file(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_msg("cannot open %s", path);
    return read_and_close(fd);
}

void write_text_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static pid_t fork_with_output(int *output)
{
    *output = memfd_create("output", MFD_CLOEXEC);
    fflush(NULL);
    pid_t pid = *output < 0 ? -1 : fork();
    if (pid < 0) {
        perror("cannot start a test process");
        exit(1);
    }
    if (pid == 0) {
        fcntl(*output, F_SETFL, O_APPEND);
        dup2(*output, STDOUT_FILENO);
        dup2(*output, STDERR_FILENO);
        close(*output);
    }
    return pid;
}

static int exit_status(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

/* cmocka turns these into test failures, but they are part of what is being tested. */
static void restore_fault_signals(void)
{
    static const int faults[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
    static struct sigaction before[sizeof(faults) / sizeof(faults[0])];
    static bool saved;
    for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
        sigaction(faults[i], saved ? &before[i] : NULL, saved ? NULL : &before[i]);
    saved = true;
}

struct outcome run_in_child(void (*body)(const void *), const void *argument)
{
    int output, status = 0;
    pid_t pid = fork_with_output(&output);
    if (pid == 0) {
        /* A failed assertion must end this process, not resume the parent's test in it. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        body(argument);
        exit(0);
    }
    waitpid(pid, &status, 0);
    return (struct outcome){exit_status(status), read_and_close(output)};
}

static void run_row(void **state)
{
    const struct job *job = *state;
    restore_fault_signals();
    job->test->run(job->row);
    own_outbox->has_returned = true;
}

static void start(struct job *job, const struct test *test, size_t row, const char *schedule)
{
    *job = (struct job){
        .test = test, .row = row, .schedule = schedule, .directory = "/tmp/belay-test-XXXXXX"};
    job->deadline = time(NULL) + TIMEOUT_SECONDS;
    own_outbox = job->outbox = memset(&outboxes[job - jobs], 0, sizeof(*outboxes));
    if (!mkdtemp(job->directory)) {
        perror(job->directory);
        exit(1);
    }
    job->pid = fork_with_output(&job->output);
    if (job->pid)
        return;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    if (schedule) {
        setenv("BELAY_CHECK", "1", 1);
        setenv("BELAY_SCHEDULE", schedule, 1);
    }
    if (chdir(job->directory))
        exit(FAILED_IN_CHILD);
    const struct CMUnitTest unit = {.name = test->name, .test_func = run_row, .initial_state = job};
    own_outbox->has_passed = _cmocka_run_group_tests(test->name, &unit, 1, NULL, NULL) == 0;
    exit(own_outbox->has_passed ? 0 : FAILED_IN_CHILD);
}

static bool has_only_declared_errors(const char *output, const char *declared)
{
    static const char heading[] = "belay: error [";
    char kind[32];
    for (const char *at = output; (at = strstr(at, heading)); at++)
        if (sscanf(at + strlen(heading), "%*[0-9]] %31[a-z-]", kind) != 1 ||
            !strstr(declared, spaced(kind).text))
            return false;
    return true;
}

static bool has_passed(const struct job *job, int status, const char *output)
{
    const char *declared = job->outbox->mistakes;
    if (!job->outbox->has_passed)
        return false; /* whatever the status: it may have called exit(0) half way */
    if (!is_checked || !declared[0])
        return status == 0;
    return status == FOUND_ERRORS && has_only_declared_errors(output, declared);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static void finish(struct job *job, int status)
{
    kill(-job->pid, SIGKILL); /* whatever it left running */
    job->pid = 0;
    nftw(job->directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    const char *output = read_and_close(job->output);
    if (status == 0 && job->outbox->has_passed && !job->outbox->has_returned) {
        skipped++;
        printf("SKIPPED %s[%zu]\n", job->test->name, job->row);
    } else if (has_passed(job, status, output)) {
        passed++;
    } else {
        failed++;
        const char *how = time(NULL) >= job->deadline                 ? "timed out, "
                          : status == 0 && !job->outbox->has_returned ? "exited before its end, "
                                                                      : "";
        printf("FAILED %s[%zu]: %sstatus %d\n%s\n", job->test->name, job->row, how, status, output);
        if (is_checked)
            printf("It ran with --checked=%s, and errs on purpose by [%s]; see errs_on_purpose.\n",
                   job->schedule, job->outbox->mistakes);
    }
    drop_newest_text();
}

/* Collects finished jobs until at most `limit` run. Returns a free slot. */
static struct job *wait_for_jobs(size_t limit, const sigset_t *child_signal)
{
    for (;;) {
        struct job *free_slot = NULL;
        size_t running = 0;
        for (struct job *job = jobs; job < jobs + MAX_RUNNING; job++) {
            int status = 0;
            if (job->pid && waitpid(job->pid, &status, WNOHANG) == job->pid)
                finish(job, exit_status(status));
            if (job->pid && time(NULL) >= job->deadline)
                kill(job->pid, SIGKILL);
            if (job->pid)
                running++;
            else
                free_slot = job;
        }
        if (running <= limit)
            return free_slot;
        sigtimedwait(child_signal, NULL, &(struct timespec){.tv_sec = 1});
    }
}

static bool is_selected(const char *name, int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strstr(name, argv[i]))
            return true;
    return argc == 1;
}

/* What each test runs under, given the first argument. The list ends at its first NULL. */
static const char *const *schedules_for(const char *argument)
{
    static const char option[] = "--checked";
    static const char *all[] = {"eager", "lazy", "random:1", NULL}, *one[2];
    is_checked = argument && strncmp(argument, option, strlen(option)) == 0;
    const char *value = is_checked ? strchr(argument, '=') : NULL;
    one[0] = value ? value + 1 : NULL;
    return is_checked && !value ? all : one;
}

int main(int argc, char **argv)
{
    const char *const *schedules = schedules_for(argv[1]);
    if (is_checked)
        argc--, argv++;
    outboxes = mmap(NULL, MAX_RUNNING * sizeof(*outboxes), PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outboxes == MAP_FAILED)
        abort();

    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, NULL);
    restore_fault_signals();

    for (const struct test *test = tests; test < tests + test_count; test++)
        for (size_t row = 0; row < test->rows && is_selected(test->name, argc, argv); row++)
            for (size_t i = 0; i == 0 || schedules[i]; i++)
                start(wait_for_jobs(MAX_RUNNING - 1, &child_signal), test, row, schedules[i]);
    wait_for_jobs(0, &child_signal);

    /* tests/run.sh then counts the run as one, and not each test again. */
    const char *prefix = is_checked ? "checked: " : "";
    if (skipped)
        printf("%s%u skipped\n", prefix, skipped);
    printf("%s%u passed, %u failed\n", prefix, passed, failed);
    return failed || passed + skipped == 0;
}
