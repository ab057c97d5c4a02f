/* Mmad: L0A times L0B, into L0C. */
#include <string.h>

#include "ascendc/check/hazards.h"
#include "ascendc/core/elements.h"
#include "ascendc/cube/product.h"
#include "ascendc/cube/unit_flags.h"

enum {
    MAX_SIDE = 4095,
    /* A product of this many fractals takes so long that the next cannot overtake it. */
    ORDERED_FRACTALS = 10,
    SUM_ROW = FRACTAL_ROWS * sizeof(float),
};

static struct factor read_a(struct core *core, const struct belay_mmad *mmad)
{
    enum belay_type type = mmad->a.type;
    int64_t width = factor_width(type);
    int64_t length = (int64_t)align_up(mmad->k, mmad->aligns_k ? MAX(width, FRACTAL_ROWS) : width);
    struct factor a = {NULL, type, FRACTAL_ROWS * length, width, FRACTAL_ROWS * width, false};
    uint64_t lines = align_up(mmad->m, FRACTAL_ROWS);
    if (mmad->m == 1) {
        a = factor_in_lines(type, length, false);
        lines = 1;
    }
    a.bytes = tensor_bytes(core, &mmad->a, 0, lines * (uint64_t)(length / width) * UB_BLOCK,
                           BELAY_UNIT_M, BELAY_READ);
    return a;
}

static struct factor read_b(struct core *core, const struct belay_mmad *mmad, uint32_t terms)
{
    struct factor b = factor_in_fractals(mmad->b.type, mmad->n, true);
    uint64_t width = block_elements(&mmad->b), blocks = align_up(terms, width) / width;
    b.bytes = tensor_bytes(core, &mmad->b, 0, blocks * align_up(mmad->n, FRACTAL_ROWS) * UB_BLOCK,
                           BELAY_UNIT_M, BELAY_READ);
    return b;
}

/* Later rows and columns may be padding that nobody stores, so only the first sum is judged. An
 * integer may be arbitrary where the other factor has 0, but a float may be NaN. */
static void check_terms(struct core *core, const struct factor *a, const struct factor *b,
                        uint32_t terms)
{
    for (uint32_t term = 0; core->hazards && term < terms; term++) {
        bool has_a = has_value(core, a->bytes + factor_offset(a, 0, term));
        bool has_b = has_value(core, b->bytes + factor_offset(b, 0, term));
        if (is_real(a->type) ? has_a && has_b : has_a || has_b)
            continue;
        core_finding(core, FINDING_UNINITIALIZED,
                     "sums term %u of %u, but nothing wrote it in %s; k must not be rounded up "
                     "over rows that the copy to L1 left alone",
                     term, terms, has_a ? "b" : "a");
        return;
    }
}

/* Each element of b says which of four neighbouring columns of a it multiplies. */
static void multiply_sparse(struct core *core, const struct belay_mmad *mmad,
                            const struct factor *a, const struct factor *b, int32_t *sums)
{
    const char *l0b = memory_start(core, MEMORY_L0B);
    memset(sums, 0, (size_t)mmad->m * mmad->n * sizeof *sums);
    for (uint32_t column = 0; column < mmad->n; column++)
        for (uint32_t line = 0; line < (mmad->k + 1) / 2; line++) {
            const char *weight = b->bytes + factor_offset(b, column, line);
            size_t at = (size_t)(weight - l0b);
            uint32_t term =
                line / 2 * 4 + line % 2 + (core->cube->sparse_indices[at / 4] >> at % 4 * 2 & 3);
            for (uint32_t row = 0; term < mmad->k && row < mmad->m; row++)
                sums[row * mmad->n + column] +=
                    (int8_t)a->bytes[factor_offset(a, row, term)] * (int8_t)*weight;
        }
}

/* The row that every row of sums starts from, or NULL. */
static const char *read_bias(struct core *core, const struct belay_mmad *mmad)
{
    bool is_given = mmad->bias.bits && memory_of(core, &mmad->bias) == MEMORY_BIAS;
    if (mmad->starts_from_zero || !(is_given || (!mmad->bias.bits && mmad->starts_from_table))) {
        if (is_given)
            core_finding(core, FINDING_MISUSE,
                         "ignores its bias, because cmatrixInitVal is true; set that to false");
        return NULL;
    }
    const struct belay_operand table = {.data = memory_start(core, MEMORY_BIAS)};
    const struct belay_operand *bias = is_given ? &mmad->bias : &table;
    require_memory(core, bias, "bias", IN(BIAS), SUM_ROW);
    return tensor_bytes(core, bias, 0, mmad->n * sizeof(float), BELAY_UNIT_M, BELAY_READ);
}

void belay_cube_mmad(const struct belay_mmad *mmad)
{
    struct core *core = cube_enter(&mmad->call);
    if (!core || !mmad->m || !mmad->n || !mmad->k)
        return;
    if (MAX(mmad->m, MAX(mmad->n, mmad->k)) > MAX_SIDE)
        core_fault(core, "has sizes %u, %u and %u, but the most is %d", mmad->m, mmad->n, mmad->k,
                   MAX_SIDE);
    require_memory(core, &mmad->a, "left factor", IN(L0A), FRACTAL);
    require_memory(core, &mmad->b, "right factor", IN(L0B), FRACTAL);
    require_memory(core, &mmad->c, "result", IN(L0C), SUM_FRACTAL);

    const char *bias = read_bias(core, mmad);
    bool adds = !mmad->starts_from_zero && !bias;
    size_t size = align_up(mmad->m, FRACTAL_ROWS) * align_up(mmad->n, FRACTAL_ROWS) * sizeof(float);
    if (!adds || size >= ORDERED_FRACTALS * SUM_FRACTAL || mmad->unit_flag)
        hazards_follow(core, BELAY_UNIT_M);
    unit_flags_order(core, mmad->unit_flag, BELAY_UNIT_M);
    if (adds && !has_value(core, tensor_bytes(core, &mmad->c, 0, size, BELAY_UNIT_M, BELAY_READ)))
        core_finding(core, FINDING_UNINITIALIZED,
                     "adds to sums that nothing wrote; the first Mmad needs cmatrixInitVal");
    char *c = tensor_bytes(core, &mmad->c, 0, size, BELAY_UNIT_M, BELAY_WRITE);
    unit_flags_pass(core, mmad->unit_flag, BELAY_UNIT_M, c, size);

    const struct factor a = read_a(core, mmad);
    const struct factor b = read_b(core, mmad, mmad->is_sparse ? (mmad->k + 1) / 2 : mmad->k);
    union sums *product = &core->cube->product;
    if (mmad->is_sparse) {
        multiply_sparse(core, mmad, &a, &b, product->integers);
    } else {
        check_terms(core, &a, &b, mmad->k);
        multiply(core->cube, product, &a, &b, &(struct extent){0, mmad->m, 0, mmad->n, 0, mmad->k},
                 false);
    }
    store_sums(c, product->reals, mmad->m, mmad->n, adds, bias, is_real(a.type));
}
