#include "trace/run_id.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process_stat.h"

enum {
    ENVIRONMENT_LIMIT = 2 << 20
};

static bool started_tracing(int pid)
{
    static const char prefix[] = "BELAY_TRACE=";
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/environ", pid);
    size_t size;
    char *variables = file_read(path, ENVIRONMENT_LIMIT, &size);
    bool found = false;
    for (size_t at = 0; variables && at < size && !found; at += strlen(variables + at) + 1)
        found = strncmp(variables + at, prefix, strlen(prefix)) == 0;
    free(variables);
    return found;
}

struct run_id run_id(void)
{
    int oldest = getpid();
    struct process_stat stat;
    while (process_stat_read(oldest, &stat) && stat.parent > 0 && started_tracing(stat.parent))
        oldest = stat.parent;
    return (struct run_id){oldest, stat.start_time};
}
