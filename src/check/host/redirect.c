#include "check/host/redirect.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "check/host/imports.h"
#include "check/host/other_calls.h"
#include "check/host/signal_guard.h"
#include "check/host/watch.h"

#undef fread_unlocked
#undef fwrite_unlocked

/* What _FORTIFY_SOURCE turns some of the calls into. */
ssize_t __read_chk(int fd, void *data, size_t size, size_t room);
ssize_t __pread_chk(int fd, void *data, size_t size, off_t at, size_t room);
ssize_t __recv_chk(int fd, void *data, size_t size, size_t room, int flags);
size_t __fread_chk(void *data, size_t room, size_t unit, size_t count, FILE *file);

static bool is_possible;
static atomic_bool is_requested;

struct caller {
    const char *name;
    const void *site;
    unsigned flags;  /* what the call does to the buffer */
    bool keeps_open; /* because a buffer has no one view */
};

#define CALLER(name, flags) ((struct caller){#name, __builtin_return_address(0), (flags), false})

/* What to pass for the buffer. end_call must follow. */
static void *view_of(struct caller *caller, void *data, size_t size)
{
    if (!watch_is_split(data, size))
        return (void *)((uintptr_t)data + (uintptr_t)watch_view_offset(data));
    if (!caller->keeps_open)
        watch_keep_all_open(true);
    caller->keeps_open = true;
    return data;
}

static void end_call(struct caller caller)
{
    if (caller.keeps_open)
        watch_keep_all_open(false);
}

static void note(struct caller caller, const void *data, ssize_t size)
{
    int saved_errno = errno;
    if (size > 0 && (caller.keeps_open || watch_view_offset(data)))
        watch_note_system_call(caller.name, caller.site, data, (size_t)size, caller.flags);
    errno = saved_errno;
}

/* name, effect, the bytes in a unit of `size` and of the result, parameters, arguments */
#define BUFFER_CALLS(X)                                                                            \
    X(read, ACCESS_WRITE, 1, (int fd, void *data, size_t size), (fd, view, size))                  \
    X(write, ACCESS_READ, 1, (int fd, void *data, size_t size), (fd, view, size))                  \
    X(pread, ACCESS_WRITE, 1, (int fd, void *data, size_t size, off_t at), (fd, view, size, at))   \
    X(pwrite, ACCESS_READ, 1, (int fd, void *data, size_t size, off_t at), (fd, view, size, at))   \
    X(recv, ACCESS_WRITE, 1, (int fd, void *data, size_t size, int how), (fd, view, size, how))    \
    X(send, ACCESS_READ, 1, (int fd, void *data, size_t size, int how), (fd, view, size, how))     \
    X(recvfrom, ACCESS_WRITE, 1,                                                                   \
      (int fd, void *data, size_t size, int how, struct sockaddr *from, socklen_t *length),        \
      (fd, view, size, how, from, length))                                                         \
    X(sendto, ACCESS_READ, 1,                                                                      \
      (int fd, void *data, size_t size, int how, struct sockaddr *to, socklen_t length),           \
      (fd, view, size, how, to, length))                                                           \
    X(getrandom, ACCESS_WRITE, 1, (void *data, size_t size, unsigned how), (view, size, how))      \
    X(fread, ACCESS_WRITE, unit, (void *data, size_t unit, size_t size, FILE *file),               \
      (view, unit, size, file))                                                                    \
    X(fwrite, ACCESS_READ, unit, (void *data, size_t unit, size_t size, FILE *file),               \
      (view, unit, size, file))                                                                    \
    X(fread_unlocked, ACCESS_WRITE, unit, (void *data, size_t unit, size_t size, FILE *file),      \
      (view, unit, size, file))                                                                    \
    X(fwrite_unlocked, ACCESS_READ, unit, (void *data, size_t unit, size_t size, FILE *file),      \
      (view, unit, size, file))                                                                    \
    X(__read_chk, ACCESS_WRITE, 1, (int fd, void *data, size_t size, size_t room),                 \
      (fd, view, size, room))                                                                      \
    X(__pread_chk, ACCESS_WRITE, 1, (int fd, void *data, size_t size, off_t at, size_t room),      \
      (fd, view, size, at, room))                                                                  \
    X(__recv_chk, ACCESS_WRITE, 1, (int fd, void *data, size_t size, size_t room, int how),        \
      (fd, view, size, room, how))                                                                 \
    X(__fread_chk, ACCESS_WRITE, unit,                                                             \
      (void *data, size_t room, size_t unit, size_t size, FILE *file),                             \
      (view, room, unit, size, file))

#define DEFINE_BUFFER_CALL(name, flags, unit, parameters, arguments)                               \
    static ssize_t wrap_##name parameters                                                          \
    {                                                                                              \
        struct caller caller = CALLER(name, flags);                                                \
        void *view = view_of(&caller, data, (unit) * size);                                        \
        ssize_t done = (ssize_t)name arguments;                                                    \
        end_call(caller);                                                                          \
        note(caller, data, (ssize_t)(unit) * done);                                                \
        return done;                                                                               \
    }
BUFFER_CALLS(DEFINE_BUFFER_CALL)

/* `parts` itself unless one of them can be watched; `views` has room for `count`. */
static struct iovec *views_of(struct caller *caller, struct iovec *parts, size_t count,
                              struct iovec *views)
{
    bool differs = false;
    for (size_t i = 0; parts && i < count; i++) {
        views[i] = parts[i];
        views[i].iov_base = view_of(caller, parts[i].iov_base, parts[i].iov_len);
        differs |= views[i].iov_base != parts[i].iov_base;
    }
    return differs ? views : parts;
}

static void note_parts(struct caller caller, const struct iovec *parts, size_t count, ssize_t done)
{
    for (size_t i = 0; i < count && done > 0; done -= (ssize_t)parts[i++].iov_len)
        note(caller, parts[i].iov_base, MIN(done, (ssize_t)parts[i].iov_len));
}

/* The kernel refuses more, so then nothing is looked at. */
static size_t valid_count(size_t count)
{
    return count <= IOV_MAX ? count : 0;
}

#define VECTOR_CALLS(X)                                                                            \
    X(readv, ACCESS_WRITE, (int fd, struct iovec *parts, int count), (fd, views, count))           \
    X(writev, ACCESS_READ, (int fd, struct iovec *parts, int count), (fd, views, count))           \
    X(preadv, ACCESS_WRITE, (int fd, struct iovec *parts, int count, off_t at),                    \
      (fd, views, count, at))                                                                      \
    X(pwritev, ACCESS_READ, (int fd, struct iovec *parts, int count, off_t at),                    \
      (fd, views, count, at))

#define DEFINE_VECTOR_CALL(name, flags, parameters, arguments)                                     \
    static ssize_t wrap_##name parameters                                                          \
    {                                                                                              \
        size_t valid = valid_count((size_t)count);                                                 \
        struct caller caller = CALLER(name, flags);                                                \
        struct iovec room[valid + 1], *views = views_of(&caller, parts, valid, room);              \
        ssize_t done = name arguments;                                                             \
        end_call(caller);                                                                          \
        note_parts(caller, parts, valid, done);                                                    \
        return done;                                                                               \
    }
VECTOR_CALLS(DEFINE_VECTOR_CALL)

static ssize_t pass_message(struct caller caller, int fd, struct msghdr *message, int how)
{
    size_t count = message ? valid_count(message->msg_iovlen) : 0;
    struct iovec room[count + 1];
    struct msghdr copy, *viewed = message;
    if (count && views_of(&caller, message->msg_iov, count, room) == room) {
        copy = *message;
        copy.msg_iov = room;
        viewed = &copy;
    }
    bool receives = caller.flags & ACCESS_WRITE;
    ssize_t done = receives ? recvmsg(fd, viewed, how) : sendmsg(fd, viewed, how);
    end_call(caller);
    if (receives && viewed != message) {
        copy.msg_iov = message->msg_iov;
        *message = copy;
    }
    if (count)
        note_parts(caller, message->msg_iov, count, done);
    return done;
}

static ssize_t wrap_recvmsg(int fd, struct msghdr *message, int how)
{
    return pass_message(CALLER(recvmsg, ACCESS_WRITE), fd, message, how);
}

static ssize_t wrap_sendmsg(int fd, struct msghdr *message, int how)
{
    return pass_message(CALLER(sendmsg, ACCESS_READ), fd, message, how);
}

#define ENTRY(name, ...) {#name, (void *)wrap_##name},
static const struct import_patch patches[] = {
    BUFFER_CALLS(ENTRY) VECTOR_CALLS(ENTRY) ENTRY(recvmsg, ) ENTRY(sendmsg, )
    /* On 64-bit Linux these are the same functions. */
    {"pread64", (void *)wrap_pread},
    {"pwrite64", (void *)wrap_pwrite},
    {"preadv64", (void *)wrap_preadv},
    {"pwritev64", (void *)wrap_pwritev},
    {"__pread64_chk", (void *)wrap___pread_chk},
};

void redirect_start(void)
{
    is_possible = !imports_program_defines("read");
    redirect_request(); /* threads that block signals tend to start early */
}

bool redirect_is_possible(void)
{
    return is_possible;
}

void redirect_request(void)
{
    store_relaxed(&is_requested, is_possible);
}

void redirect_refresh(void)
{
    if (!load_relaxed(&is_requested) || !atomic_exchange(&is_requested, false))
        return;
    const struct import_patches sets[] = {
        {patches, countof(patches)}, other_call_patches, signal_guard_patches};
    imports_patch(sets, countof(sets));
}
