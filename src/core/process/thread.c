#include "core/process/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sync.h"
#include "base/user_tsan.h"
#include "core/process/error.h"
#include "core/process/object.h"

_Thread_local struct thread *this_thread;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list threads = LIST_INIT(threads);
static pthread_key_t exit_key;

/* If a later destructor of the thread calls in again, it gets a new record and this runs again. */
static void detach(void *record)
{
    struct thread *thread = record;
    pthread_mutex_lock(&mutex);
    list_remove(&thread->link);
    pthread_mutex_unlock(&mutex);

    user_tsan_look_away();
    if (thread->context)
        object_release((struct object *)thread->context);
    user_tsan_look_back();
    this_thread = NULL;
    error_text_free(thread->error_text);
    free(thread->pins);
    free(thread);
}

static void lock_threads(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock_threads(void)
{
    pthread_mutex_unlock(&mutex);
}

static void set_up(void)
{
    pthread_key_create(&exit_key, detach);
    pthread_atfork(lock_threads, unlock_threads, unlock_threads);
}

static void adopt(struct thread *thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);

    thread->id = (uint32_t)gettid();
    thread->last_task_id = UINT32_MAX;
    pthread_setspecific(exit_key, thread);

    pthread_mutex_lock(&mutex);
    list_append(&threads, &thread->link);
    pthread_mutex_unlock(&mutex);
    this_thread = thread;
}

struct thread *thread_attach(void)
{
    struct thread *thread = calloc(1, sizeof(*thread));
    if (thread)
        adopt(thread);
    return thread;
}

struct spawned {
    struct thread thread; /* first, since `detach` frees it */
    void (*run)(void *);
    void *argument;
};

static void run_spawned(void *argument)
{
    struct spawned *spawned = argument;
    adopt(&spawned->thread);
    spawned->run(spawned->argument);
}

int thread_spawn_with_record(const char *name, void (*run)(void *), void *argument)
{
    struct spawned *spawned = malloc(sizeof(*spawned));
    if (!spawned)
        return ENOMEM;
    *spawned = (struct spawned){.run = run, .argument = argument};
    int error = spawn_thread(name, run_spawned, spawned);
    if (error)
        free(spawned);
    return error;
}

void thread_for_each(void (*visit)(struct thread *thread, void *argument), void *argument)
{
    pthread_mutex_lock(&mutex);
    list_for_each (struct thread, thread, &threads, link)
        visit(thread, argument);
    pthread_mutex_unlock(&mutex);
}
