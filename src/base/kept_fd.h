/*
 * Descriptors that the library keeps open. Programs close descriptors that they do not know, and
 * the numbers then come to mean the program's own files, which must never be written or closed.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* All zeros is none. */
struct kept_fd {
    int number;
    dev_t device;
    ino_t inode;
};

/* Before the first thread starts: once it has, growing the process's table takes some 10 ms. */
void kept_fd_make_room(void);

/*
 * Takes over `fd`, and moves it far above the numbers that the program is likely to be given.
 * None, with errno kept, if `fd` is negative.
 */
struct kept_fd kept_fd_take(int fd);

/* Its number, or -1 with EBADF if it is none or the program has closed it. One system call. */
int kept_fd_get(const struct kept_fd *kept);

/* Leaves none, and keeps errno. */
void kept_fd_close(struct kept_fd *kept);
