/* Triangular systems, by substitution in double precision. One system is one row of the engine. */
#include "operators/solve.h"

#include <string.h>

#include "base/simd.h"
#include "tensor/copy.h"
#include "tensor/rows.h"

#define SOLVER(name, type)                                                                         \
    static void name(const struct row *row)                                                        \
    {                                                                                              \
        const struct triangular_solve_arguments *system = row->context;                            \
        const int64_t n = view_dim(system->A, -1), columns = row->length / n;                      \
        const bool backward = system->upper != system->transpose;                                  \
        const type *a = row->in[1];                                                                \
        type *x = memcpy(row->out[0], row->in[0], row->length * sizeof(type));                     \
        for (int64_t step = 0; step < n; step++) {                                                 \
            const int64_t i = backward ? n - 1 - step : step;                                      \
            for (int64_t j = backward ? i + 1 : 0; j < (backward ? n : i); j++) {                  \
                const type factor = a[i * n + j];                                                  \
                SIMD_LOOP                                                                          \
                for (int64_t c = 0; c < columns; c++)                                              \
                    x[i * columns + c] -= factor * x[j * columns + c];                             \
            }                                                                                      \
            for (int64_t c = 0; c < columns && !system->unitriangular; c++)                        \
                x[i * columns + c] /= a[i * n + i];                                                \
        }                                                                                          \
    }

SOLVER(solve_reals, double)
SOLVER(solve_complexes, double _Complex)

static void run_solve(struct job *job)
{
    const struct triangular_solve_arguments *a = job->arguments;
    const struct view right = view_broadcast(*a->self, a->xOut, 0);
    struct view matrix = view_broadcast(*a->A, a->mOut, 0);
    copy_triangle(job, *a->mOut, &matrix, a->upper, 0);
    if (a->transpose)
        matrix = view_transpose(matrix);
    const aclDataType working = dtype_widest(matrix.dtype);
    rows_run(job, &(struct rows){.count = view_count_axes(a->xOut, 0, a->xOut->rank - 2),
                                 .compute = working == ACL_DOUBLE ? solve_reals : solve_complexes,
                                 .context = a,
                                 .in = ROWS_OPERANDS({&right, working}, {&matrix, working}),
                                 .out = ROWS_OPERANDS({a->xOut, working})});
}

static void require_matrices(struct plan *plan, const struct view *view, struct view batches,
                             const struct view *model)
{
    shape_append(&batches, view_dim(model, -2));
    shape_append(&batches, view_dim(model, -1));
    require_rank(plan, view, batches.rank, batches.rank);
    require_shape(plan, view, &batches);
}

job_function *plan_triangular_solve(struct plan *plan, struct triangular_solve_arguments *a)
{
    require_rank(plan, a->self, 2, TENSOR_MAX_RANK);
    require_rank(plan, a->A, 2, TENSOR_MAX_RANK);
    const int64_t size = view_dim(a->self, -2);
    REQUIRE(plan, view_dim(a->A, -2) == size && view_dim(a->A, -1) == size,
            "A has shape %s, but must be square and have as many rows as self, of shape %s",
            view_shape_text(a->A).text, view_shape_text(a->self).text);
    const struct view batches = require_broadcast(plan, a->self, a->A, 2);
    require_matrices(plan, a->xOut, batches, a->self);
    require_matrices(plan, a->mOut, batches, a->A);
    return run_solve;
}
