/* Every operator with its parameters, for tests that treat all alike. It comes from their table. */
#pragma once

#include "aclnn/aclnn_base.h"
#include "tensor/dtype.h"

/* A program that is linked with the runtime's objects has the public functions by other names. */
#ifndef PUBLIC
#define PUBLIC(name) name
#endif

enum {
    MAX_PARAMETERS = 96
};

union argument {
    void *pointer;
    int64_t integer;
    double real;
};

struct listed_parameter {
    const char *name;
    const char *kind; /* "tensor", "tensors", "ints", "int64_t" and so on */
    dtype_set dtypes;
    bool is_optional, is_conditional, is_output;
};

struct listed_operator {
    const char *name;
    const struct listed_parameter *parameters;
    size_t parameter_count;
    aclnnStatus (*plan)(const union argument *given, uint64_t *size, aclOpExecutor **executor);
    aclnnStatus (*launch)(void *workspace, uint64_t size, aclOpExecutor *executor,
                          aclrtStream stream);
};

#define DEFINE_PHASES(name, ...)                                                                   \
    static aclnnStatus plan_listed_##name(const union argument *given, uint64_t *size,             \
                                          aclOpExecutor **executor)                                \
    {                                                                                              \
        return PUBLIC(aclnn##name##GetWorkspaceSize)(__VA_ARGS__, size, executor);                 \
    }                                                                                              \
    static aclnnStatus launch_listed_##name(void *workspace, uint64_t size,                        \
                                            aclOpExecutor *executor, aclrtStream stream)           \
    {                                                                                              \
        return PUBLIC(aclnn##name)(workspace, size, executor, stream);                             \
    }

#define LISTED_OPERATOR(name)                                                                      \
    {#name, parameters_of_##name, sizeof(parameters_of_##name) / sizeof(struct listed_parameter),  \
     plan_listed_##name, launch_listed_##name}

#include "operator_list.inc"
