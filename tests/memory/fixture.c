#include "memory/fixture.h"

#include <pthread.h>
#include <sys/mman.h>

struct fixture f;

void fixture_open(void)
{
    setenv("BELAY_MEMORY", "256M", false);
    assert_ok(aclInit(NULL));
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtGetCurrentContext(&f.context));
    f.stream = new_stream();
    f.device = new_device(SIZE);
    f.device2 = new_device(SIZE);
    f.pinned = new_pinned(SIZE);
    f.pageable = new_pageable(SIZE);
}

char *new_device(size_t size)
{
    void *block;
    assert_ok(aclrtMalloc(&block, size, HUGE_FIRST));
    return block;
}

char *new_pinned(size_t size)
{
    void *block;
    assert_ok(aclrtMallocHost(&block, size));
    return block;
}

char *new_pageable(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    return pages;
}

char *new_managed(size_t size)
{
    void *block;
    assert_ok(aclrtMemAllocManaged(&block, size, ACL_RT_MEM_ATTACH_GLOBAL));
    return block;
}

char *new_read_only(void)
{
    void *block;
    assert_ok(aclrtMallocWithCfg(&block, SIZE, ACL_MEM_ACCESS_USER_SPACE_READONLY, NULL));
    return block;
}

char *new_on_device(int device, size_t size)
{
    assert_ok(aclrtSetDevice(device));
    char *block = new_device(size);
    assert_ok(aclrtSetCurrentContext(f.context));
    return block;
}

char *freed(char *block)
{
    bool pinned = attributes_of(block).location.type == ACL_MEM_LOCATION_TYPE_HOST;
    assert_ok(pinned ? aclrtFreeHost(block) : aclrtFree(block));
    return block;
}

char *unmapped_page(void)
{
    return (char *)4096;
}

aclrtStream new_stream(void)
{
    aclrtStream stream;
    assert_ok(aclrtCreateStream(&stream));
    return stream;
}

aclrtStream dead_stream(void)
{
    aclrtStream stream = new_stream();
    assert_ok(aclrtDestroyStream(stream));
    return stream;
}

aclrtStream foreign_stream(void)
{
    aclrtContext other;
    assert_ok(aclrtCreateContext(&other, 0));
    aclrtStream stream = new_stream();
    assert_ok(aclrtSetCurrentContext(f.context));
    return stream;
}

aclrtStream bound_stream(aclmdlRI *model)
{
    aclmdlRI made;
    aclrtStream stream;
    assert_ok(aclmdlRIBuildBegin(&made, 0));
    assert_ok(aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_PERSISTENT));
    assert_ok(aclmdlRIBindStream(made, stream, ACL_MODEL_STREAM_FLAG_HEAD));
    if (model)
        *model = made;
    return stream;
}

aclrtEvent hold_stream(aclrtStream stream)
{
    aclrtEvent latch;
    assert_ok(aclrtCreateEventWithFlag(&latch, ACL_EVENT_SYNC));
    assert_ok(aclrtStreamWaitEvent(stream, latch));
    return latch;
}

void release_stream(aclrtEvent hold)
{
    assert_ok(aclrtRecordEvent(hold, new_stream()));
}

aclError then_synchronize(aclError queuing)
{
    return queuing ? -1 : aclrtSynchronizeStream(f.stream);
}

void enable_peers(int a, int b)
{
    assert_ok(aclrtSetDevice(a));
    assert_ok(aclrtDeviceEnablePeerAccess(b, 0));
    assert_ok(aclrtSetDevice(b));
    assert_ok(aclrtDeviceEnablePeerAccess(a, 0));
    assert_ok(aclrtSetCurrentContext(f.context));
}

/* The period is prime, so no power-of-two displacement goes unseen. */
static char *make_pattern(size_t size, int seed)
{
    enum {
        PERIOD = 251
    };
    char *bytes = malloc(size);
    assert_non_null(bytes);
    for (size_t i = 0; i < PERIOD && i < size; i++)
        bytes[i] = (char)(i * 7 + (size_t)seed * 13 + 1);
    for (size_t done = PERIOD; done < size; done *= 2)
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
    return bytes;
}

void write_pattern(void *to, size_t size, int seed)
{
    char *bytes = make_pattern(size, seed);
    assert_ok(aclrtMemcpy(to, size, bytes, size, ANY_WAY));
    free(bytes);
}

/* Frees `expected`. */
static bool holds(const void *at, char *expected, size_t size)
{
    char *actual = malloc(size);
    assert_ok(aclrtMemcpy(actual, size, at, size, ANY_WAY));
    bool same = memcmp(actual, expected, size) == 0;
    free(actual);
    free(expected);
    return same;
}

bool has_pattern(const void *at, size_t size, int seed)
{
    return holds(at, make_pattern(size, seed), size);
}

bool is_filled(const void *at, size_t size, int byte)
{
    return holds(at, memset(malloc(size), byte, size), size);
}

size_t free_device_memory(void)
{
    size_t unused;
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM, &unused, &f.total));
    return unused;
}

aclrtPtrAttributes attributes_of(const void *address)
{
    aclrtPtrAttributes attributes;
    assert_ok(aclrtPointerGetAttributes(address, &attributes));
    return attributes;
}

void assert_refused(aclError got, aclError code, const char *phrase)
{
    assert_code(got, code);
    if (code)
        assert_contains(aclGetRecentErrMsg(), phrase);
}

struct row {
    aclError code;
    const char *phrase;
    aclError (*call)(void);
};

static void *run_row(void *argument)
{
    const struct row *row = argument;
    assert_refused(row->call(), row->code, row->phrase);
    return NULL;
}

void check_row(enum setting setting, aclError code, const char *phrase, aclError (*call)(void))
{
    static const char *const chips[] = {
        [ON_A3] = "Ascend910_9391", [ON_950] = "Ascend950PR_9599", [ON_310P] = "Ascend310P3"};
    if (chips[setting])
        setenv("BELAY_CHIP", chips[setting], true);
    fixture_open();
    struct row row = {code, phrase, call};
    if (setting != NO_CONTEXT) {
        run_row(&row);
        return;
    }
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_row, &row), 0);
    pthread_join(thread, NULL);
}
