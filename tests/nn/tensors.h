/*
 * Tensors for operator tests, and the means to run an operator and hold it to a reference.
 *
 * OPERATOR_TEST runs its body four times: on dense, on gapped and on transposed tensors, and with a
 * `batch` of 0. RUN first spoils each argument in turn and expects the refusal. EXPECT compares
 * each element with an expression in double precision, and checks that the gaps were not written.
 */
#pragma once

#include <math.h>

#include "acl/acl.h"
#include "aclnn/aclnn_base.h"
#include "aclnn/opdev/op_errno.h"
#include "support/harness.h"

enum {
    MAX_RANK = 9
};

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct shape {
    int rank;
    int64_t dims[MAX_RANK];
};

#define SHAPE(...) ((struct shape){COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define NO_DIMS ((struct shape){0})

enum layout {
    DENSE,
    GAPPED,
    TRANSPOSED
};

struct tensor {
    aclTensor *handle;
    aclDataType dtype;
    struct shape shape;
    int64_t count, offset, strides[MAX_RANK];
    double *values; /* what it was made with, in row-major order */
    char *device;
    size_t bytes;
};

extern aclrtStream stream;
extern enum layout layout; /* of the tensors made from now on */
extern int64_t batch;      /* a size for tests to use: 3, or 0 */

/* Opens device 0 and makes `stream`. All that this file hands out lasts until the test ends. */
void open_device(void);
void for_each_layout(void (*body)(void));

#define OPERATOR_TEST(name)                                                                        \
    static void name##_body(void);                                                                 \
    TEST(name)                                                                                     \
    {                                                                                              \
        for_each_layout(name##_body);                                                              \
    }                                                                                              \
    static void name##_body(void)

/* Seeded values in [least, most] that every type holds exactly: sixteenths, or whole numbers. */
struct tensor *tensor_in(aclDataType dtype, struct shape shape, double least, double most);
struct tensor *tensor(aclDataType dtype, struct shape shape);
struct tensor *tensor_of(aclDataType dtype, struct shape shape, const double *values);
#define VALUES(...) ((const double[]){__VA_ARGS__})

/* Another descriptor of the same memory, for views that the layouts do not give. */
aclTensor *describe(const struct tensor *tensor, aclDataType dtype, aclFormat format,
                    struct shape shape, const int64_t *strides, int64_t offset);

/* Releases what aclGetViewShape and its like return, as C++ would with delete[]. */
void delete_array(int64_t *values);

/* Stores `values` again. */
void upload(const struct tensor *tensor);
/* The device's elements, in row-major order. It fails the test if a gap has changed. */
double *download(const struct tensor *tensor);

/* An element of `values`. The last indices count, and a dimension of size 1 broadcasts. */
double element(const struct tensor *tensor, const int64_t *index, int rank);
#define AT(tensor, ...) element(tensor, (int64_t[]){__VA_ARGS__}, COUNT(((int64_t[]){__VA_ARGS__})))

/* Arguments for RUN. OUTPUT is a tensor whose shape the operator must check. */
aclTensor *argument(const struct tensor *tensor, bool required, bool shape_is_checked);
#define INPUT(tensor) argument(tensor, true, false)
#define OPTIONAL(tensor) argument(tensor, false, true)
#define OUTPUT(tensor) argument(tensor, true, true)
aclScalar *real(double value);
aclScalar *whole(int64_t value);
aclIntArray *int_array(struct shape values);
#define INTS(...) int_array(SHAPE(__VA_ARGS__))
aclTensorList *tensor_list(struct tensor *const *members, size_t count);
#define LIST(...)                                                                                  \
    tensor_list((struct tensor *[]){__VA_ARGS__}, COUNT(((struct tensor *[]){__VA_ARGS__})))

/* Judges one attempt at the first phase. Returns false after the attempt that spoiled nothing. */
bool spoiled_attempt(aclnnStatus status, const char *file, int line);
void start_spoiling(void);

#define PLAN(name, executor, ...) name##GetWorkspaceSize(__VA_ARGS__, &(uint64_t){0}, executor)

#define RUN(name, ...)                                                                             \
    do {                                                                                           \
        aclOpExecutor *planned;                                                                    \
        start_spoiling();                                                                          \
        while (spoiled_attempt(PLAN(name, &planned, __VA_ARGS__), __FILE__, __LINE__))             \
            continue;                                                                              \
        assert_ok(name(NULL, 0, planned, stream));                                                 \
        assert_ok(aclrtSynchronizeStream(stream));                                                 \
    } while (0)

#define REFUSED_WITH(code, words, name, ...)                                                       \
    do {                                                                                           \
        assert_code(PLAN(name, &(aclOpExecutor *){0}, __VA_ARGS__), code);                         \
        assert_contains(aclGetRecentErrMsg(), words);                                              \
    } while (0)

#define REFUSED(words, name, ...) REFUSED_WITH(ACLNN_ERR_PARAM_INVALID, words, name, __VA_ARGS__)

void index_of(const struct tensor *tensor, int64_t position, int64_t index[MAX_RANK]);
void check_element(const struct tensor *tensor, int64_t position, double got, double expected,
                   const char *file, int line);

/* `expression` is in the index i[] and the row-major position `flat`. */
#define EXPECT(tensor, expression)                                                                 \
    do {                                                                                           \
        const double *got = download(tensor);                                                      \
        for (int64_t flat = 0, i[MAX_RANK]; flat < (tensor)->count; flat++) {                      \
            index_of(tensor, flat, i);                                                             \
            check_element(tensor, flat, got[flat], (expression), __FILE__, __LINE__);              \
        }                                                                                          \
    } while (0)

/* The sum of `term` for `variable` in [0, count). */
#define SUM(variable, count, term)                                                                 \
    __extension__({                                                                                \
        double sum_##variable = 0;                                                                 \
        for (int64_t variable = 0; variable < (count); variable++)                                 \
            sum_##variable += (term);                                                              \
        sum_##variable;                                                                            \
    })
