/* Kernels and operators. */
#include <stdlib.h>
#include <string.h>

#include "aclnnop/aclnn_add.h"
#include "check/kernels.h"
#include "check/scenario.h"

static aclrtStream first, second;
static char *input, *output;

static void set_up(void)
{
    open_device();
    first = new_stream();
    second = new_stream();
    input = new_device_block(SIZE);
    output = new_device_block(SIZE);
}

static void fetch_output_of_kernel(bool mistaken)
{
    set_up();
    CITED(assert_ok(launch_move(first, output, input)));
    if (!mistaken)
        finish(first);
    CITED(fetch(output, SIZE));
}

static void give_kernel_a_short_block(bool mistaken)
{
    set_up();
    char *block;
    CITED(block = new_device_block(mistaken ? SIZE / 2 : SIZE));
    CITED(assert_ok(launch_move(first, block, input)));
    aclrtSynchronizeStream(first);
}

static void give_kernel_unwritten_input(bool mistaken)
{
    set_up();
    void *block;
    CITED(assert_ok(aclrtMalloc(&block, SIZE, ACL_MEM_MALLOC_HUGE_FIRST)));
    if (!mistaken)
        assert_ok(launch_unseen_ones(first, block, SIZE));
    CITED(assert_ok(launch_move(first, output, block)));
    assert_ok(aclrtFreeWithDevSync(block));
}

static void read_managed_output_of_kernel(bool mistaken)
{
    set_up();
    void *managed;
    assert_ok(aclrtMemAllocManaged(&managed, SIZE, ACL_RT_MEM_ATTACH_GLOBAL));
    CITED(assert_ok(launch_seen_ones(first, managed, SIZE)));
    if (!mistaken)
        finish(first);
    /* The kernel has ended by the time that this returns, but it is no synchronisation. */
    assert_ok(aclrtMemset((char *)managed + SIZE, 1, 0, 1));
    CITED((void)*(volatile char *)managed);
    assert_ok(aclrtFreeWithDevSync(managed));
}

static void read_mapped_output_of_kernel(bool mistaken)
{
    set_up();
    char *host = new_pinned_block(SIZE);
    void *alias;
    assert_ok(aclrtHostRegister(host, SIZE, ACL_HOST_REGISTER_MAPPED, &alias));
    CITED(assert_ok(launch_move(first, alias, input)));
    if (!mistaken)
        finish(first);
    CITED((void)*(volatile char *)&host[SIZE - 1]);
    finish(first);
    assert_ok(aclrtHostUnregister(host));
}

static void wait_for_value_from_kernel(bool mistaken)
{
    set_up();
    char *word = new_device_block(8);
    aclrtStream third = new_stream();
    assert_ok(aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_GEQ, second));
    CITED(fill(output, SIZE, second));
    CITED(fill(output, SIZE, mistaken ? third : first));
    assert_ok(launch_unseen_ones(first, word, 1));
    finish(second);
}

static void update_graph_without_order(bool mistaken)
{
    set_up();
    aclmdlRI graph;
    aclrtTaskGrp group;
    assert_ok(aclmdlRICaptureBegin(first, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    assert_ok(aclmdlRICaptureTaskGrpBegin(first));
    assert_ok(launch_move(first, output, input));
    assert_ok(aclmdlRICaptureTaskGrpEnd(first, &group));
    assert_ok(aclmdlRICaptureEnd(first, &graph));

    assert_ok(aclmdlRICaptureTaskUpdateBegin(second, group));
    assert_ok(launch_move(second, input, output));
    assert_ok(aclmdlRICaptureTaskUpdateEnd(second));
    if (!mistaken)
        order(second, first);
    CITED(assert_ok(aclmdlRIExecuteAsync(graph, first)));
    assert_ok(aclrtSynchronizeDevice());
}

/* Adds the input to every other float of the output, from `offset` on. */
static void add_to_alternate_elements(int64_t offset, aclrtStream stream)
{
    const int64_t count = SIZE / 8, all = SIZE / 4, two = 2, one = 1;
    float unit = 1;
    aclTensor *self =
        aclCreateTensor(&count, 1, ACL_FLOAT, &two, offset, ACL_FORMAT_ND, &all, 1, output);
    aclTensor *other =
        aclCreateTensor(&count, 1, ACL_FLOAT, &one, 0, ACL_FORMAT_ND, &all, 1, input);
    aclScalar *alpha = aclCreateScalar(&unit, ACL_FLOAT);
    uint64_t size;
    aclOpExecutor *executor;
    assert_ok(aclnnInplaceAddGetWorkspaceSize(self, other, alpha, &size, &executor));
    assert_ok(aclnnInplaceAdd(size ? new_device_block(size) : NULL, size, executor, stream));
    aclDestroyTensor(self);
    aclDestroyTensor(other);
    aclDestroyScalar(alpha);
}

static void add_to_interleaved_views(bool mistaken)
{
    set_up();
    CITED(add_to_alternate_elements(0, first));
    CITED(add_to_alternate_elements(mistaken ? 0 : 1, second));
    finish(second);
}

static const struct scenario mistakes[] = {
    {fetch_output_of_kernel, "race", .says = {"move on stream 1 writes", "\"line\": 17"}},
    {give_kernel_a_short_block, "out-of-bounds", .says = {"move on stream 1 writes"}},
    {give_kernel_unwritten_input, "uninitialized", .says = {"move on stream 1 reads"}},
    {wait_for_value_from_kernel, "race", .says = {"on stream 3 writes"}},
    {update_graph_without_order, "race", .says = {"an update replaces move in a graph"}},
    {add_to_interleaved_views, "race", .says = {"aclnnInplaceAdd on stream 2"}},
};

TEST_ROWS(kernel, mistakes)
{
    check_scenario(row, 6);
}

static void store_to_halves(bool mistaken)
{
    set_up();
    CITED(assert_ok(launch_seen_ones(first, output, SIZE / 2 + mistaken)));
    CITED(assert_ok(launch_seen_ones(second, output + SIZE / 2, SIZE / 2)));
}

TEST(raw_stores_are_checked)
{
    if (is_sanitized()) {
        assert_contains(run_checked(store_to_halves, false).output, "were not checked");
        return;
    }
    check_scenario(&(struct scenario){store_to_halves, "race", .says = {"byte 512 of"}}, 6);
    assert_null(strstr(run_checked(store_to_halves, false).output, "were not checked"));
}

TEST(raw_stores_that_were_not_checked_are_mentioned)
{
    struct run run = run_checked(give_kernel_unwritten_input, false);
    assert_contains(run.output, "raw loads and stores were not checked");
    assert_contains(run.output, "belay: no findings; not everything was checked");
    assert_contains(read_text_file("report.jsonl"), "\"kind\":\"unchecked\",\"severity\":\"note\"");
}

static const struct scenario kernels_on_host_memory[] = {
    {read_managed_output_of_kernel, "host-race", .says = {"seen_ones on stream 1 writes"}},
    {read_mapped_output_of_kernel, "host-race", .says = {"byte 1023 of a 1024-byte pinned"}},
};

TEST_ROWS(kernel_on_host_memory, kernels_on_host_memory)
{
    if (!has_watchpoints())
        skip();
    /* A sanitizer takes the place of the checks of raw stores. */
    if (is_sanitized() && row == kernels_on_host_memory)
        assert_contains(run_checked(read_managed_output_of_kernel, true).output,
                        "were not checked");
    else
        check_scenario(row, 3);
}
