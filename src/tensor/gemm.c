#include "tensor/gemm.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/simd.h"
#include "base/vmath.h"
#include "tensor/elements.h"

enum {
    /* Below this many multiply-adds, or with so few rows, plain loops beat the library's packing.
     */
    LIBRARY_MIN_WORK = 16384,
    LIBRARY_MIN_ROWS = 3,
};

static struct {
    /* Row-major BLAS. It returns 0 on success. */
    int (*sgemm)(char transpose_a, char transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
                 const float *a, int64_t lda, const float *b, int64_t ldb, float beta, float *c,
                 int64_t ldc);
    void (*set_openmp_threads)(int count); /* for the calling thread */
} onednn;

static void load_onednn(void)
{
    void *library = dlopen("libdnnl.so.3", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        library = dlopen("libdnnl.so.2", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
    *(void **)&onednn.sgemm = dlsym(library, "dnnl_sgemm");
    *(void **)&onednn.set_openmp_threads = dlsym(library, "omp_set_num_threads");
}

static bool gemm_by_library(float *c, int64_t pitch, struct matrix a, struct matrix b,
                            bool accumulate)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_onednn);
    if (!onednn.sgemm)
        return false;
    /* The caller has shared the work out already; the library must start no threads. */
    if (onednn.set_openmp_threads)
        onednn.set_openmp_threads(1);
    return !onednn.sgemm(a.by_columns ? 'T' : 'N', b.by_columns ? 'T' : 'N', a.rows, b.columns,
                         a.columns, 1, a.data, a.pitch, b.data, b.pitch, accumulate ? 1 : 0, c,
                         pitch);
}

static float element(const struct matrix *matrix, int64_t row, int64_t column)
{
    return matrix
        ->data[matrix->by_columns ? column * matrix->pitch + row : row * matrix->pitch + column];
}

SIMD_FUNCTION(add_multiple, (float *sums, float factor, const float *values, int64_t count),
              (sums, factor, values, count))
{
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
        sums[i] += factor * values[i];
}

static void add_row_product(float *sums, const struct matrix *a, int64_t row,
                            const struct matrix *b)
{
    if (!b->by_columns) {
        for (int64_t k = 0; k < a->columns; k++)
            add_multiple(sums, element(a, row, k), b->data + k * b->pitch, b->columns);
    } else if (!a->by_columns) {
        for (int64_t n = 0; n < b->columns; n++)
            sums[n] += vmath_dot(a->data + row * a->pitch, b->data + n * b->pitch, a->columns);
    } else {
        for (int64_t n = 0; n < b->columns; n++) {
            for (int64_t k = 0; k < a->columns; k++)
                sums[n] += element(a, row, k) * element(b, k, n);
        }
    }
}

void gemm(float *c, int64_t pitch, struct matrix a, struct matrix b, bool accumulate)
{
    if (a.rows >= LIBRARY_MIN_ROWS && a.rows * a.columns * b.columns >= LIBRARY_MIN_WORK &&
        gemm_by_library(c, pitch, a, b, accumulate))
        return;
    for (int64_t row = 0; row < a.rows; row++) {
        if (!accumulate)
            memset(c + row * pitch, 0, b.columns * sizeof(*c));
        add_row_product(c + row * pitch, &a, row, &b);
    }
}

static bool matrix_prefers_columns(const struct view *view)
{
    return view->dims[0] > 1 &&
           (view->dims[1] == 1 || llabs(view->strides[0]) < llabs(view->strides[1]));
}

struct matrix matrix_read(struct view view, float *buffer)
{
    struct matrix matrix = {buffer, view.dims[0], view.dims[1], 0, matrix_prefers_columns(&view)};
    if (matrix.by_columns)
        view = view_transpose(view);
    const int64_t lines = view.dims[0], length = view.dims[1];
    const float *first_line = elements_in_place(&view, 0, length, ACL_FLOAT, NULL);
    if (first_line && (lines == 1 || view.strides[0] >= length)) {
        matrix.data = first_line;
        matrix.pitch = lines == 1 ? length : view.strides[0];
    } else {
        view = view_compact(view);
        elements_load(&view, 0, lines * length, ACL_FLOAT, buffer);
        matrix.pitch = length;
    }
    return matrix;
}
