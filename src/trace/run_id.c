#include "trace/run_id.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

enum {
    PROC_FILE_LIMIT = 2 << 20,
    /* Fields of /proc/<pid>/stat, counted from the one after the program's name. */
    PARENT_FIELD = 2,
    START_TIME_FIELD = 20,
};

static char *read_proc_file(int pid, const char *name, size_t *size)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    return file_read(path, PROC_FILE_LIMIT, size);
}

static unsigned long long status_field(int pid, int field)
{
    size_t size;
    char *text = read_proc_file(pid, "stat", &size);
    const char *at = text ? strrchr(text, ')') : NULL;
    for (int i = 0; at && i < field; i++)
        at = strchr(at + 1, ' ');
    unsigned long long value = at ? strtoull(at, NULL, 10) : 0;
    free(text);
    return value;
}

static bool started_tracing(int pid)
{
    static const char prefix[] = "BELAY_TRACE=";
    size_t size;
    char *variables = read_proc_file(pid, "environ", &size);
    bool found = false;
    for (size_t at = 0; variables && at < size && !found; at += strlen(variables + at) + 1)
        found = strncmp(variables + at, prefix, strlen(prefix)) == 0;
    free(variables);
    return found;
}

struct run_id run_id(void)
{
    int oldest = getpid();
    for (int pid = getppid(); pid > 0 && started_tracing(pid);
         pid = (int)status_field(pid, PARENT_FIELD))
        oldest = pid;
    return (struct run_id){oldest, status_field(oldest, START_TIME_FIELD)};
}
