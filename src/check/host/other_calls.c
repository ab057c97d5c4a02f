#include "check/host/other_calls.h"

#include <stdint.h>
#include <sys/syscall.h>

#include "check/host/watch.h"

enum {
    MAX_ARGUMENTS = 7,
    LOCK_SIZE = 64, /* no mutex, condition, barrier or semaphore is larger */
};

/*
 * Each with the number of arguments up to its last address. On x86-64 and AArch64, integers and
 * addresses are passed alike to any function, variadic or not, so one signature serves for all.
 */
/* clang-format off */
#define PATH_CALLS(X)                                                                              \
    X(open, 1) X(open64, 1) X(__open_2, 1) X(__open64_2, 1) X(openat, 2) X(openat64, 2)            \
    X(__openat_2, 2) X(__openat64_2, 2) X(creat, 1) X(creat64, 1) X(fopen, 1) X(fopen64, 1)        \
    X(freopen, 1) X(freopen64, 1) X(opendir, 1) X(access, 1) X(faccessat, 2) X(chdir, 1)           \
    X(chmod, 1) X(chown, 1) X(mkdir, 1) X(mkdirat, 2) X(mkfifo, 1) X(rmdir, 1) X(remove, 1)        \
    X(unlink, 1) X(unlinkat, 2) X(rename, 2) X(renameat, 4) X(link, 2) X(symlink, 2)               \
    X(readlink, 2) X(readlinkat, 3) X(__readlink_chk, 2) X(realpath, 2) X(__realpath_chk, 2)       \
    X(getcwd, 1) X(__getcwd_chk, 1) X(truncate, 1) X(truncate64, 1) X(utimensat, 3) X(mkstemp, 1)  \
    X(mkstemp64, 1) X(mkdtemp, 1) X(memfd_create, 1) X(stat, 2) X(stat64, 2) X(lstat, 2)           \
    X(lstat64, 2) X(fstat, 2) X(fstat64, 2) X(fstatat, 3) X(fstatat64, 3) X(statx, 5)              \
    X(statfs, 2) X(statfs64, 2) X(fstatfs, 2) X(fstatfs64, 2) X(statvfs, 1) X(statvfs64, 1)
#define DESCRIPTOR_CALLS(X)                                                                        \
    X(pipe, 1) X(pipe2, 1) X(ioctl, 3) X(fcntl, 3) X(fcntl64, 3) X(getdents64, 2) X(sendfile, 3)   \
    X(sendfile64, 3) X(eventfd_read, 2) X(preadv2, 2) X(pwritev2, 2) X(fputs, 1) X(puts, 1)        \
    X(fputs_unlocked, 1) X(poll, 1) X(__poll_chk, 1) X(ppoll, 4) X(select, 5) X(pselect, 5)        \
    X(epoll_ctl, 4) X(epoll_wait, 2) X(epoll_pwait, 2) X(socketpair, 4) X(bind, 2) X(connect, 2)   \
    X(accept, 3) X(accept4, 3) X(getsockname, 3) X(getpeername, 3) X(getsockopt, 5)                \
    X(setsockopt, 4) X(sendmmsg, 2) X(recvmmsg, 2)
#define PROCESS_CALLS(X)                                                                           \
    X(getentropy, 1) X(clock_gettime, 2) X(nanosleep, 2) X(clock_nanosleep, 4) X(getrusage, 2)     \
    X(getrlimit, 2) X(getrlimit64, 2) X(setrlimit, 2) X(setrlimit64, 2) X(times, 1) X(uname, 1)    \
    X(sysinfo, 1) X(wait, 1) X(waitpid, 2) X(waitid, 3) X(wait4, 4) X(sched_getaffinity, 3)        \
    X(sched_setaffinity, 3) X(mlock, 1) X(prctl, 2)
/* These may sleep on a futex in the object, and for long, so only its own page is opened. */
#define LOCK_CALLS(X)                                                                              \
    X(pthread_mutex_lock, 1) X(pthread_mutex_timedlock, 2) X(pthread_mutex_clocklock, 3)           \
    X(pthread_cond_wait, 2) X(pthread_cond_timedwait, 3) X(pthread_cond_clockwait, 4)              \
    X(pthread_cond_signal, 1) X(pthread_cond_broadcast, 1) X(pthread_cond_destroy, 1)              \
    X(pthread_rwlock_rdlock, 1) X(pthread_rwlock_timedrdlock, 2) X(pthread_rwlock_clockrdlock, 3)  \
    X(pthread_rwlock_wrlock, 1) X(pthread_rwlock_timedwrlock, 2) X(pthread_rwlock_clockwrlock, 3)  \
    X(pthread_barrier_wait, 1) X(pthread_barrier_destroy, 1) X(sem_wait, 1) X(sem_timedwait, 2)    \
    X(sem_clockwait, 3) X(mtx_lock, 1) X(mtx_timedlock, 2) X(cnd_wait, 2) X(cnd_timedwait, 3)
/* clang-format on */
#define BLOCK_CALLS(X) PATH_CALLS(X) DESCRIPTOR_CALLS(X) PROCESS_CALLS(X)

typedef long any_call(long first, ...);

/* A value, so that the usual path through a wrapper keeps nothing on the stack and leaves no frame.
 */
struct arguments {
    long each[MAX_ARGUMENTS];
};

static inline bool is_watchable(long argument)
{
    return watch_view_offset((const void *)argument) != 0;
}

/* `reach` is how many bytes, at most, the call may touch from each address on. */
static COLD long call_with_pages_open(any_call *call, struct arguments arguments, size_t count,
                                      size_t reach)
{
    const long *a = arguments.each;
    struct opening openings[MAX_ARGUMENTS];
    for (size_t i = 0; i < count; i++)
        openings[i] = watch_keep_open((const void *)a[i], reach);
    long result = call(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
    for (size_t i = 0; i < count; i++)
        watch_let_close(&openings[i]);
    return result;
}

/* Weak, because an older C library lacks some of them; then nothing imports those either. */
#define DECLARE(name) extern any_call real_##name __asm__(#name) __attribute__((weak))

#define DEFINE(name, count, reach)                                                                 \
    DECLARE(name);                                                                                 \
    static long wrap_##name(long a, long b, long c, long d, long e, long f)                        \
    {                                                                                              \
        if (is_watchable(a) || ((count) > 1 && is_watchable(b)) ||                                 \
            ((count) > 2 && is_watchable(c)) || ((count) > 3 && is_watchable(d)) ||                \
            ((count) > 4 && is_watchable(e)))                                                      \
            return call_with_pages_open(real_##name, (struct arguments){{a, b, c, d, e, f}},       \
                                        count, reach);                                             \
        return real_##name(a, b, c, d, e, f);                                                      \
    }
#define DEFINE_BLOCK_CALL(name, count) DEFINE(name, count, SIZE_MAX)
#define DEFINE_LOCK_CALL(name, count) DEFINE(name, count, LOCK_SIZE)
BLOCK_CALLS(DEFINE_BLOCK_CALL)
LOCK_CALLS(DEFINE_LOCK_CALL)

DECLARE(syscall);

/* The arguments that were not passed hold anything, which at worst opens a page for nothing. */
static long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    struct arguments arguments = {{number, a, b, c, d, e, f}};
    return number == SYS_futex
               ? call_with_pages_open(real_syscall, arguments, 5, LOCK_SIZE)
               : call_with_pages_open(real_syscall, arguments, MAX_ARGUMENTS, SIZE_MAX);
}

#define ENTRY(name, count) {#name, (void *)wrap_##name},
static const struct import_patch patches[] = {BLOCK_CALLS(ENTRY) LOCK_CALLS(ENTRY)
                                                  ENTRY(syscall, )};

const struct import_patches other_call_patches = {patches, countof(patches)};
