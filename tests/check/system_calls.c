/* The checker leaves a correct program's system calls, threads and children alone. */
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check/scenario.h"

enum {
    PAGE = 4096,
    WATCHED = 64, /* bytes at its start */
};

static char *device;

static char *watched_page(void)
{
    open_device();
    device = new_device_block(WATCHED);
    char *host = new_pinned_block(PAGE);
    copy(host, device, WATCHED, NULL);
    return host;
}

static void use_rest_of_page_in_system_calls(bool unused)
{
    (void)unused;
    char *host = watched_page();
    char *out = strcpy(host + 1024, "abcdefgh"), *in = host + 2048;

    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    struct iovec out_parts[] = {{out, 4}, {out + 4, 4}}, in_parts[] = {{in + 16, 8}};
    assert_int_equal(write(ends[0], out, 8), 8);
    assert_int_equal(read(ends[1], in, 8), 8);
    assert_int_equal(send(ends[0], out, 8, 0), 8);
    assert_int_equal(recv(ends[1], in + 8, 8, 0), 8);
    assert_int_equal(writev(ends[0], out_parts, 2), 8);
    assert_int_equal(readv(ends[1], in_parts, 1), 8);
    in_parts[0].iov_base = in + 24;
    assert_int_equal(sendmsg(ends[0], &(struct msghdr){.msg_iov = out_parts, .msg_iovlen = 2}, 0),
                     8);
    assert_int_equal(recvmsg(ends[1], &(struct msghdr){.msg_iov = in_parts, .msg_iovlen = 1}, 0),
                     8);

    FILE *file = fopen("file", "w+");
    setvbuf(file, NULL, _IONBF, 0);
    assert_int_equal(fwrite(out, 1, 8, file), 8);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    assert_int_equal(fread(in + 32, 1, 8, file), 8);
    assert_int_equal(pwrite(fileno(file), out, 8, 8), 8);
    assert_int_equal(pread(fileno(file), in + 40, 8, 8), 8);
    fclose(file);

    for (int i = 0; i < 6; i++)
        assert_memory_equal(in + 8 * i, "abcdefgh", 8);
}

TEST(system_calls_work_on_the_rest_of_a_watched_page)
{
    assert_clean(run_checked(use_rest_of_page_in_system_calls, false));
}

enum {
    CHUNK = 65536,
    BUFFER = 4 * CHUNK,
};

/* Of the buffer's four chunks, the middle two are registered, each by itself. */
static void cross_registered_ranges(bool mistaken)
{
    open_device();
    device = new_device_block(CHUNK);
    char *buffer = mmap(NULL, BUFFER, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *first = buffer + CHUNK, *second = first + CHUNK;
    memset(buffer, 7, BUFFER);
    assert_ok(aclrtHostRegisterV2(first, CHUNK, ACL_HOST_REG_PINNED));
    assert_ok(aclrtHostRegisterV2(second, CHUNK, ACL_HOST_REG_PINNED));
    int zeros = open("/dev/zero", O_RDONLY);
    assert_int_equal(read(zeros, first, 3 * CHUNK), 3 * CHUNK);
    assert_int_equal(first[0], 0);
    assert_memory_equal(first, first + 1, 3 * CHUNK - 1);

    second[WATCHED] = 7;
    CITED(copy(device, second + WATCHED, WATCHED, NULL));
    struct iovec parts[] = {{first, CHUNK + WATCHED}, {second + 2 * WATCHED, CHUNK}};
    assert_int_equal(readv(zeros, parts, 2), 2 * CHUNK + WATCHED);
    ssize_t size = 2 * CHUNK + WATCHED + mistaken;
    assert_int_equal(read(zeros, buffer, (size_t)size), size);
    finish(NULL);
    assert_ok(aclrtHostUnregister(first));
    assert_ok(aclrtHostUnregister(second));
}

TEST(a_buffer_may_run_into_and_out_of_registered_ranges)
{
    check_scenario(&(struct scenario){cross_registered_ranges, "host-race",
                                      .says = {"the host writes to bytes 64 to 127 of"}},
                   3);
}

struct results {
    char watched[WATCHED], path[32], directory[512];
    struct stat status;
    struct pollfd poll;
    struct timespec nap;
    int ends[2], waiting;
    uint32_t futex;
    uint64_t random[2];
};

static void pass_paths_and_structures(bool unused)
{
    (void)unused;
    struct results *on_page = (struct results *)watched_page();
    strcpy(on_page->path, "file");
    int file = open(on_page->path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(file, "abc", 3), 3);
    assert_int_equal(stat(on_page->path, &on_page->status), 0);
    assert_int_equal(on_page->status.st_size, 3);
    assert_int_equal(on_page->status.st_mode & 0777, 0600);
    assert_int_equal(fclose(fopen(on_page->path, "r")), 0);
    assert_int_equal(unlink(on_page->path), 0);
    assert_int_equal(access(on_page->path, F_OK), -1);
    assert_int_equal(errno, ENOENT);
    assert_ptr_equal(getcwd(on_page->directory, sizeof(on_page->directory)), on_page->directory);

    assert_int_equal(pipe(on_page->ends), 0);
    FILE *unbuffered = fdopen(on_page->ends[1], "w");
    setvbuf(unbuffered, NULL, _IONBF, 0);
    assert_true(fputs(on_page->path, unbuffered) >= 0);
    on_page->poll = (struct pollfd){on_page->ends[0], POLLIN, 0};
    assert_int_equal(poll(&on_page->poll, 1, -1), 1);
    assert_int_equal(ioctl(on_page->ends[0], FIONREAD, &on_page->waiting), 0);
    assert_int_equal(on_page->waiting, 4);

    on_page->nap = (struct timespec){.tv_nsec = 1};
    assert_int_equal(nanosleep(&on_page->nap, NULL), 0);
    assert_int_equal(getrandom(&on_page->random[0], 8, 0), 8);
    assert_int_equal(syscall(SYS_getrandom, &on_page->random[1], 8, 0), 8);
    on_page->futex = 0;
    assert_int_equal(syscall(SYS_futex, &on_page->futex, FUTEX_WAIT_PRIVATE, 0, &on_page->nap), -1);
    assert_int_equal(errno, ETIMEDOUT);
}

TEST(so_do_calls_on_paths_and_structures)
{
    assert_clean(run_checked(pass_paths_and_structures, false));
}

/* The kernel, or a thread of the C library's, finds these addresses for itself. */
static void pass_addresses_indirectly(bool unused)
{
    (void)unused;
    char *rest = watched_page() + WATCHED;
    memset(rest, 'x', 2000);
    rest[2000] = '\0';
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(dprintf(ends[1], "%s", rest), 2000);
    assert_int_equal(vmsplice(ends[1], &(struct iovec){rest, 100}, 1, 0), 100);
    assert_int_equal(mlock(rest, 1), 0);
    if (is_sanitized()) /* ThreadSanitizer does not know the threads that aio makes */
        return;
    struct aiocb request = {.aio_fildes = ends[0], .aio_buf = rest + 2048, .aio_nbytes = 100};
    assert_int_equal(aio_read(&request), 0);
    assert_int_equal(aio_suspend((const struct aiocb *[]){&request}, 1, NULL), 0);
    assert_int_equal(aio_return(&request), 100);
    assert_memory_equal(rest + 2048, rest, 100);
}

TEST(so_do_calls_that_find_the_address_elsewhere)
{
    assert_clean(run_checked(pass_addresses_indirectly, false));
}

static void lock_pages_in_flight(bool reads_too_soon)
{
    open_device();
    device = new_device_block(2 * PAGE);
    char *host = new_pinned_block(2 * PAGE);
    copy(host, device, 2 * PAGE, NULL);
    assert_int_equal(mlock(host, 2 * PAGE), 0);
    assert_int_equal(munlock(host, 2 * PAGE), 0);
    if (reads_too_soon)
        CITED((void)*(volatile char *)(host + PAGE));
    finish(NULL);
}

TEST(pages_can_be_locked_while_they_are_watched)
{
    check_scenario(&(struct scenario){.program = lock_pages_in_flight, .kind = "host-race"}, 1);
}

static void use_gaps_between_rows(bool unused)
{
    (void)unused;
    open_device();
    device = new_device_block(4 * PAGE);
    char *host = new_pinned_block(4 * PAGE);
    assert_ok(
        aclrtMemcpy2dAsync(host, 3 * PAGE, device, PAGE, PAGE, 2, ACL_MEMCPY_DEVICE_TO_HOST, NULL));
    assert_int_equal(read(open("/dev/zero", O_RDONLY), host + PAGE, 2 * PAGE), 2 * PAGE);
    finish(NULL);
}

TEST(the_gaps_between_the_rows_of_a_copy_are_the_hosts)
{
    assert_clean(run_checked(use_gaps_between_rows, false));
}

static void save_and_refill(void *buffer)
{
    int file = open("saved", O_RDWR | O_CREAT, 0600);
    assert_int_equal(write(file, buffer, PAGE), PAGE);
    assert_int_equal(pread(file, buffer, PAGE, 0), PAGE);
    close(file);
}

static void use_buffer_between_its_copies(bool in_a_graph)
{
    open_device();
    aclrtStream stream = new_stream();
    device = new_device_block(PAGE);
    char *host = new_pinned_block(PAGE);
    aclmdlRI graph;
    if (in_a_graph)
        assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    for (int round = 0; round < 3; round++) {
        copy(host, device, PAGE, stream);
        assert_ok(aclrtLaunchHostFunc(stream, save_and_refill, host));
        copy(device, host, PAGE, stream);
    }
    if (in_a_graph) {
        assert_ok(aclmdlRICaptureEnd(stream, &graph));
        assert_ok(aclmdlRIExecuteAsync(graph, stream));
    }
    finish(stream);
}

TEST(a_callback_may_use_a_buffer_whose_next_copy_is_queued)
{
    assert_clean(run_checked(use_buffer_between_its_copies, false));
    assert_clean(run_checked(use_buffer_between_its_copies, true));
}

static void fill_buffer_and_release_its_copy(bool unused)
{
    (void)unused;
    open_device();
    aclrtStream waiter = new_stream(), copier = new_stream();
    aclrtEvent filled = new_latch();
    device = new_device_block(PAGE);
    char *host = new_pinned_block(PAGE);
    assert_ok(aclrtStreamWaitEvent(waiter, filled));
    order(waiter, copier);
    copy(device, host, PAGE, copier);
    assert_int_equal(getentropy(host, 64), 0);
    assert_ok(aclrtRecordEvent(filled, NULL));
    finish(copier);
}

TEST(the_host_may_fill_a_buffer_whose_copy_waits_for_it)
{
    assert_clean(run_checked(fill_buffer_and_release_its_copy, false));
}

static void *count_to_a_million(void *counter)
{
    for (int i = 0; i < 1000000; i++)
        ++*(volatile int *)counter;
    return NULL;
}

static void register_memory_in_use(bool unused)
{
    (void)unused;
    open_device();
    int *own = mmap(NULL, BUFFER, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, count_to_a_million, own), 0);
    do {
        assert_ok(aclrtHostRegisterV2(own, BUFFER, ACL_HOST_REG_PINNED));
        assert_ok(aclrtHostUnregister(own));
    } while (pthread_tryjoin_np(thread, NULL) != 0);
    assert_int_equal(*own, 1000000);
}

TEST(registering_loses_no_store_of_another_thread)
{
    assert_clean(run_checked(register_memory_in_use, false));
}

static void fork_with_copies_queued(bool unused)
{
    (void)unused;
    char *pinned = watched_page();
    char *own = mmap(NULL, BUFFER, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    own[CHUNK] = 42;
    assert_ok(aclrtHostRegisterV2(own, BUFFER, ACL_HOST_REG_PINNED));
    copy(own, new_device_block(CHUNK), CHUNK, NULL);
    copy(new_device_block(WATCHED), pinned + WATCHED, WATCHED, NULL);
    pid_t child = fork();
    if (child == 0)
        _exit(write(open("/dev/null", O_WRONLY), own, BUFFER) == BUFFER ? own[CHUNK] : 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, W_EXITCODE(42, 0));
    finish(NULL);
    assert_ok(aclrtHostUnregister(own));
}

TEST(a_forked_child_keeps_registered_memory)
{
    assert_clean(run_checked(fork_with_copies_queued, false));
}

struct mailbox {
    char watched[WATCHED];
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    sem_t finished;
    int turn;
};

static void take_turns(struct mailbox *box, int own, bool queues)
{
    for (int i = 0; i < 100; i++) {
        pthread_mutex_lock(&box->mutex);
        while (box->turn != own)
            pthread_cond_wait(&box->changed, &box->mutex);
        if (queues) {
            finish(NULL);
            copy(box, device, WATCHED, NULL);
        }
        box->turn = !own;
        pthread_cond_signal(&box->changed);
        pthread_mutex_unlock(&box->mutex);
    }
}

static void *answer(void *argument)
{
    struct mailbox *box = argument;
    take_turns(box, 1, false);
    usleep(10000);
    sem_post(&box->finished);
    return NULL;
}

static void sleep_on_locks(bool unused)
{
    (void)unused;
    struct mailbox *box = (struct mailbox *)watched_page();
    pthread_mutex_init(&box->mutex, NULL);
    pthread_cond_init(&box->changed, NULL);
    sem_init(&box->finished, 0, 0);
    box->turn = 0;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, answer, box), 0);
    take_turns(box, 0, true);
    assert_int_equal(sem_wait(&box->finished), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(box->turn, 0);
}

TEST(threads_sleep_on_locks_in_a_watched_page)
{
    assert_clean(run_checked(sleep_on_locks, false));
}
