#include "trace/trace_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json_text.h"
#include "trace/run_id.h"

enum {
    FORMAT_VERSION = 1,
    MAX_NAMES_TRIED = 100,
};

static const char closing[4] = {'\n', ']', '}', '\n'};

/* trace.json becomes trace.<pid>.json, and then trace.<pid>-2.json. */
static char *candidate_name(const char *path, int attempt)
{
    const char *dot = strrchr(path, '.');
    int stem = (int)(dot && strcmp(dot, ".json") == 0 ? (size_t)(dot - path) : strlen(path));
    char suffix[32] = "";
    if (attempt == 1)
        snprintf(suffix, sizeof(suffix), ".%d", getpid());
    else if (attempt > 1)
        snprintf(suffix, sizeof(suffix), ".%d-%d", getpid(), attempt);
    return path_absolute("%.*s%s%s", stem, path, suffix, path + stem);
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
        file->descriptor =
            kept_fd_take(file->path ? open(file->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1);
        bool is_open = file->descriptor.inode;
        if (is_open && !is_taken(file->descriptor.number, heading))
            return true;
        trace_file_close(file);
        if (!is_open)
            return false;
    }
    errno = EEXIST;
    return false;
}

/* Opens the file again if the program has closed it, provided that it is still the same file. */
static int descriptor_of(struct trace_file *file)
{
    int fd = kept_fd_get(&file->descriptor);
    if (fd >= 0)
        return fd;
    struct kept_fd again = kept_fd_take(open(file->path, O_RDWR | O_CLOEXEC));
    if (again.inode == file->descriptor.inode && again.device == file->descriptor.device) {
        file->descriptor = again;
        flock(again.number, LOCK_EX | LOCK_NB);
        return again.number;
    }
    if (again.inode)
        errno = ESTALE;
    kept_fd_close(&again);
    return -1;
}

static bool write_at(const struct trace_file *file, int fd, const void *bytes, size_t size,
                     off_t at)
{
    errno = EFBIG;
    if ((off_t)size > file->limit - at)
        return false;
    errno = ENOSPC; /* the cause of a short write */
    return pwrite(fd, bytes, size, at) == (ssize_t)size;
}

/* One store moves the brackets over the edge of a page, since a kill cannot split an instruction.
 */
static bool carry_closing_over(const struct trace_file *file, int fd)
{
    typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
    char after[2 * sizeof(closing)] = {' ', ' ', ' ', ' '};
    memcpy(after + sizeof(closing), closing, sizeof(closing));
    off_t at = file->size - (off_t)sizeof(closing), start = at - at % sysconf(_SC_PAGESIZE);
    size_t length = (size_t)(at - start) + sizeof(after);
    char *pages = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fd, start);
    if (pages == MAP_FAILED)
        return write_at(file, fd, after, sizeof(after), at);

    /* Both pages are made writable first, or the store could fault when half done. */
    volatile char *edge = pages + (at - start);
    edge[0] = closing[0];
    edge[sizeof(closing)] = ' ';
    *(volatile unaligned_word *)edge = *(const unaligned_word *)after;
    munmap(pages, length);
    return true;
}

/* Each step leaves the brackets once in the file, with only spaces after them. */
static bool add_page(struct trace_file *file, int fd)
{
    char page[TRACE_FILE_PAGE];
    memset(page, ' ', sizeof(page));
    if (!write_at(file, fd, page, sizeof(page), file->size) || !carry_closing_over(file, fd))
        return false;
    memcpy(page + sizeof(page) - sizeof(closing), closing, sizeof(closing));
    if (!write_at(file, fd, page, sizeof(page), file->size))
        return false;
    file->end = file->size;
    file->size += TRACE_FILE_PAGE;
    return true;
}

bool trace_file_open(struct trace_file *file, const char *path)
{
    char heading[256], name[256], page[TRACE_FILE_PAGE];
    struct run_id run = run_id();
    snprintf(heading, sizeof(heading),
             "{\"otherData\":{\"format\":\"belay-trace\",\"version\":%d,\"run\":\"%d-%llu\"},\n",
             FORMAT_VERSION, run.pid, run.start_time);
    if (!claim(file, path, heading))
        return false;

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    file->limit = limit.rlim_cur > INT64_MAX ? INT64_MAX : (off_t)limit.rlim_cur;
    file->size = sizeof(page);
    file->end =
        snprintf(page, sizeof(page),
                 "%s\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                 "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":%s}}",
                 heading, getpid(), json_quote(program_invocation_short_name, name, sizeof(name)));
    memset(page + file->end, ' ', sizeof(page) - (size_t)file->end);
    memcpy(page + sizeof(page) - sizeof(closing), closing, sizeof(closing));
    /* A device such as /dev/null cannot be truncated, and need not be. */
    int fd = file->descriptor.number;
    if ((ftruncate(fd, 0) == 0 || errno == EINVAL) && write_at(file, fd, page, sizeof(page), 0))
        return true;
    trace_file_close(file);
    return false;
}

bool trace_file_append(struct trace_file *file, const char *events, size_t size)
{
    int fd = descriptor_of(file);
    bool fits = file->end + (off_t)(size + sizeof(closing)) <= file->size;
    if (fd < 0 || !(fits || add_page(file, fd)) || !write_at(file, fd, events, size, file->end))
        return false;
    file->end += (off_t)size;
    return true;
}

void trace_file_close(struct trace_file *file)
{
    int error = errno;
    kept_fd_close(&file->descriptor);
    free(file->path);
    file->path = NULL;
    errno = error;
}
