#include "core/process/usage.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"

static struct usage_record *_Atomic published;

static void publish(void)
{
    int fd = file_create_in_memory(USAGE_FILE_NAME, sizeof(struct usage_record));
    if (fd < 0)
        return;
    struct usage_record *record =
        mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (record == MAP_FAILED) {
        close(fd);
        return;
    }
    record->pid = getpid();
    published = record;
}

void usage_set_open(unsigned device, bool open)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, publish);
    if (published)
        published->devices[device].open = open;
}

void usage_set_bytes(unsigned device, uint64_t bytes)
{
    struct usage_record *record = published;
    if (record)
        atomic_store_explicit(&record->devices[device].bytes, bytes, memory_order_relaxed);
}
