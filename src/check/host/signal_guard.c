#include "check/host/signal_guard.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "check/host/watch.h"
#include "core/memory/fault.h"

static pid_t process; /* 0 if nothing is ever watched */
static _Thread_local bool has_entered;

void signal_guard_start(void)
{
    process = getpid();
}

void signal_guard_enter_thread(void)
{
    if (likely(has_entered) || !process)
        return;
    has_entered = true;
    sigset_t needed;
    sigemptyset(&needed);
    sigaddset(&needed, SIGSEGV);
    sigaddset(&needed, SIGTRAP);
    pthread_sigmask(SIG_UNBLOCK, &needed, NULL);
}

/* Blocking them does a program no good: a fault then kills it. */
static const sigset_t *without_needed(int how, const sigset_t *set, sigset_t *room)
{
    if (!set || how == SIG_UNBLOCK)
        return set;
    *room = *set;
    sigdelset(room, SIGSEGV);
    sigdelset(room, SIGTRAP);
    return room;
}

static int wrap_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t room;
    return pthread_sigmask(how, without_needed(how, set, &room), old);
}

static int wrap_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    sigset_t room;
    return sigprocmask(how, without_needed(how, set, &room), old);
}

/* With no watch in force, the next one does this. A child of vfork shares our records. */
static void go_back_on_top(int number)
{
    int saved_errno = errno;
    if (watch_is_in_force() && getpid() == process)
        fault_install_for(number);
    errno = saved_errno;
}

static int wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction unblocking;
    if (action && number != SIGSEGV && number != SIGTRAP) {
        unblocking = *action;
        without_needed(SIG_BLOCK, &action->sa_mask, &unblocking.sa_mask);
        action = &unblocking;
    }
    int result = sigaction(number, action, old);
    if (action)
        go_back_on_top(number);
    return result;
}

static sighandler_t wrap_signal(int number, sighandler_t handler)
{
    sighandler_t old = signal(number, handler);
    go_back_on_top(number);
    return old;
}

/* What `signal` is in a program built as strict ISO C. */
static sighandler_t wrap_sysv_signal(int number, sighandler_t handler)
{
    sighandler_t old = __sysv_signal(number, handler);
    go_back_on_top(number);
    return old;
}

static const struct import_patch patches[] = {
    {"pthread_sigmask", (void *)wrap_pthread_sigmask},
    {"sigprocmask", (void *)wrap_sigprocmask},
    {"sigaction", (void *)wrap_sigaction},
    {"signal", (void *)wrap_signal},
    {"__sysv_signal", (void *)wrap_sysv_signal},
};

const struct import_patches signal_guard_patches = {patches, countof(patches)};
