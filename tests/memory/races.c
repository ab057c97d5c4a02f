/* Threads use addresses that others are freeing, unmapping and unregistering. Each call must give
 * success or its refusal, and the process must survive. */
#include <pthread.h>
#include <stdatomic.h>

#include "memory/fixture.h"

enum {
    ROUNDS = 400
};

static char *_Atomic victim;
static atomic_bool finished;

/* Only reads the bytes, so that a sanitizer has no race of the test's own to report. */
static void *use_victims(void *unused)
{
    (void)unused;
    assert_ok(aclrtSetCurrentContext(f.context));
    char *own = new_device(SIZE);
    aclrtStream stream = new_stream();
    while (!finished) {
        char *address = victim;
        aclError err = aclrtMemcpy(own, SIZE, address, SIZE, ANY_WAY);
        assert_true(err == 0 || err == 507899);
        assert_ok(aclrtMemcpyAsync(own, SIZE, address, SIZE, ANY_WAY, stream));
        err = aclrtSynchronizeStream(stream);
        assert_true(err == 0 || err == 507013);
    }
    return NULL;
}

static void cycle_block(int round)
{
    errs_on_purpose("use-after-free");
    victim = round % 2 ? new_pinned(SIZE) : new_device(round % 4 ? SIZE : 3 * MIB);
    sched_yield();
    freed(victim);
}

static void cycle_mapping(int round)
{
    static void *reserved;
    aclrtDrvMemHandle handle;
    aclrtPhysicalMemProp on_device = {.memAttr = ACL_MEM_HUGE,
                                      .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    errs_on_purpose("use-after-free");
    errs_on_purpose("out-of-bounds");
    if (round == 0)
        assert_ok(aclrtReserveMemAddress(&reserved, 2 * MIB, 0, NULL, 0));
    assert_ok(aclrtMallocPhysical(&handle, 2 * MIB, &on_device, 0));
    assert_ok(aclrtMapMem(reserved, 2 * MIB, 0, handle, 0));
    assert_ok(aclrtFreePhysical(handle));
    victim = reserved;
    sched_yield();
    assert_ok(aclrtUnmapMem(reserved));
}

static void cycle_range(int round)
{
    char *start = f.pinned + round % 2 * 4096;
    assert_ok(aclrtHostRegister(start, 4096, ACL_HOST_REGISTER_MAPPED, &f.out));
    victim = f.pinned;
    assert_ok(aclrtHostUnregister(start));
}

static void (*const cycles[])(int) = {cycle_block, cycle_mapping, cycle_range};

TEST_ROWS(memory_goes_away_under_other_threads, cycles)
{
    fixture_open();
    victim = f.device;
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_victims, NULL), 0);
    for (int round = 0; round < ROUNDS; round++)
        (*row)(round);
    finished = true;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}
