#include "base/kept_fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Half of the usual limit, and low enough not to swell the process's table. */
enum {
    FIRST_KEPT = 512
};

struct kept_fd kept_fd_take(int fd)
{
    struct stat info;
    if (fd < 0 || fstat(fd, &info))
        return (struct kept_fd){0};
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_KEPT);
    if (moved >= 0)
        close(fd);
    return (struct kept_fd){moved >= 0 ? moved : fd, info.st_dev, info.st_ino};
}

void kept_fd_make_room(void)
{
    struct kept_fd any = kept_fd_take(open("/", O_PATH | O_CLOEXEC));
    kept_fd_close(&any);
}

int kept_fd_get(const struct kept_fd *kept)
{
    struct stat info;
    if (kept->inode && fstat(kept->number, &info) == 0 && info.st_dev == kept->device &&
        info.st_ino == kept->inode)
        return kept->number;
    errno = EBADF;
    return -1;
}

void kept_fd_close(struct kept_fd *kept)
{
    int error = errno, fd = kept_fd_get(kept);
    if (fd >= 0)
        close(fd);
    *kept = (struct kept_fd){0};
    errno = error;
}
