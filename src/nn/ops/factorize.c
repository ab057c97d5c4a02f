/* Factorisations of batches of matrices, by LAPACK, which takes them by columns. */
#include "operators/factorize.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tensor/copy.h"
#include "tensor/elements.h"
#include "tensor/lapack.h"

enum {
    /* With LAPACK's 32-bit sizes, the workspace of a larger SVD could not be described. */
    MAX_ELEMENTS = 1 << 28,
    /* Workspace for each column, which is enough for the blocked algorithms. */
    BLOCK = 64,
};

/* Fortran takes everything by address, and then the length of each string. */
typedef void getrf(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
typedef void getri(const int *n, void *a, const int *lda, const int *pivots, void *work,
                   const int *work_size, int *info);
typedef void potrf(const char *triangle, const int *n, void *a, const int *lda, int *info, size_t);
typedef void geqrf(const int *m, const int *n, void *a, const int *lda, void *tau, void *work,
                   const int *work_size, int *info);
typedef void orgqr(const int *m, const int *n, const int *k, void *a, const int *lda,
                   const void *tau, void *work, const int *work_size, int *info);
typedef void gesdd(const char *wanted, const int *m, const int *n, void *a, const int *lda, void *s,
                   void *u, const int *ldu, void *vt, const int *ldvt, void *work,
                   const int *work_size, int *integers, int *info, size_t);

#define FIND(type, job, dtype, name) (__extension__(type *) lapack_find(job, dtype, name))

static int64_t count_matrices(const struct view *view)
{
    return view_count_axes(view, 0, view->rank - 2);
}

/* Memory for a matrix by columns, in the type in which LAPACK treats `dtype`. */
static struct view make_matrix(struct job *job, aclDataType dtype, int64_t rows, int64_t columns)
{
    dtype = dtype_in(dtype, HALVES) ? ACL_FLOAT : dtype;
    return view_transpose(view_dense(job_allocate(job, rows * columns, dtype_size(dtype)), dtype,
                                     &SHAPE(columns, rows)));
}

static void load_matrix(struct job *job, struct view to, const struct view *batch, int64_t index)
{
    if (view_count(&to))
        copy_view(job, to, view_inner(*batch, 2, index));
}

static void store_matrix(struct job *job, const struct view *batch, int64_t index, struct view from)
{
    if (view_count(&from))
        copy_view(job, view_inner(*batch, 2, index), from);
}

/* Keeps one triangle and the diagonal. */
static void clear_triangle(struct view matrix, bool keeps_upper)
{
    const int64_t rows = matrix.dims[0], size = (int64_t)dtype_size(matrix.dtype);
    for (int64_t column = 0; column < matrix.dims[1]; column++) {
        const int64_t split = min64(rows, column + keeps_upper);
        char *start = matrix.base + column * matrix.strides[1] * size;
        memset(keeps_upper ? start + split * size : start, 0,
               (keeps_upper ? rows - split : split) * size);
    }
}

static bool require_matrices(struct plan *plan, const struct view *view, bool square)
{
    require_rank(plan, view, 2, TENSOR_MAX_RANK);
    REQUIRE(plan, !square || view_dim(view, -1) == view_dim(view, -2),
            "%s has shape %s, but its matrices must be square", view->name,
            view_shape_text(view).text);
    return REQUIRE(plan,
                   max64(1, view_dim(view, -1)) * max64(1, view_dim(view, -2)) <= MAX_ELEMENTS &&
                       view_dim(view, -1) <= MAX_ELEMENTS / BLOCK,
                   "%s has shape %s, but a matrix may have at most %d elements and %d columns",
                   view->name, view_shape_text(view).text, MAX_ELEMENTS, MAX_ELEMENTS / BLOCK);
}

/* `view` has a matrix of this size for each of `model`. */
static void require_factor(struct plan *plan, const struct view *view, struct view model,
                           int64_t rows, int64_t columns)
{
    model.dims[model.rank - 2] = rows;
    model.dims[model.rank - 1] = columns;
    require_shape(plan, view, &model);
    require_matrices(plan, view, false);
}

static void invert(struct job *job)
{
    const struct inverse_arguments *a = job->arguments;
    const int n = (int)view_dim(a->self, -1), work_size = BLOCK * n;
    const struct view matrix = make_matrix(job, a->self->dtype, n, n);
    void *work = job_allocate(job, work_size, dtype_size(matrix.dtype));
    int *pivots = job_allocate(job, n, sizeof(int)), info;
    getrf *factorize = FIND(getrf, job, matrix.dtype, "getrf");
    getri *finish = FIND(getri, job, matrix.dtype, "getri");
    for (int64_t i = 0; i < count_matrices(a->self) && !job->failed; i++) {
        load_matrix(job, matrix, a->self, i);
        factorize(&n, &n, matrix.base, &n, pivots, &info);
        finish(&n, matrix.base, &n, pivots, work, &work_size, &info);
        if (info)
            job_fail(job, "matrix %" PRId64 " of self is singular, and has no inverse", i);
        store_matrix(job, a->out, i, matrix);
    }
}

static void run_inverse(struct job *job)
{
    lapack_run(job, invert);
}

job_function *plan_inverse(struct plan *plan, struct inverse_arguments *a)
{
    if (require_matrices(plan, a->self, true))
        require_factor(plan, a->out, *a->self, view_dim(a->self, -1), view_dim(a->self, -1));
    return run_inverse;
}

static void find_determinants(struct job *job)
{
    const struct slogdet_arguments *a = job->arguments;
    const int n = (int)view_dim(a->self, -1), pitch = MAX(n, 1);
    const struct view matrix = make_matrix(job, a->self->dtype, n, n);
    const struct view elements = view_transpose(matrix);
    const struct view signs = view_compact(*a->signOut), logarithms = view_compact(*a->logOut);
    int *pivots = job_allocate(job, n, sizeof(int)), info;
    getrf *factorize = FIND(getrf, job, matrix.dtype, "getrf");
    for (int64_t i = 0; i < count_matrices(a->self) && !job->failed; i++) {
        load_matrix(job, matrix, a->self, i);
        factorize(&n, &n, matrix.base, &pitch, pivots, &info);
        double complex sign = 1, pivot;
        double logarithm = 0;
        for (int64_t j = 0; j < n; j++) {
            elements_load(&elements, j * (n + 1), 1, ACL_COMPLEX128, &pivot);
            sign *= pivot == 0 ? 0 : (pivots[j] == j + 1 ? pivot : -pivot) / cabs(pivot);
            logarithm += log(cabs(pivot));
        }
        elements_write(&signs, i, 1, ACL_COMPLEX128, &sign);
        elements_write(&logarithms, i, 1, ACL_DOUBLE, &logarithm);
    }
}

static void run_slogdet(struct job *job)
{
    lapack_run(job, find_determinants);
}

job_function *plan_slogdet(struct plan *plan, struct slogdet_arguments *a)
{
    if (!require_matrices(plan, a->self, true))
        return NULL;
    struct view batches = *a->self;
    batches.rank -= 2;
    require_shape(plan, a->signOut, &batches);
    require_shape(plan, a->logOut, &batches);
    return run_slogdet;
}

static void find_cholesky(struct job *job)
{
    const struct cholesky_arguments *a = job->arguments;
    const int n = (int)view_dim(a->self, -1);
    const struct view matrix = make_matrix(job, a->self->dtype, n, n);
    potrf *factorize = FIND(potrf, job, matrix.dtype, "potrf");
    for (int64_t i = 0; i < count_matrices(a->self) && !job->failed; i++) {
        int info;
        load_matrix(job, matrix, a->self, i);
        factorize(a->upper ? "U" : "L", &n, matrix.base, &n, &info, 1);
        if (info)
            job_fail(job,
                     "matrix %" PRId64
                     " of self is not positive definite: its leading minor of order %d is not",
                     i, info);
        clear_triangle(matrix, a->upper);
        store_matrix(job, a->out, i, matrix);
    }
}

static void run_cholesky(struct job *job)
{
    lapack_run(job, find_cholesky);
}

job_function *plan_cholesky(struct plan *plan, struct cholesky_arguments *a)
{
    if (require_matrices(plan, a->self, true))
        require_factor(plan, a->out, *a->self, view_dim(a->self, -1), view_dim(a->self, -1));
    return run_cholesky;
}

enum qr_mode {
    REDUCED,
    COMPLETE,
    ONLY_R
};

static void find_qr(struct job *job)
{
    const struct qr_arguments *a = job->arguments;
    const int m = (int)view_dim(a->self, -2), n = (int)view_dim(a->self, -1), k = MIN(m, n);
    const int inner = a->mode == COMPLETE ? m : k, width = MAX(n, inner), work_size = BLOCK * width;
    if (!inner)
        return;
    const struct view matrix = make_matrix(job, a->self->dtype, m, width);
    const struct view r = make_matrix(job, a->self->dtype, inner, n);
    void *tau = job_allocate(job, k, dtype_size(matrix.dtype));
    void *work = job_allocate(job, work_size, dtype_size(matrix.dtype));
    geqrf *factorize = FIND(geqrf, job, matrix.dtype, "geqrf");
    orgqr *form_q =
        FIND(orgqr, job, matrix.dtype, dtype_in(matrix.dtype, COMPLEXES) ? "ungqr" : "orgqr");
    for (int64_t i = 0; i < count_matrices(a->self) && !job->failed; i++) {
        int info;
        const struct view given = view_narrow(matrix, 1, 0, n),
                          top = view_narrow(given, 0, 0, inner);
        load_matrix(job, given, a->self, i);
        factorize(&m, &n, matrix.base, &m, tau, work, &work_size, &info);
        load_matrix(job, r, &top, 0);
        clear_triangle(r, true);
        store_matrix(job, a->R, i, r);
        if (a->mode == ONLY_R)
            continue;
        form_q(&m, &inner, &k, matrix.base, &m, tau, work, &work_size, &info);
        store_matrix(job, a->Q, i, view_narrow(matrix, 1, 0, inner));
    }
}

static void run_qr(struct job *job)
{
    lapack_run(job, find_qr);
}

job_function *plan_qr(struct plan *plan, struct qr_arguments *a)
{
    REQUIRE(plan, a->mode >= REDUCED && a->mode <= ONLY_R,
            "mode is %" PRId64 ", but must be 0 to %d", a->mode, ONLY_R);
    if (!require_matrices(plan, a->self, false))
        return NULL;
    const int64_t m = view_dim(a->self, -2), n = view_dim(a->self, -1);
    const int64_t inner = a->mode == COMPLETE ? m : min64(m, n);
    if (a->mode == ONLY_R)
        require_shape(plan, a->Q, &SHAPE(0));
    else
        require_factor(plan, a->Q, *a->self, m, inner);
    require_factor(plan, a->R, *a->self, inner, n);
    return run_qr;
}

/* Given an infinity, some builds of LAPACK end the process, and others never return. */
static bool is_finite(const struct view *matrix)
{
    for (int64_t i = 0; i < view_count(matrix); i++) {
        if (!isfinite(matrix->dtype == ACL_FLOAT ? ((const float *)matrix->base)[i]
                                                 : ((const double *)matrix->base)[i]))
            return false;
    }
    return true;
}

static void find_svd(struct job *job)
{
    const struct svd_arguments *a = job->arguments;
    const aclDataType dtype = a->input->dtype;
    const int m = (int)view_dim(a->input, -2), n = (int)view_dim(a->input, -1), k = MIN(m, n);
    const int u_columns = a->computeUV ? (int)view_dim(a->u, -1) : 0;
    const int v_columns = a->computeUV ? (int)view_dim(a->v, -1) : 1;
    const int work_size = (a->computeUV ? 4 * k * k : 0) + 2 * BLOCK * k + 16 * k + MAX(m, n);
    const struct view matrix = make_matrix(job, dtype, m, n),
                      u = make_matrix(job, dtype, m, u_columns);
    const struct view v = view_transpose(make_matrix(job, dtype, v_columns, n));
    const struct view sigma = view_compact(*a->sigma);
    void *values = job_allocate(job, k, dtype_size(dtype));
    void *work = job_allocate(job, work_size, dtype_size(dtype));
    int *integers = job_allocate(job, 8L * k, sizeof(int)), info = 1;
    gesdd *factorize = FIND(gesdd, job, dtype, "gesdd");
    const char *wanted = !a->computeUV ? "N" : a->fullMatrices ? "A" : "S";
    for (int64_t i = 0; i < count_matrices(a->input) && !job->failed; i++) {
        load_matrix(job, matrix, a->input, i);
        if (!is_finite(&matrix)) {
            job_fail(job, "matrix %" PRId64 " of input holds an infinity or a NaN", i);
            return;
        }
        factorize(wanted, &m, &n, matrix.base, &m, values, u.base, &m, v.base, &v_columns, work,
                  &work_size, integers, &info, 1);
        if (info)
            job_fail(job, "the decomposition of matrix %" PRId64 " of input does not converge", i);
        elements_write(&sigma, i * k, k, dtype, values);
        if (a->computeUV) {
            store_matrix(job, a->u, i, u);
            store_matrix(job, a->v, i, v);
        }
    }
}

static void run_svd(struct job *job)
{
    lapack_run(job, find_svd);
}

job_function *plan_svd(struct plan *plan, struct svd_arguments *a)
{
    if (!require_matrices(plan, a->input, false))
        return NULL;
    const int64_t m = view_dim(a->input, -2), n = view_dim(a->input, -1), k = min64(m, n);
    struct view shape = *a->input;
    shape.dims[--shape.rank - 1] = k;
    require_shape(plan, a->sigma, &shape);
    if (a->computeUV) {
        REQUIRE(plan, k || !a->fullMatrices || m == n, "the matrices of input must not be empty");
        require_factor(plan, a->u, *a->input, m, a->fullMatrices ? m : k);
        require_factor(plan, a->v, *a->input, n, a->fullMatrices ? n : k);
    }
    return run_svd;
}
