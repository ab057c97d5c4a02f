#include "core/stream/ctrl_c.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/user_tsan.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static unsigned listeners;
static struct sigaction programs;
static bool is_buried; /* under a later handler, which may pass the signal on to ours */
static _Atomic uint64_t last_heard;

static NO_TSAN void hear(int number, siginfo_t *info, void *context)
{
    uint64_t now = clock_now();
    if (!last_heard || now - last_heard >= CTRL_C_MEMORY)
        last_heard = now;
    if (programs.sa_flags & SA_SIGINFO)
        programs.sa_sigaction(number, info, context);
    else
        programs.sa_handler(number);
}

void ctrl_c_listen(void)
{
    struct sigaction current;
    pthread_mutex_lock(&mutex);
    if (listeners++ == 0 && !is_buried && sigaction(SIGINT, NULL, &current) == 0 &&
        current.sa_handler != SIG_DFL && current.sa_handler != SIG_IGN) {
        programs = current;
        current.sa_sigaction = hear;
        current.sa_flags |= SA_SIGINFO;
        sigaction(SIGINT, &current, NULL);
        is_buried = true; /* unless it is found on top later */
    }
    pthread_mutex_unlock(&mutex);
}

void ctrl_c_stop_listening(void)
{
    struct sigaction current;
    pthread_mutex_lock(&mutex);
    if (--listeners == 0 && sigaction(SIGINT, NULL, &current) == 0 && current.sa_sigaction == hear)
        is_buried = sigaction(SIGINT, &programs, NULL) != 0;
    pthread_mutex_unlock(&mutex);
}

uint64_t ctrl_c_time(void)
{
    return last_heard;
}
