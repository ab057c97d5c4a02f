/* What the table says of each parameter, every operator checks, and it names the parameter. */
#include <stdio.h>
#include <string.h>

#include "nn/tensors.h"
#include "support/operator_list.h"

static aclTensor *describe_as(aclDataType dtype, aclFormat format)
{
    return aclCreateTensor((int64_t[]){2}, 1, dtype, NULL, 0, format, NULL, 0, NULL);
}

/* A tensor, or a list of that one. */
static void *as_kind(const struct listed_parameter *parameter, const aclTensor *tensor)
{
    return strcmp(parameter->kind, "tensor") ? (void *)aclCreateTensorList(&tensor, 1)
                                             : (void *)tensor;
}

/* A value that passes the checks of its own parameter; NULL for a plain number. */
static void *sound_pointer(const struct listed_parameter *parameter)
{
    const char *kind = parameter->kind;
    if (parameter->dtypes)
        return as_kind(parameter, describe_as(__builtin_ctzll(parameter->dtypes), ACL_FORMAT_ND));
    if (!strcmp(kind, "scalars"))
        return aclCreateScalarList((const aclScalar *[]){whole(1)}, 1);
    return !strcmp(kind, "scalar")   ? (void *)whole(1)
           : !strcmp(kind, "ints")   ? (void *)INTS(1)
           : !strcmp(kind, "floats") ? (void *)aclCreateFloatArray((float[]){1}, 1)
           : !strcmp(kind, "bools")  ? (void *)aclCreateBoolArray((bool[]){true}, 1)
           : !strcmp(kind, "text")   ? (void *)"text"
                                     : NULL;
}

static void expect_refusal(const struct listed_operator *listed, const union argument *sound,
                           size_t spoiled, void *value, aclnnStatus code, const char *words)
{
    union argument given[MAX_PARAMETERS];
    memcpy(given, sound, sizeof(given));
    given[spoiled].pointer = value;
    char sentence[128];
    snprintf(sentence, sizeof(sentence), "%s %s", listed->parameters[spoiled].name, words);
    assert_code(listed->plan(given, &(uint64_t){0}, &(aclOpExecutor *){0}), code);
    assert_contains(aclGetRecentErrMsg(), sentence);
}

static void spoil_each_parameter(const struct listed_operator *listed)
{
    union argument sound[MAX_PARAMETERS];
    assert_true(listed->parameter_count <= MAX_PARAMETERS);
    /* Flags are true, so that no parameter is ignored. */
    for (size_t i = 0; i < listed->parameter_count; i++) {
        void *pointer = sound_pointer(&listed->parameters[i]);
        sound[i] = pointer ? (union argument){pointer} : (union argument){.integer = 1};
    }
    aclTensor *destroyed = describe_as(ACL_FLOAT, ACL_FORMAT_ND);
    assert_ok(aclDestroyTensor(destroyed));

    for (size_t i = 0; i < listed->parameter_count; i++) {
        const struct listed_parameter *parameter = &listed->parameters[i];
        if (sound[i].integer == 1)
            continue;
        if (!parameter->is_optional)
            expect_refusal(listed, sound, i, NULL, ACLNN_ERR_PARAM_NULLPTR, "is NULL");
        if (strcmp(parameter->kind, "text") != 0)
            expect_refusal(listed, sound, i, destroyed, ACLNN_ERR_PARAM_INVALID, "is not a live");
        if (!parameter->dtypes)
            continue;
        const aclTensor *wrong = describe_as(__builtin_ctzll(~parameter->dtypes), ACL_FORMAT_ND);
        const aclTensor *blocked =
            describe_as(__builtin_ctzll(parameter->dtypes), ACL_FORMAT_NC1HWC0);
        expect_refusal(listed, sound, i, as_kind(parameter, wrong), ACLNN_ERR_PARAM_INVALID,
                       "has dtype");
        expect_refusal(listed, sound, i, as_kind(parameter, blocked), ACLNN_ERR_PARAM_INVALID,
                       "has format");
    }
    assert_code(listed->plan(sound, NULL, &(aclOpExecutor *){0}), ACLNN_ERR_PARAM_NULLPTR);
    assert_code(listed->plan(sound, &(uint64_t){0}, NULL), ACLNN_ERR_PARAM_NULLPTR);
    assert_code(listed->launch(NULL, 0, NULL, stream), ACLNN_ERR_PARAM_NULLPTR);
}

TEST(every_operator_refuses_bad_arguments)
{
    stay_unchecked();
    open_device();
    for (size_t i = 0; i < COUNT(listed_operators); i++)
        spoil_each_parameter(&listed_operators[i]);
}
