#include "core/sharing/process_identity.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
    FIELD_STATE = 0,
    FIELD_THREADS = 17,
    FIELD_START_TIME = 19
};

static const char *stat_field(const char *stat, int index)
{
    const char *at = strrchr(stat, ')');
    for (int i = 0; at && i <= index; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

/* False if /proc does not say. Otherwise `*process` is the answer of process_identify. */
static bool read_identity(int pid, process_identity *process)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    if (length <= 0)
        return false;
    text[length] = '\0';

    /* A process whose first thread has ended looks like a zombie too. */
    bool ended = *stat_field(text, FIELD_STATE) == 'Z' &&
                 strtol(stat_field(text, FIELD_THREADS), NULL, 10) <= 1;
    uint64_t start_time = strtoull(stat_field(text, FIELD_START_TIME), NULL, 10);
    *process = ended ? 0 : start_time << 32 | (uint32_t)pid;
    return true;
}

static bool pid_in_use(int pid)
{
    return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
}

process_identity process_identify(int pid)
{
    process_identity process;
    if (read_identity(pid, &process))
        return process;
    return pid_in_use(pid) ? (uint32_t)pid : 0;
}

bool process_is_alive(process_identity process)
{
    process_identity now;
    if (!read_identity(process_pid(process), &now))
        return pid_in_use(process_pid(process));
    return now && (now == process || process >> 32 == 0);
}
