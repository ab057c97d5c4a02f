#include "core/memory/sharing/process_identity.h"

#include <errno.h>
#include <signal.h>

#include "base/process_stat.h"

/* False if /proc does not say. Otherwise `*process` is the answer of process_identify. */
static bool read_identity(int pid, process_identity *process)
{
    struct process_stat stat;
    if (!process_stat_read(pid, &stat))
        return false;
    /* A process whose first thread has ended looks like a zombie too. */
    bool ended = stat.state == 'Z' && stat.threads <= 1;
    *process = ended ? 0 : stat.start_time << 32 | (uint32_t)pid;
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
