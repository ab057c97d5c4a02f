/* Mistakes that hardware lets pass, and the checker reports. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

static aclrtArgsHandle list;
static aclrtParamHandle parameter;

static void make_list(aclrtFuncHandle function, size_t count, const size_t *sizes)
{
    assert_ok(aclrtKernelArgsInit(function, &list));
    for (size_t i = 0; i < count; i++)
        assert_ok(aclrtKernelArgsAppend(list, &out, sizes[i], &parameter));
}

static void launch_list(aclrtFuncHandle function)
{
    assert_ok(aclrtKernelArgsFinalize(list));
    assert_ok(aclrtLaunchKernelWithConfig(function, 1, stream, NULL, list, NULL));
}

static void correct_list(void)
{
    make_list(add, 3, (size_t[]){8, 8, 4});
    launch_list(add);
}

static void too_few_values(void)
{
    make_list(add, 2, (size_t[]){8, 8});
    launch_list(add);
}

static void narrow_values(void)
{
    make_list(kernel("narrow"), 4, (size_t[]){1, 2, 8, 8});
    launch_list(kernel("narrow"));
}

static void list_of_another_function(void)
{
    make_list(kernel("empty"), 3, (size_t[]){8, 8, 4});
    launch_list(add);
}

static void placeholder_without_buffer(void)
{
    make_list(add, 1, (size_t[]){8});
    assert_ok(aclrtKernelArgsAppendPlaceHolder(list, &parameter));
    assert_ok(aclrtKernelArgsAppend(list, &(int32_t){0}, 4, &parameter));
    launch_list(add);
}

static void stale_parameter(void)
{
    make_list(add, 1, (size_t[]){8});
    aclrtParamHandle stale = parameter;
    make_list(add, 1, (size_t[]){8});
    assert_ok(aclrtKernelArgsParaUpdate(list, stale, &out, 8));
}

static void short_block(void)
{
    assert_ok(
        aclrtLaunchKernelWithHostArgs(add, 1, stream, NULL, (void *[]){out, in}, 16, NULL, 0));
}

static void host_block(void)
{
    static struct add_args args;
    assert_ok(aclrtLaunchKernel(add, 1, &args, sizeof args, stream));
}

static void too_many_blocks(void)
{
    assert_ok(launch_add(65536 + 1, 0, NULL));
}

static void early_unload(void)
{
    aclrtNotify gate;
    assert_ok(aclrtCreateNotify(&gate, 0));
    assert_ok(aclrtWaitAndResetNotify(gate, stream, 0));
    assert_ok(launch_add(1, 0, NULL));
    assert_ok(aclrtBinaryUnLoad(binary));
    assert_ok(aclrtRecordNotify(gate, NULL));
}

static const struct mistake {
    void (*make)(void);
    const char *words; /* NULL if it is no mistake */
} mistakes[] = {
    {correct_list, NULL},
    {too_few_values, "its argument list has 2"},
    {narrow_values, "multiple of 8"},
    {list_of_another_function, "another function"},
    {placeholder_without_buffer, "given no buffer"},
    {stale_parameter, "before the last aclrtKernelArgsInit"},
    {short_block, "reads 20 bytes"},
    {host_block, "argsData is host memory"},
    {too_many_blocks, "only the low 16 bits"},
    {early_unload, "was unloaded"},
};

static void check(const void *argument)
{
    setenv("BELAY_CHECK", "1", 1);
    set_up();
    ((const struct mistake *)argument)->make();
    aclrtSynchronizeStream(stream);
}

TEST_ROWS(the_checker_reports_what_a_launch_lets_pass, mistakes)
{
    const char *output = run_in_child(check, row).output;
    if (row->words)
        assert_contains(output, row->words);
    else
        assert_null(strstr(output, "misuse"));
}
