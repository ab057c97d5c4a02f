#include "tensor/lapack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#define LIBRARY "liblapack.so.3"

static struct {
    pthread_mutex_t lock; /* guards the rest, and every call into the library */
    void *library;
    bool closed;
    _Atomic pid_t user; /* the process that has taken the lock at some time */
} lapack = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* A build that uses OpenMP may pin the thread that loads it, which is one of Belay's workers. */
static void *load_unpinned(void)
{
    cpu_set_t allowed;
    const bool known = !sched_getaffinity(0, sizeof(allowed), &allowed);
    void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (known)
        sched_setaffinity(0, sizeof(allowed), &allowed);
    return library;
}

void lapack_run(struct job *job, job_function *use)
{
    lapack.user = getpid();
    pthread_mutex_lock(&lapack.lock);
    if (lapack.closed)
        job_fail(job, "the process is ending, and LAPACK can no longer be used");
    else if (lapack.library || (lapack.library = load_unpinned()))
        use(job);
    else
        job_fail(job, "this operator needs LAPACK (" LIBRARY "), which cannot be loaded; install "
                      "the package liblapack3 or, for speed, libopenblas0-serial");
    pthread_mutex_unlock(&lapack.lock);
}

void *lapack_find(struct job *job, aclDataType dtype, const char *name)
{
    static const char letters[DTYPE_LIMIT] = {
        [ACL_FLOAT] = 's', [ACL_DOUBLE] = 'd', [ACL_COMPLEX64] = 'c', [ACL_COMPLEX128] = 'z'};
    char symbol[16];
    snprintf(symbol, sizeof(symbol), "%c%s_", letters[dtype], name);
    void *routine = dlsym(lapack.library, symbol);
    if (!routine)
        job_fail(job, "this operator needs LAPACK, but " LIBRARY " lacks %s", symbol);
    return routine;
}

/*
 * The library's destructors free its buffers. They run after this one, since it was loaded later,
 * and this one runs after the program's exit handlers, which may still wait for a result.
 */
__attribute__((destructor)) static void finish_with_lapack(void)
{
    if (lapack.user != getpid())
        return;
    pthread_mutex_lock(&lapack.lock);
    lapack.closed = true;
    pthread_mutex_unlock(&lapack.lock);
}
