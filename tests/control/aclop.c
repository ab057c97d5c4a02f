/* The old aclop calls: all that leads up to a launch works, and the launch names what is missing.
 */
#include "acl/acl.h"
#include "acl/acl_op_compiler.h"
#include "support/harness.h"

TEST(a_tensor_description_gives_back_what_it_was_told)
{
    aclTensorDesc *desc = aclCreateTensorDesc(ACL_FLOAT16, 2, (int64_t[]){3, 5}, ACL_FORMAT_NCHW);
    int64_t size;
    assert_int_equal(aclGetTensorDescType(desc), ACL_FLOAT16);
    assert_int_equal(aclGetTensorDescFormat(desc), ACL_FORMAT_NCHW);
    assert_int_equal(aclGetTensorDescNumDims(desc), 2);
    assert_int_equal(aclGetTensorDescElementCount(desc), 15);
    assert_int_equal(aclGetTensorDescSize(desc), 30);
    assert_ok(aclGetTensorDescDimV2(desc, 1, &size));
    assert_int_equal(size, 5);
    assert_code(aclGetTensorDescDimV2(desc, 2, &size), ACL_ERROR_INVALID_PARAM);
    aclDestroyTensorDesc(desc);

    desc = aclCreateTensorDesc(ACL_FLOAT, 2, (int64_t[]){-1, 5}, ACL_FORMAT_ND);
    assert_int_equal(aclGetTensorDescSize(desc), 0);
    aclDestroyTensorDesc(desc);
    assert_null(aclCreateTensorDesc(ACL_FLOAT, 2, NULL, ACL_FORMAT_ND));
}

TEST(compilation_at_run_time_is_off_until_it_is_set)
{
    char value[8];
    assert_int_equal(aclGetCompileoptSize(ACL_OP_JIT_COMPILE), sizeof("disable"));
    assert_ok(aclGetCompileopt(ACL_OP_JIT_COMPILE, value, sizeof(value)));
    assert_string_equal(value, "disable");
    assert_ok(aclSetCompileopt(ACL_OP_JIT_COMPILE, "enable"));
    assert_code(aclGetCompileopt(ACL_OP_JIT_COMPILE, value, 6), ACL_ERROR_INVALID_PARAM);
    assert_ok(aclGetCompileopt(ACL_OP_JIT_COMPILE, value, 7));
    assert_string_equal(value, "enable");
    assert_int_equal(aclGetCompileoptSize(ACL_PRECISION_MODE), 0);
}

TEST(an_aclop_launch_names_the_operator_that_is_missing)
{
    aclopAttr *attributes = aclopCreateAttr();
    assert_ok(aclopSetAttrInt(attributes, "axis", 1));
    assert_code(aclopCompileAndExecute("OneHotD", 0, NULL, NULL, 0, NULL, NULL, attributes,
                                       ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, NULL),
                ACL_ERROR_OP_NOT_FOUND);
    assert_contains(aclGetRecentErrMsg(), "Belay lacks the operator OneHotD");
    aclopDestroyAttr(attributes);
}
