/*
 * Operators beside what bounds them, on the same number of threads: matrix products beside oneDNN
 * called directly, and element-wise operators beside memcpy. Each figure is the best of many runs.
 */
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_exp.h"
#include "aclnnop/aclnn_gelu.h"
#include "aclnnop/aclnn_mm.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_permute.h"
#include "aclnnop/aclnn_relu.h"
#include "aclnnop/aclnn_softmax.h"
#include "support/measure.h"

enum {
    SIDE = 1024,       /* of the matrices */
    LARGE_SIDE = 8192, /* of the element-wise operands, which are far beyond any cache */
    MAX_THREADS = 256,
};

#define LARGE_BYTES (sizeof(float) * LARGE_SIDE * LARGE_SIDE)

static aclrtStream stream;
static void *memory[3];
static int threads;

static double best_seconds(void (*step)(const void *), const void *context)
{
    double best = INFINITY;
    const double end = bench_now() + 1;
    for (int run = 0; run < 5 || bench_now() < end; run++) {
        const double start = bench_now();
        step(context);
        best = fmin(best, bench_now() - start);
    }
    return best;
}

/* Belay. */

#define LAUNCH(name, ...)                                                                          \
    do {                                                                                           \
        uint64_t workspace_size;                                                                   \
        aclOpExecutor *executor;                                                                   \
        MUST(name##GetWorkspaceSize(__VA_ARGS__, &workspace_size, &executor));                     \
        MUST(name(NULL, workspace_size, executor, stream));                                        \
    } while (0)

enum kind {
    MM,
    ADD,
    MUL,
    MUL_IN_PLACE,
    RELU,
    CAST,
    EXP,
    GELU,
    SOFTMAX,
    TRANSPOSE
};

struct trial {
    const char *name;
    enum kind kind;
    aclDataType in, out;
    int inputs;
};

struct operands {
    const struct trial *trial;
    aclTensor *x, *y, *out;
    aclScalar *one;
    aclIntArray *swapped;
    int launches;
};

static void launch(const struct operands *o)
{
    switch (o->trial->kind) {
    case MM: LAUNCH(aclnnMm, o->x, o->y, o->out, 0); break;
    case ADD: LAUNCH(aclnnAdd, o->x, o->y, o->one, o->out); break;
    case MUL: LAUNCH(aclnnMul, o->x, o->y, o->out); break;
    case MUL_IN_PLACE: LAUNCH(aclnnInplaceMuls, o->x, o->one); break;
    case RELU: LAUNCH(aclnnRelu, o->x, o->out); break;
    case CAST: LAUNCH(aclnnCast, o->x, o->trial->out, o->out); break;
    case EXP: LAUNCH(aclnnExp, o->x, o->out); break;
    case GELU: LAUNCH(aclnnGelu, o->x, o->out); break;
    case SOFTMAX: LAUNCH(aclnnSoftmax, o->x, 1, o->out); break;
    case TRANSPOSE: LAUNCH(aclnnPermute, o->x, o->swapped, o->out); break;
    }
}

static void launch_and_wait(const void *context)
{
    const struct operands *operands = context;
    for (int i = 0; i < operands->launches; i++)
        launch(operands);
    MUST(aclrtSynchronizeStream(stream));
}

/* Bytes of 0x3c are an ordinary number in every type. */
static aclTensor *square(void *data, aclDataType dtype, int64_t side)
{
    const int64_t dims[] = {side, side};
    MUST(aclrtMemset(data, LARGE_BYTES, 0x3c, side * side * aclDataTypeSize(dtype)));
    return aclCreateTensor(dims, 2, dtype, NULL, 0, ACL_FORMAT_ND, dims, 2, data);
}

static double operator_seconds(const struct trial *trial, int64_t side, int launches)
{
    const struct operands operands = {trial,
                                      square(memory[0], trial->in, side),
                                      square(memory[1], trial->in, side),
                                      square(memory[2], trial->out, side),
                                      aclCreateScalar(&(int32_t){1}, ACL_INT32),
                                      aclCreateIntArray((int64_t[]){1, 0}, 2),
                                      launches};
    const double seconds = best_seconds(launch_and_wait, &operands);
    MUST(aclDestroyTensor(operands.x));
    MUST(aclDestroyTensor(operands.y));
    MUST(aclDestroyTensor(operands.out));
    MUST(aclDestroyScalar(operands.one));
    MUST(aclDestroyIntArray(operands.swapped));
    return seconds / launches;
}

/* The references. */

static char *host[2];

static void *copy_share(void *index)
{
    const size_t share = LARGE_BYTES / threads, start = (size_t)index * share;
    return memcpy(host[1] + start, host[0] + start, share);
}

static void copy_on_all_threads(const void *context)
{
    (void)context;
    pthread_t helpers[MAX_THREADS];
    for (intptr_t i = 1; i < threads; i++)
        MUST(pthread_create(&helpers[i], NULL, copy_share, (void *)i));
    copy_share(0);
    for (int i = 1; i < threads; i++)
        MUST(pthread_join(helpers[i], NULL));
}

static int (*sgemm)(char, char, int64_t, int64_t, int64_t, float, const void *, int64_t,
                    const void *, int64_t, float, void *, int64_t);

static void call_sgemm(const void *context)
{
    (void)context;
    const char *b = host[0] + sizeof(float) * SIDE * SIDE;
    MUST(sgemm('N', 'N', SIDE, SIDE, SIDE, 1, host[0], SIDE, b, SIDE, 0, host[1], SIDE));
}

static double library_seconds(void)
{
    void *library = dlopen("libdnnl.so", RTLD_NOW);
    void (*set_threads)(int) = NULL;
    if (!library)
        return NAN;
    *(void **)&sgemm = dlsym(library, "dnnl_sgemm");
    *(void **)&set_threads = dlsym(library, "omp_set_num_threads");
    if (set_threads)
        set_threads(threads);
    return best_seconds(call_sgemm, NULL);
}

static void report(const char *name, double rate, const char *unit, double reference)
{
    printf("%-40s %8.1f %-8s %4.0f%%\n", name, rate / 1e9, unit, 100 * rate / reference);
}

static const struct trial products[] = {
    {"aclnnMm float32", MM, ACL_FLOAT, ACL_FLOAT, 2},
    {"aclnnMm float16", MM, ACL_FLOAT16, ACL_FLOAT16, 2},
};

static const struct trial sweeps[] = {
    {"aclnnAdd float32", ADD, ACL_FLOAT, ACL_FLOAT, 2},
    {"aclnnAdd float16", ADD, ACL_FLOAT16, ACL_FLOAT16, 2},
    {"aclnnAdd int32", ADD, ACL_INT32, ACL_INT32, 2},
    {"aclnnMul float32", MUL, ACL_FLOAT, ACL_FLOAT, 2},
    {"aclnnInplaceMuls float32", MUL_IN_PLACE, ACL_FLOAT, ACL_FLOAT, 1},
    {"aclnnRelu float32", RELU, ACL_FLOAT, ACL_FLOAT, 1},
    {"aclnnCast float32 to float16", CAST, ACL_FLOAT, ACL_FLOAT16, 1},
    {"aclnnExp float32", EXP, ACL_FLOAT, ACL_FLOAT, 1},
    {"aclnnGelu float32", GELU, ACL_FLOAT, ACL_FLOAT, 1},
    {"aclnnSoftmax float32", SOFTMAX, ACL_FLOAT, ACL_FLOAT, 1},
    {"aclnnPermute float32", TRANSPOSE, ACL_FLOAT, ACL_FLOAT, 1},
};

int main(void)
{
    cpu_set_t usable;
    char count[16];
    MUST(sched_getaffinity(0, sizeof(usable), &usable));
    threads = CPU_COUNT(&usable) < MAX_THREADS ? CPU_COUNT(&usable) : MAX_THREADS;
    snprintf(count, sizeof(count), "%d", threads);
    setenv("BELAY_THREADS", count, 1);
    MUST(aclInit(NULL));
    MUST(aclrtSetDevice(0));
    MUST(aclrtCreateStream(&stream));
    for (int i = 0; i < 3; i++)
        MUST(aclrtMalloc(&memory[i], LARGE_BYTES, ACL_MEM_MALLOC_HUGE_FIRST));
    for (int i = 0; i < 2; i++) {
        MUST(!(host[i] = malloc(LARGE_BYTES)));
        memset(host[i], 0x3c, LARGE_BYTES);
    }

    printf("Operators on %d threads; bytes count both reads and writes\n", threads);
    const double copy_rate = 2 * LARGE_BYTES / best_seconds(copy_on_all_threads, NULL);
    report("memcpy, 256 MiB", copy_rate, "GB/s", copy_rate);
    for (const struct trial *t = sweeps; t < sweeps + sizeof(sweeps) / sizeof(*sweeps); t++) {
        const size_t bytes = (t->inputs * aclDataTypeSize(t->in) + aclDataTypeSize(t->out)) *
                             LARGE_SIDE * LARGE_SIDE;
        report(t->name, bytes / operator_seconds(t, LARGE_SIDE, 1), "GB/s", copy_rate);
    }

    const double operations = 2.0 * SIDE * SIDE * SIDE,
                 library_rate = operations / library_seconds();
    report("dnnl_sgemm, 1024 cubed", library_rate, "GFLOP/s", library_rate);
    for (int i = 0; i < 2; i++)
        report(products[i].name, operations / operator_seconds(&products[i], SIDE, 1), "GFLOP/s",
               library_rate);
    printf("%-40s %8.2f us\n", "aclnnAdd of 16 elements, both phases",
           1e6 * operator_seconds(&sweeps[0], 4, 1000));

    MUST(aclrtResetDevice(0));
    MUST(aclFinalize());
    return 0;
}
