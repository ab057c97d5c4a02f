/* Hangs in a program that has other threads. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/fixture.h"

/* An emulator or a sandbox may not say what a thread is doing. */
static void require_thread_states(void)
{
    long number = -1;
    FILE *file = fopen("/proc/thread-self/syscall", "r");
    char line[256];
    if (file && fgets(line, sizeof(line), file))
        number = strtol(line, NULL, 10);
    if (file)
        fclose(file);
    if (number != SYS_read)
        skip();
}

static int wait_in_vain(void)
{
    assert_ok(aclrtSetDevice(0));
    return aclrtSynchronizeStream(stuck_stream());
}

TEST(a_thread_that_joins_hides_no_deadlock)
{
    require_thread_states();
    errs_on_purpose("deadlock");
    set_up(NULL);
    assert_code(on_thread(wait_in_vain), 507046);
}

static sem_t semaphore;
static int counter;

static void *sleep_on_semaphore(void *which)
{
    sem_wait(which);
    return NULL;
}

static atomic_bool is_over;

/* These two behave as the threads of torch_npu's task queue. */

static void *poll_for_ever(void *unused)
{
    pthread_setname_np(pthread_self(), "release_thread");
    while (!is_over)
        usleep(1000);
    return unused;
}

static void *sleep_on_counter(void *unused)
{
    pthread_setname_np(pthread_self(), "acl_thread");
    eventfd_read(counter, &(eventfd_t){0});
    return unused;
}

TEST(idle_threads_hide_no_deadlock)
{
    require_thread_states();
    errs_on_purpose("deadlock");
    pthread_t threads[3];
    sem_init(&semaphore, 0, 0);
    counter = eventfd(0, 0);
    pthread_create(&threads[0], NULL, sleep_on_semaphore, &semaphore);
    pthread_create(&threads[1], NULL, sleep_on_counter, NULL);
    pthread_create(&threads[2], NULL, poll_for_ever, NULL);
    set_up(NULL);
    assert_code(wait_in_vain(), 507046);
    assert_contains(aclGetRecentErrMsg(), "a wait for notify 0");
    sem_post(&semaphore);
    eventfd_write(counter, 1);
    is_over = true;
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static void *unstick_when_posted(void *which)
{
    sleep_on_semaphore(which);
    assert_ok(aclrtSetDevice(0));
    unstick();
    return NULL;
}

static void *unstick_when_counted(void *unused)
{
    eventfd_read(counter, &(eventfd_t){0});
    assert_ok(aclrtSetDevice(0));
    unstick();
    return unused;
}

static void post_semaphore(int number)
{
    (void)number;
    sem_post(&semaphore);
}

static const enum waking {
    BY_SEMAPHORE,
    BY_EVENTFD,
    BY_SIGNAL
} wakings[] = {BY_SEMAPHORE, BY_EVENTFD, BY_SIGNAL};

TEST_ROWS(a_thread_that_another_process_can_wake_is_not_idle, wakings)
{
    sem_t *shared =
        mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(shared, 1, 0);
    sem_init(&semaphore, 0, 0);
    counter = eventfd(0, 0);
    if (*row == BY_SIGNAL)
        signal(SIGUSR1, post_semaphore);
    if (fork() == 0) {
        usleep(1500000);
        sem_post(shared);
        eventfd_write(counter, 1);
        if (*row == BY_SIGNAL)
            kill(getppid(), SIGUSR1);
        _exit(0);
    }
    pthread_t thread;
    set_up(NULL);
    aclrtStream stuck = stuck_stream();
    pthread_create(&thread, NULL, *row == BY_EVENTFD ? unstick_when_counted : unstick_when_posted,
                   *row == BY_SIGNAL ? &semaphore : shared);
    assert_ok(aclrtSynchronizeStream(stuck));
    pthread_join(thread, NULL);
}

static atomic_int presses;

static void count_press(int number)
{
    (void)number;
    presses++;
}

static void *press_ctrl_c(void *stop)
{
    while (!*(atomic_bool *)stop) {
        usleep(200000);
        kill(getpid(), SIGINT);
    }
    return NULL;
}

TEST(ctrl_c_reaches_its_handler_and_ends_a_stuck_wait)
{
    pthread_t thread;
    atomic_bool stop = false;
    signal(SIGINT, count_press);
    set_up(NULL);
    pthread_create(&thread, NULL, press_ctrl_c, &stop);
    assert_code(wait_in_vain(), 507046);
    assert_contains(aclGetRecentErrMsg(), "Ctrl-C");
    stop = true;
    pthread_join(thread, NULL);
    assert_true(presses > 0);
    assert_true(signal(SIGINT, SIG_DFL) == count_press);
}
