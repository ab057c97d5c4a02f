/* What work on the device's cores may touch, tried with an operator. */
#include "aclnnop/aclnn_mul.h"
#include "memory/fixture.h"

static aclTensor *number_at(void *address)
{
    const int64_t one = 1;
    return aclCreateTensor(&one, 1, ACL_INT32, &one, 0, ACL_FORMAT_ND, &one, 1, address);
}

static aclError square(void *to, void *from)
{
    aclTensor *input = number_at(from);
    aclTensor *output = number_at(to);
    uint64_t workspace_size;
    aclOpExecutor *executor;
    assert_ok(aclnnMulGetWorkspaceSize(input, input, output, &workspace_size, &executor));
    assert_ok(aclnnMul(NULL, 0, executor, f.stream));
    aclDestroyTensor(input);
    aclDestroyTensor(output);
    return aclrtSynchronizeStream(f.stream);
}

static void *alias(void *address, aclrtHostRegisterType type)
{
    assert_ok(aclrtHostRegister(address, SIZE, type, &f.out));
    return f.out;
}

static void *only_pinned(void *address)
{
    assert_ok(aclrtHostRegisterV2(address, SIZE, ACL_HOST_REG_PINNED));
    return address;
}

// clang-format off
ROW(core_pageable,        PLAIN, 507035, "pageable",    square(f.device, f.pageable))
ROW(core_pinned,          PLAIN, 507035, "HostRegister", square(f.device, f.pinned))
ROW(core_only_pinned,     PLAIN, 507035, "HostRegister", square(f.device, only_pinned(f.pageable)))
ROW(core_host_address,    PLAIN, 507035, "HostRegister", (alias(f.pinned, 0), square(f.device, f.pinned)))
ROW(core_read_only_alias, PLAIN, 507035, "read-only",   square(alias(f.pinned, ACL_HOST_REGISTER_READONLY), f.device))
ROW(core_read_only_range, PLAIN, 507035, "read-only",   square(alias(f.pageable, ACL_HOST_REGISTER_READONLY), f.device))
ROW(core_managed,         PLAIN, 0,      "",            square(new_managed(4), f.device))
// clang-format on

static const struct {
    char *(*allocate)(size_t);
    const char *check;
} hosts[] = {{new_pinned, "0"}, {new_pageable, "0"}, {new_pinned, "1"}, {new_pageable, "1"}};

TEST_ROWS(writes_through_an_alias_reach_the_host, hosts)
{
    setenv("BELAY_CHECK", row->check, true);
    fixture_open();
    int32_t *numbers = (int32_t *)(void *)row->allocate(SIZE);
    numbers[0] = 7;
    int32_t *on_device = alias(numbers, ACL_HOST_REGISTER_MAPPED);
    assert_ok(square(on_device + 1500, on_device));
    assert_int_equal(numbers[1500], 49);
    assert_ok(aclrtHostUnregister(numbers));
    assert_int_equal(numbers[1500], 49);
}
