/* A caching allocator that tells of its blocks as torch_npu's does. tests/torch has the real one.
 */
#include <dlfcn.h>

#include "acl/profiling/mstx.h"
#include "check/scenario.h"

static void tell(const char *function, const void *batch)
{
    void *library = dlopen(BELAY_PREFIX "/cann/lib64/libms_tools_ext.so", RTLD_NOW);
    assert_non_null(library);
    void *(*create_domain)(const char *) = dlsym(library, "mstxDomainCreateA");
    void (*call)(void *, const void *) = dlsym(library, function);
    call(create_domain("ptaCaching"), batch);
    dlclose(library);
}

static void hand_out(const char *block, size_t size)
{
    const struct mstx_new_region region = {.address = block, .size = size};
    tell("mstxMemRegionsRegister", &(struct mstx_new_regions){.count = 1, .regions = &region});
}

static void take_back(const char *block)
{
    const struct mstx_old_region region = {.address = block};
    tell("mstxMemRegionsUnregister", &(struct mstx_old_regions){.count = 1, .regions = &region});
}

static void overrun_tensor(bool mistaken)
{
    open_device();
    char *segment = new_device_block(SIZE);
    CITED(hand_out(segment, SIZE / 2));
    CITED(fill(segment, SIZE / 2 + mistaken, NULL));
}

/* Under the lazy schedule, the tasks run only after their blocks have been replaced many times. */
static void read_last_tenants_bytes(bool mistaken)
{
    open_device();
    char *segment = new_device_block(2 * SIZE), *result = new_device_block(SIZE);
    for (size_t step = 0; step < 300; step++) {
        char *block = segment + step % 3 * 128;
        size_t size = SIZE >> step % 2;
        hand_out(block, size);
        fill(block, size - (mistaken && step == 7 ? 64 : 0), NULL);
        copy(result, block, size, NULL);
        take_back(block);
    }
}

static void reuse_part_of_tensor(bool mistaken)
{
    open_device();
    char *segment = new_device_block(SIZE);
    aclrtStream own = new_stream(), other = new_stream();
    CITED(hand_out(segment, SIZE));
    CITED(fill(segment, SIZE, other));
    CITED(take_back(segment));
    hand_out(segment, SIZE / 2);
    CITED(hand_out(segment + SIZE / 2, SIZE / 2));
    if (!mistaken)
        order(other, own);
    CITED(fill(segment + SIZE / 2, SIZE / 2, own));
}

/* What is made and freed during the capture stays the graph's. */
static void replay_on_next_tenant(bool mistaken)
{
    open_device();
    char *input = new_device_block(SIZE), *temporary = new_device_block(SIZE);
    aclrtStream stream = new_stream();
    aclmdlRI graph;
    CITED(hand_out(input, SIZE));
    fill(input, SIZE, stream);
    assert_ok(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    hand_out(temporary, SIZE);
    CITED(copy(temporary, input, SIZE, stream));
    take_back(temporary);
    assert_ok(aclmdlRICaptureEnd(stream, &graph));
    if (mistaken) {
        CITED(take_back(input));
        hand_out(input, SIZE);
    }
    CITED(assert_ok(aclmdlRIExecuteAsync(graph, stream)));
    take_back(input);
    finish(stream);
}

static const struct scenario mistakes[] = {
    {overrun_tensor, "out-of-bounds", .says = {"1 byte past the end of a tensor"}},
    {read_last_tenants_bytes, "uninitialized", .says = {"bytes 448 to 511 of a tensor"}},
    {reuse_part_of_tensor, "use-after-free", .says = {"record_stream"}},
    {replay_on_next_tenant, "use-after-free", .says = {"before the graph was replayed"}},
};

TEST_ROWS(tensor, mistakes)
{
    check_scenario(row, 3);
}
