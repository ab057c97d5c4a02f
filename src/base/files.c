#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static char *read_open_file(int fd, size_t limit, size_t *size)
{
    struct stat info;
    if (fstat(fd, &info))
        return NULL;
    if (!S_ISREG(info.st_mode) || (size_t)info.st_size > limit) {
        errno = S_ISREG(info.st_mode) ? EFBIG : EINVAL;
        return NULL;
    }

    /* Files under /proc claim to be empty. */
    size_t capacity = info.st_size ? (size_t)info.st_size : limit;
    char *text = malloc(capacity + 1);
    for (*size = 0; text;) {
        ssize_t got = read(fd, text + *size, capacity - *size);
        if (got == 0) {
            text[*size] = '\0';
            return text;
        }
        if (got > 0)
            *size += (size_t)got;
        else if (errno != EINTR)
            break;
    }
    free(text);
    return NULL;
}

char *file_read(const char *path, size_t limit, size_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    char *text = read_open_file(fd, limit, size);
    int error = errno;
    close(fd);
    errno = error;
    return text;
}

const char *file_read_error(int error)
{
    return error == EINVAL ? "it is not a regular file" : strerror(error);
}

/* Makes each directory that a slash follows. Whoever uses the path next learns of a failure. */
static void create_parents(const char *path)
{
    char parent[PATH_MAX];
    for (size_t i = 0; path[i] && i < sizeof(parent); i++) {
        parent[i] = '\0';
        if (path[i] == '/' && i)
            mkdir(parent, 0750);
        parent[i] = path[i];
    }
}

int file_create(const char *path, int flags)
{
    flags |= O_WRONLY | O_CREAT | O_CLOEXEC;
    int fd = open(path, flags, 0640);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    create_parents(path);
    return open(path, flags, 0640);
}

int file_create_in_memory(const char *name, size_t size)
{
    /* Passing this limit would raise SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG;
        return -1;
    }
    int file = memfd_create(name, MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)size) == 0)
        return file;
    int error = errno;
    close(file);
    errno = error;
    return -1;
}

bool file_write(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool directory_create(const char *path)
{
    struct stat info;
    create_parents(path);
    if ((mkdir(path, 0750) && errno != EEXIST) || stat(path, &info))
        return false;
    errno = ENOTDIR;
    return S_ISDIR(info.st_mode) && access(path, W_OK | X_OK) == 0;
}

char *path_absolute(const char *format, ...)
{
    char *path, *joined, directory[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&path, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    if (path[0] == '/' || !getcwd(directory, sizeof(directory)))
        return path;

    const char *rest = path;
    while (rest[0] == '.' && rest[1] == '/')
        rest += 2;
    length = asprintf(&joined, "%s/%s", directory, rest);
    free(path);
    return length < 0 ? NULL : joined;
}

void path_timestamp(char text[static 24])
{
    struct timespec now;
    struct tm local;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t used = strftime(text, 18, "%Y%m%d%H%M%S", localtime_r(&now.tv_sec, &local));
    snprintf(text + used, 24 - used, "%03u", (unsigned)(now.tv_nsec / 1000000) % 1000);
}
