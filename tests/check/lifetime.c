/* Use after free, bounds, peers, bytes that were never written, and pools. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "belay/belay.h"
#include "check/scenario.h"

static char *allocate(size_t size)
{
    void *block;
    assert_ok(aclrtMalloc(&block, size, ACL_MEM_MALLOC_HUGE_FIRST));
    return block;
}

static void copy_from_freed_block(bool mistaken)
{
    open_device();
    char *stale, host[SIZE];
    CITED(stale = allocate(SIZE));
    CITED(assert_ok(aclrtFree(stale)));
    /* Without the checker, this block would take the freed one's place. */
    char *fresh = new_device_block(SIZE);
    CITED(aclrtMemcpy(host, SIZE, mistaken ? stale : fresh, SIZE, ACL_MEMCPY_DEVICE_TO_HOST));
}

static void queue_on_freed_block(bool mistaken)
{
    open_device();
    char *block = allocate(SIZE);
    if (mistaken)
        CITED(assert_ok(aclrtFree(block)));
    CITED(fill(block, SIZE, NULL));
    aclrtSynchronizeStream(NULL);
    if (!mistaken)
        assert_ok(aclrtFree(block));
}

static void free_pinned_source_early(bool mistaken)
{
    open_device();
    void *host;
    char *device = new_device_block(SIZE);
    assert_ok(aclrtMallocHost(&host, SIZE));
    CITED(copy(device, host, SIZE, NULL));
    CITED(assert_ok(mistaken ? aclrtFreeHost(host) : aclrtFreeHostWithDevSync(host)));
}

static void read_freed_pinned_block(bool mistaken)
{
    open_device();
    void *host;
    CITED(assert_ok(aclrtMallocHost(&host, 3 * 4096)));
    if (mistaken)
        CITED(assert_ok(aclrtFreeHost(host)));
    CITED((void)((volatile char *)host)[5000]);
    if (!mistaken)
        assert_ok(aclrtFreeHost(host));
}

static void write_freed_managed_block(bool mistaken)
{
    open_device();
    void *managed;
    assert_ok(aclrtMemAllocManaged(&managed, SIZE, ACL_RT_MEM_ATTACH_GLOBAL));
    if (mistaken)
        CITED(assert_ok(aclrtFree(managed)));
    CITED(*(volatile char *)managed = 1);
    if (!mistaken)
        assert_ok(aclrtFree(managed));
}

static void save_freed_pinned_block(bool mistaken)
{
    open_device();
    void *host;
    assert_ok(aclrtMallocHost(&host, SIZE));
    FILE *file = fopen("saved", "w");
    if (mistaken)
        CITED(assert_ok(aclrtFreeHost(host)));
    CITED(assert_int_equal(fwrite(host, 1, SIZE, file), SIZE));
    fclose(file);
    if (!mistaken)
        assert_ok(aclrtFreeHost(host));
}

static void unregister_early(bool mistaken)
{
    open_device();
    char *device = new_device_block(SIZE);
    char *own = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ok(aclrtHostRegisterV2(own, 65536, ACL_HOST_REG_PINNED));
    CITED(copy(own, device, SIZE, NULL));
    if (!mistaken)
        finish(NULL);
    CITED(assert_ok(aclrtHostUnregister(own)));
    finish(NULL);
    copy(own, device, SIZE, NULL);
}

static void free_after_reset(bool mistaken)
{
    assert_ok(aclrtSetDevice(0));
    char *block;
    CITED(block = allocate(SIZE));
    if (!mistaken)
        assert_ok(aclrtFree(block));
    CITED(assert_ok(aclrtResetDevice(0)));
    if (mistaken)
        CITED(assert_code(aclrtFree(block), 107000));
}

TEST(a_free_after_a_reset_shows_the_reset_and_is_no_leak)
{
    check_scenario(
        &(struct scenario){free_after_reset, "api-error", .says = {"by aclrtResetDevice"}}, 1);
    assert_int_equal(json_array_size(run_checked(free_after_reset, true).findings), 1);
}

static bool releases_addresses;

static void replay_after_unmapping(bool mistaken)
{
    const size_t size = 2 << 20;
    const aclrtPhysicalMemProp on_device = {.allocationType = ACL_MEM_ALLOCATION_TYPE_PINNED,
                                            .memAttr = ACL_HBM_MEM_HUGE,
                                            .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    open_device();
    aclrtStream stream = new_stream();
    void *range;
    aclrtDrvMemHandle pages;
    aclmdlRI graph;
    assert_ok(aclrtReserveMemAddress(&range, size, 0, NULL, 1));
    assert_ok(aclrtMallocPhysical(&pages, size, &on_device, 0));
    CITED(assert_ok(aclrtMapMem(range, size, 0, pages, 0)));
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    CITED(fill(range, SIZE, stream));
    assert_ok(aclmdlRICaptureEnd(stream, &graph));
    CITED(assert_ok(aclrtUnmapMem(range)));
    if (!mistaken)
        assert_ok(aclrtMapMem(range, size, 0, pages, 0));
    else if (releases_addresses)
        assert_ok(aclrtReleaseMemAddress(range));
    assert_ok(aclmdlRIExecuteAsync(graph, stream));
    assert_code(aclrtSynchronizeStream(stream), mistaken ? 507011 : 0);
}

TEST(a_use_of_unmapped_memory_shows_the_unmapping)
{
    const struct scenario scenario = {replay_after_unmapping, "use-after-free",
                                      .says = {"that aclrtUnmapMem has released"}};
    check_scenario(&scenario, 1);
    releases_addresses = true;
    check_scenario(&scenario, 1);
}

static void free_on_another_stream(bool mistaken)
{
    open_device();
    aclrtStream user = new_stream(), other = new_stream();
    char *block = allocate(SIZE);
    CITED(fill(block, SIZE, user));
    CITED(assert_ok(aclrtMemPoolFreeAsync(block, mistaken ? other : user)));
    aclrtSynchronizeDevice();
}

static void copy_past_the_end(bool mistaken)
{
    open_device();
    char *small, *large = new_device_block(4 * SIZE);
    CITED(small = new_device_block(SIZE));
    /* The padding may be used, and destMax is not what counts. */
    size_t count = SIZE + 32 + mistaken;
    CITED(aclrtMemcpyAsync(small, 4 * SIZE, large, count, ACL_MEMCPY_DEVICE_TO_DEVICE, NULL));
    aclrtSynchronizeStream(NULL);
}

static void start_past_the_end(bool mistaken)
{
    open_device();
    char *block;
    CITED(block = new_device_block(SIZE));
    CITED(fill(block + (mistaken ? SIZE + 32 : SIZE - 8), 8, NULL));
    aclrtSynchronizeStream(NULL);
}

static void copy_from_a_peer(bool mistaken)
{
    assert_ok(aclrtSetDevice(1));
    char *remote;
    CITED(remote = new_device_block(SIZE));
    if (!mistaken)
        assert_ok(aclrtDeviceEnablePeerAccess(0, 0));
    open_device();
    if (!mistaken)
        assert_ok(aclrtDeviceEnablePeerAccess(1, 0));
    char *local = new_device_block(SIZE);
    CITED(copy(local, remote, SIZE, NULL));
    aclrtSynchronizeStream(NULL);
}

static void read_unwritten_half(bool mistaken)
{
    open_device();
    char *block;
    CITED(block = allocate(SIZE));
    /* A tail shorter than the 32 bytes that kernels move at a time is padding. */
    fill(block, mistaken ? SIZE / 2 : SIZE - 8, NULL);
    finish(NULL);
    CITED(fetch(block, SIZE));
    assert_ok(aclrtFree(block));
}

static char *new_pool(void)
{
    open_device();
    return new_device_block(4 * SIZE);
}

static void use_block_returned_to_pool(bool mistaken)
{
    char *block = new_pool();
    belay_pool_allocated(block, SIZE);
    CITED(belay_pool_freed(block));
    if (!mistaken)
        belay_pool_allocated(block, 2 * SIZE);
    CITED(fill(block, SIZE, NULL));
}

static void overrun_block_of_pool(bool mistaken)
{
    char *block = new_pool();
    CITED(belay_pool_allocated(block, SIZE));
    belay_pool_allocated(block + SIZE, SIZE);
    CITED(fill(block, SIZE + 8 * mistaken, NULL));
}

/* A caching allocator hands a block out again at once, which is safe on one stream only. */
static void reuse_block_used_by_another_stream(bool mistaken)
{
    char *block = new_pool();
    aclrtStream owner = new_stream(), borrower = new_stream();
    for (int i = 0; i < 3; i++) {
        belay_pool_allocated(block, SIZE);
        fill(block, SIZE, owner);
        belay_pool_freed_on_stream(block, owner);
    }
    belay_pool_allocated(block, SIZE);
    order(owner, borrower);
    CITED(fill(block, SIZE, borrower));
    if (!mistaken)
        order(borrower, owner);
    CITED(belay_pool_freed_on_stream(block, owner));
}

static void replay_graph_on_returned_block(bool mistaken)
{
    char *input = new_pool(), *scratch = input + SIZE;
    aclrtStream stream = new_stream();
    aclmdlRI graph;
    belay_pool_allocated(input, SIZE);
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    belay_pool_allocated(scratch, SIZE);
    CITED(copy(scratch, input, SIZE, stream));
    belay_pool_freed_on_stream(scratch, stream);
    assert_ok(aclmdlRICaptureEnd(stream, &graph));
    if (mistaken)
        CITED(belay_pool_freed(input));
    assert_ok(aclmdlRIExecuteAsync(graph, stream));
}

static void return_block_twice(bool mistaken)
{
    char *block = new_pool();
    belay_pool_allocated(block, SIZE);
    belay_pool_freed(block);
    if (mistaken)
        CITED(belay_pool_freed(block));
}

static const struct scenario lifetimes[] = {
    {copy_from_freed_block, "use-after-free", .says = {"aclrtMemcpy reads", "has released"}},
    {queue_on_freed_block, "use-after-free", .says = {"on the default stream", "has released"}},
    {free_pinned_source_early, "use-after-free", .says = {"pinned block that aclrtFreeHost"}},
    {read_freed_pinned_block, "use-after-free", .says = {"the host reads byte 5000 of"}},
    {write_freed_managed_block, "use-after-free", .says = {"host writes", "managed block"}},
    {save_freed_pinned_block, "use-after-free", .says = {"reads byte 0 of a 1024-byte pinned"}},
    {unregister_early, "use-after-free", .says = {"aclrtHostUnregister releases"}},
    {free_on_another_stream, "use-after-free", .says = {"released on stream 2"}},
    {copy_past_the_end, "out-of-bounds", .says = {"1057 bytes"}},
    {start_past_the_end, "out-of-bounds", .says = {"allocated by aclrtMalloc"}},
    {copy_from_a_peer, "peer-access", .says = {"aclrtDeviceEnablePeerAccess"}},
    {read_unwritten_half, "uninitialized", .says = {"bytes 512 to 1023"}},
    {use_block_returned_to_pool, "use-after-free", .says = {"belay_pool_freed has released"}},
    {overrun_block_of_pool, "out-of-bounds", .says = {"8 bytes past the end of a 1024-byte"}},
    {reuse_block_used_by_another_stream, "use-after-free", .says = {"on stream 2 writes"}},
    {replay_graph_on_returned_block, "use-after-free", .says = {"in a graph"}},
    {return_block_twice, "misuse", .says = {"released already"}},
};

TEST_ROWS(lifetime, lifetimes)
{
    check_scenario(row, 6);
}

static void reuse_pinned_addresses(bool unused)
{
    (void)unused;
    open_device();
    void *first = NULL, *host;
    bool has_come_round = false;
    for (size_t i = 0; i < 1500; i++) {
        size_t size = i % 2 ? 1 << 20 : SIZE;
        assert_ok(aclrtMallocHost(&host, size));
        ((volatile char *)host)[size - 1] = 1;
        has_come_round |= host == first;
        first = i == 1 ? host : first;
        assert_ok(aclrtFreeHost(host));
    }
    assert_true(has_come_round);
}

TEST(the_pages_of_a_freed_pinned_block_are_open_to_its_successor)
{
    assert_clean(run_checked(reuse_pinned_addresses, false));
}

static void declare_blocks(const void *unused)
{
    (void)unused;
    use_block_returned_to_pool(true);
    finish(NULL);
}

TEST(declaring_blocks_does_nothing_without_the_checker)
{
    unsetenv("BELAY_CHECK");
    struct outcome outcome = run_in_child(declare_blocks, NULL);
    assert_int_equal(outcome.status, 0);
    assert_null(strstr(outcome.output, "belay"));
}

/* More pieces than the checker keeps a history for. */
static void write_a_long_log(bool mistaken)
{
    enum {
        ENTRIES = 150000
    };
    open_device();
    aclrtStream writer = new_stream(), reader = new_stream();
    char *log = allocate(4 * ENTRIES), *copied = new_device_block(4 * ENTRIES);
    for (int i = 0; i < ENTRIES; i++)
        fill(log + 4 * i, 4, writer);
    if (!mistaken)
        order(writer, reader);
    CITED(copy(copied, log, 4 * ENTRIES, reader));
    assert_ok(aclrtFreeWithDevSync(log));
}

TEST(forgetting_old_history_raises_no_false_alarm)
{
    check_scenario(&(struct scenario){write_a_long_log, "race", .says = {"on stream 2 reads"}}, 1);
}
