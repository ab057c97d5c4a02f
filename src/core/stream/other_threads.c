#include "core/stream/other_threads.h"

#include <dirent.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/user_tsan.h"

enum rest {
    REST_NONE,
    REST_JOINING,
    REST_ASLEEP,
    REST_ON_COUNTER,
};

/*
 * torch_npu's task queue sleeps on eventfds, and has a thread that polls for ever but only frees
 * parameters. Without that queue, an eventfd may well be written by the kernel or another process.
 */
struct task_queue {
    bool exists, is_assumed;
};

static char *read_thread_file(unsigned long thread, const char *name)
{
    char path[64];
    size_t size;
    snprintf(path, sizeof(path), "/proc/self/task/%lu/%s", thread, name);
    return file_read(path, 1 << 16, &size);
}

static uint64_t status_number(const char *status, const char *label, int base)
{
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

static bool has_signal(const char *status, const char *set, int number)
{
    return status_number(status, set, 16) >> (number - 1) & 1;
}

static bool is_named(const char *status, const char *start)
{
    return strncmp(status + strcspn(status, "\t") + 1, start, strlen(start)) == 0;
}

static bool is_private_memory(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    uintptr_t begin, end = 0;
    char sharing = 's';
    while (end <= address && /* NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers. */
           fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %*3c%c%*[^\n]", &begin, &end, &sharing) == 3)
        continue;
    fclose(maps);
    return address < end && sharing == 'p';
}

static bool is_event_counter(unsigned long descriptor)
{
    char path[64], target[32] = "";
    snprintf(path, sizeof(path), "/proc/self/fd/%lu", descriptor);
    return readlink(path, target, sizeof(target) - 1) > 0 &&
           strcmp(target, "anon_inode:[eventfd]") == 0;
}

static enum rest rest_in_futex(const unsigned long arguments[4])
{
    int operation = (int)arguments[1], command = operation & FUTEX_CMD_MASK;
    bool has_timeout = arguments[3] != 0;
    if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || has_timeout)
        return REST_NONE;
    if (operation & FUTEX_PRIVATE_FLAG)
        return REST_ASLEEP;
    /* The kernel wakes a joiner as if the word were shared between processes. */
    return is_private_memory(arguments[0]) ? REST_JOINING : REST_NONE;
}

static enum rest rest_of(unsigned long thread)
{
    char *text = read_thread_file(thread, "syscall"), *at = text;
    if (!text)
        return REST_NONE;
    long number = strtol(text, &at, 10);
    bool is_in_call = at != text; /* otherwise it says "running" */
    unsigned long arguments[4];
    for (size_t i = 0; i < countof(arguments); i++)
        arguments[i] = strtoul(at, &at, 16);
    free(text);
    if (is_in_call && number == SYS_read)
        return is_event_counter(arguments[0]) ? REST_ON_COUNTER : REST_NONE;
    return is_in_call && number == SYS_futex ? rest_in_futex(arguments) : REST_NONE;
}

static bool has_timers(void)
{
    size_t size = 0;
    free(file_read("/proc/self/timers", 1 << 16, &size));
    return size > 0;
}

/* A handler may post the semaphore on which a thread sleeps. Signals that end a program, or report
 * its faults, are not something that it waits for. */
static bool has_signal_coming(const char *status)
{
    static const int messages[] = {SIGUSR1, SIGUSR2, SIGCHLD, SIGIO};
    for (size_t i = 0; i < countof(messages); i++)
        if (has_signal(status, "\nSigCgt:", messages[i]))
            return true;
    struct itimerval timer;
    return has_timers() || (has_signal(status, "\nSigCgt:", SIGALRM) &&
                            getitimer(ITIMER_REAL, &timer) == 0 && timerisset(&timer.it_value));
}

static void add_thread(struct other_threads *threads, struct task_queue *queue,
                       unsigned long thread, const char *status)
{
    /* A name alone could be the program's. TSan's threads, unlike any other, block even SIGILL. */
    bool is_ours = is_named(status, "belay-") && has_signal(status, "\nSigBlk:", SIGTERM);
    bool serves = is_ours && is_named(status, "belay-hostfunc");
    if (is_ours ? !serves : tsan_is_loaded() && has_signal(status, "\nSigBlk:", SIGILL))
        return;

    queue->exists |= is_named(status, "acl_thread\n");
    if (is_named(status, "release_thread\n")) {
        queue->is_assumed = true;
        return;
    }
    enum rest rest = rest_of(thread);
    if (rest == REST_ON_COUNTER) {
        queue->is_assumed = true;
        rest = REST_ASLEEP;
    }
    threads->may_act |= rest == REST_NONE || (rest == REST_ASLEEP && has_signal_coming(status));
    threads->joining += rest == REST_JOINING;
    threads->asleep += rest == REST_ASLEEP;
    threads->serving += rest == REST_ASLEEP && serves;
    threads->switches += thread + status_number(status, "\nvoluntary_ctxt_switches:", 10);
}

struct other_threads other_threads_survey(bool (*is_known)(uint32_t thread_id))
{
    DIR *tasks = opendir("/proc/self/task");
    struct other_threads threads = {.may_act = !tasks};
    struct task_queue queue = {0};
    for (const struct dirent *entry; !threads.may_act && (entry = readdir(tasks));) {
        unsigned long thread = strtoul(entry->d_name, NULL, 10);
        if (!thread || is_known((uint32_t)thread))
            continue;
        char *status = read_thread_file(thread, "status");
        /* A main thread that has called pthread_exit stays listed. */
        if (status && !strstr(status, "\nState:\tZ"))
            add_thread(&threads, &queue, thread, status);
        threads.may_act |= !status;
        free(status);
    }
    if (tasks)
        closedir(tasks);
    threads.may_act |= queue.is_assumed && !queue.exists;
    return threads;
}
