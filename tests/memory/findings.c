/* Mistakes that hardware lets pass: the call succeeds, and the checker warns. */
#include "memory/fixture.h"

static char *alias_of_pinned(void)
{
    assert_ok(aclrtHostRegister(f.pinned, SIZE, ACL_HOST_REGISTER_MAPPED, &f.out));
    return f.out;
}

static void run_checked(const void *call)
{
    setenv("BELAY_CHECK", "1", true);
    fixture_open();
    assert_ok((*(aclError(*const *)(void))call)());
    assert_ok(aclrtSynchronizeStream(f.stream));
}

static void check_warning(aclError (*call)(void), const char *phrase)
{
    struct outcome outcome = run_in_child(run_checked, &call);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.output, phrase ? phrase : "");
    assert_int_equal(strstr(outcome.output, "misuse") != NULL, phrase != NULL);
}

#define WARNS(name, phrase, call)                                                                  \
    static aclError call_##name(void)                                                              \
    {                                                                                              \
        return call;                                                                               \
    }                                                                                              \
    TEST(name)                                                                                     \
    {                                                                                              \
        check_warning(call_##name, phrase);                                                        \
    }

// clang-format off
WARNS(warns_not_of_good_copy, NULL,                  aclrtMemcpy(f.device, 1, f.pinned, 1, H2D))
WARNS(warns_not_of_managed,   NULL,                  aclrtMemcpy(new_managed(1), 1, f.pinned, 1, H2H))
WARNS(warns_of_blocking_kind, "HOST_TO_DEVICE fits", aclrtMemcpy(f.device, 1, f.pinned, 1, D2H))
WARNS(warns_of_queued_kind,   "DEVICE_TO_HOST fits", aclrtMemcpyAsync(f.pinned, 1, f.device, 1, D2D, f.stream))
WARNS(warns_of_overlap,       "overlap",             aclrtMemcpy(f.device + 1, 2, f.device, 2, D2D))
WARNS(warns_of_alias_copy,    "kernels only",        aclrtMemcpy(f.device, 1, alias_of_pinned(), 1, D2D))
WARNS(warns_of_alias_fill,    "kernels only",        aclrtMemset(alias_of_pinned(), 1, 0, 1))
WARNS(warns_of_pageable_fill, "use memset",          aclrtMemset(f.pageable, 1, 0, 1))
WARNS(warns_of_wrong_free,    "aclrtFreeHost",       aclrtFree(f.pinned))
WARNS(warns_of_early_free,    "still registered",    (alias_of_pinned(), aclrtFreeHost(f.pinned)))
WARNS(warns_of_pinning_twice, "pinned already",      aclrtHostRegisterV2(f.pinned, 1, ACL_HOST_REG_MAPPED | ACL_HOST_REG_PINNED))
WARNS(warns_of_odd_policy,    "HUGE_FIRST",          aclrtMalloc(&f.out, 1, ACL_MEM_MALLOC_NORMAL_ONLY | ACL_MEM_ACCESS_USER_SPACE_READONLY))
// clang-format on
