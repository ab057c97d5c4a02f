/* Triangular systems, by substitution in double precision. One system is one row of the engine. */
#include <string.h>

#include "aclnnop/aclnn_triangular_solve.h"
#include "base/simd.h"
#include "nn/base/plan.h"
#include "tensor/copy.h"
#include "tensor/rows.h"

struct system {
    int64_t size;
    bool upper, transpose, unit_diagonal;
};

#define SOLVER(name, type)                                                                         \
    static void name(const struct row *row)                                                        \
    {                                                                                              \
        const struct system *system = row->context;                                                \
        const int64_t n = system->size, columns = row->length / n;                                 \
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
            for (int64_t c = 0; c < columns && !system->unit_diagonal; c++)                        \
                x[i * columns + c] /= a[i * n + i];                                                \
        }                                                                                          \
    }

SOLVER(solve_reals, double)
SOLVER(solve_complexes, double _Complex)

static void run_solve(struct job *job)
{
    const struct system *system = job->attributes;
    const struct view *x = &job->operands[2], *triangle = &job->operands[3];
    const struct view b = view_broadcast(job->operands[0], x, 0);
    struct view a = view_broadcast(job->operands[1], triangle, 0);
    copy_triangle(job, *triangle, &a, system->upper, 0);
    if (system->transpose)
        a = view_transpose(a);
    const aclDataType working = dtype_widest(a.dtype);
    rows_run(job, &(struct rows){.count = view_count_axes(x, 0, x->rank - 2),
                                 .compute = working == ACL_DOUBLE ? solve_reals : solve_complexes,
                                 .context = system,
                                 .in = {{&b, working}, {&a, working}},
                                 .out = {{x, working}}});
}

static void require_matrices(struct plan *plan, const struct view *view, struct view batches,
                             const struct view *model)
{
    shape_append(&batches, view_dim(model, -2));
    shape_append(&batches, view_dim(model, -1));
    batches.dtype = model->dtype;
    plan_rank(plan, view, batches.rank, batches.rank);
    plan_alike(plan, view, &batches);
}

OPERATOR(aclnnTriangularSolve, const aclTensor *self, const aclTensor *A, bool upper,
         bool transpose, bool unitriangular, aclTensor *xOut, aclTensor *mOut)
{
    const dtype_set dtypes = DTYPE(ACL_FLOAT) | DTYPE(ACL_DOUBLE) | COMPLEXES;
    struct plan plan = plan_begin(workspaceSize, executor);
    const struct view b = TENSOR(&plan, self, IN, dtypes),
                      a = TENSOR(&plan, A, IN | IN_PART, dtypes);
    const struct view x = TENSOR(&plan, xOut, OUT, dtypes);
    const struct view triangle = TENSOR(&plan, mOut, OUT, dtypes);
    plan_dtype(&plan, &a, b.dtype);
    plan_rank(&plan, &b, 2, TENSOR_MAX_RANK);
    plan_rank(&plan, &a, 2, TENSOR_MAX_RANK);
    const struct system system = {view_dim(&b, -2), upper, transpose, unitriangular};
    REQUIRE(&plan, view_dim(&a, -2) == system.size && view_dim(&a, -1) == system.size,
            "A has shape %s, but must be square and have as many rows as self, of shape %s",
            view_shape_text(&a).text, view_shape_text(&b).text);
    const struct view batches = plan_broadcast(&plan, &b, &a, 2);
    require_matrices(&plan, &x, batches, &b);
    require_matrices(&plan, &triangle, batches, &a);
    return plan_finish(&plan, run_solve, &system, sizeof(system));
}
