#include "trace/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/json_text.h"
#include "trace/run_id.h"

enum {
    FORMAT_VERSION = 1,
    MAX_NAMES_TRIED = 100,
};

static const char closing[] = "\n]}\n";

/* trace.json becomes trace.<pid>.json, and then trace.<pid>-2.json. */
static char *candidate_name(const char *path, int attempt)
{
    const char *dot = strrchr(path, '.');
    int stem = (int)(dot && strcmp(dot, ".json") == 0 ? (size_t)(dot - path) : strlen(path));
    char suffix[32] = "", *name;
    if (attempt == 1)
        snprintf(suffix, sizeof(suffix), ".%d", getpid());
    else if (attempt > 1)
        snprintf(suffix, sizeof(suffix), ".%d-%d", getpid(), attempt);
    return asprintf(&name, "%.*s%s%s", stem, path, suffix, path + stem) < 0 ? NULL : name;
}

static bool is_taken(int fd, const char *heading)
{
    if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return true;
    char start[256];
    size_t size = strlen(heading);
    return pread(fd, start, size, 0) == (ssize_t)size && memcmp(start, heading, size) == 0;
}

static bool claim(struct trace_file *file, const char *path, const char *heading)
{
    for (int attempt = 0; attempt < MAX_NAMES_TRIED; attempt++) {
        file->path = candidate_name(path, attempt);
        file->fd = file->path ? open(file->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
        if (file->fd >= 0 && !is_taken(file->fd, heading))
            return true;
        trace_file_close(file);
        if (file->fd < 0)
            return false;
    }
    errno = EEXIST;
    return false;
}

bool trace_file_open(struct trace_file *file, const char *path)
{
    char heading[256], name[256], text[640];
    struct run_id run = run_id();
    snprintf(heading, sizeof(heading),
             "{\"otherData\":{\"format\":\"belay-trace\",\"version\":%d,\"run\":\"%d-%llu\"},\n",
             FORMAT_VERSION, run.pid, run.start_time);
    if (!claim(file, path, heading))
        return false;

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    file->limit = limit.rlim_cur > INT64_MAX ? INT64_MAX : (off_t)limit.rlim_cur;
    file->end = 0;
    int size =
        snprintf(text, sizeof(text),
                 "%s\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                 "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":%s}}",
                 heading, getpid(), json_quote(program_invocation_short_name, name, sizeof(name)));
    /* A device such as /dev/null cannot be truncated, and need not be. */
    if ((ftruncate(file->fd, 0) == 0 || errno == EINVAL) &&
        trace_file_append(file, text, (size_t)size))
        return true;
    trace_file_close(file);
    return false;
}

bool trace_file_append(struct trace_file *file, const char *events, size_t size)
{
    const struct iovec parts[] = {{(void *)events, size}, {(void *)closing, strlen(closing)}};
    ssize_t total = (ssize_t)(size + strlen(closing));
    if (total > file->limit - file->end) {
        errno = EFBIG;
        return false;
    }
    ssize_t written = pwritev(file->fd, parts, 2, file->end);
    if (written == total) {
        file->end += (off_t)size;
        return true;
    }

    int error = written < 0 ? errno : ENOSPC;
    if (written > 0 && ftruncate(file->fd, file->end + (off_t)strlen(closing)) == 0 &&
        pwritev(file->fd, &parts[1], 1, file->end) < 0)
        error = errno;
    errno = error;
    return false;
}

void trace_file_close(struct trace_file *file)
{
    int error = errno;
    if (file->path && file->fd >= 0)
        close(file->fd);
    free(file->path);
    file->path = NULL;
    errno = error;
}
