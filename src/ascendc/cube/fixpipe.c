/* Fixpipe: from L0C to GM or L1. */
#include <string.h>

#include "ascendc/core/elements.h"
#include "ascendc/cube/output.h"
#include "ascendc/cube/unit_flags.h"

enum {
    SUM_ROW = FRACTAL_ROWS * sizeof(float),
    MAX_GROUPS = MAX_OUTPUT_COLUMNS / FRACTAL_ROWS,
};

/* The older form of the call takes some of its arguments from the core's registers. */
static void apply_modes(struct core *core, struct belay_fixpipe *how)
{
    const uint64_t *settings = cube_of(core)->registers.settings;
    uint64_t matrices = settings[BELAY_CUBE_MATRICES];
    how->matrices = matrices & 0xFFFF;
    how->src_matrix_step = matrices >> 16 & 0xFFFF;
    how->dst_matrix_step = matrices >> 32 & 0xFFFF;
    how->parameter = settings[BELAY_CUBE_QUANTISATION];
    if (settings[BELAY_CUBE_SCALES])
        how->scales = (struct belay_operand){.data = (void *)(uintptr_t)settings[BELAY_CUBE_SCALES],
                                             .bits = 64};
    if (how->row_major && !how->matrices)
        core_mistake(core, "stores nothing, because SetFixpipeNz2ndFlag has set no ndNum");
}

static void check_shape(struct core *core, const struct belay_transfer *transfer,
                        const struct belay_fixpipe *how)
{
    require_memory(core, &transfer->src, "source", IN(L0C), SUM_ROW);
    require_memory(core, &transfer->dst, "destination", IN(GM) | (how->row_major ? 0 : IN(L1)),
                   UB_BLOCK);
    if (how->columns > MAX_OUTPUT_COLUMNS)
        core_fault(core, "has an nSize of %u, but L0C holds at most %d columns", how->columns,
                   MAX_OUTPUT_COLUMNS);
    uint32_t multiple = MIN(output_group(&transfer->dst, how->splits_channels), FRACTAL_ROWS);
    if (!how->row_major && how->columns % multiple)
        core_fault(core, "has an nSize of %u, but NZ output needs a multiple of %u", how->columns,
                   multiple);
    if (how->quantisation != quantisation_between(core, transfer->src.type, transfer->dst.type,
                                                  has_parameter_per_column(how->quantisation)))
        core_fault(core, "has a quantPre that does not turn %s into %s",
                   type_name(transfer->src.type), type_name(transfer->dst.type));
}

static void store_matrix(struct core *core, const struct belay_operand *src, uint64_t start,
                         const struct belay_fixpipe *how, const struct output_plan *plan)
{
    const char *groups[MAX_GROUPS];
    size_t count = (how->columns + FRACTAL_ROWS - 1) / FRACTAL_ROWS;
    size_t size = (size_t)how->rows * SUM_ROW;
    for (size_t i = 0; i < count; i++) {
        groups[i] = tensor_bytes(core, src, start + i * how->src_step * SUM_ROW, size,
                                 BELAY_UNIT_FIX, BELAY_READ);
        unit_flags_pass(core, how->unit_flag, BELAY_UNIT_FIX, groups[i], size);
        if (!has_value(core, groups[i]) || !has_value(core, groups[i] + size - 1))
            core_finding(core, FINDING_UNINITIALIZED,
                         "stores a part of L0C that no Mmad wrote; srcStride is Mmad's m, rounded "
                         "up to 16");
    }
    for (size_t row = 0; row < how->rows; row++) {
        char sums[MAX_GROUPS][SUM_ROW];
        for (size_t i = 0; i < count; i++)
            memcpy(sums[i], groups[i] + row * SUM_ROW, SUM_ROW);
        output_row(core, plan, row, 0, sums, how->columns);
    }
}

void belay_cube_fixpipe(const struct belay_transfer *transfer, const struct belay_fixpipe *given)
{
    struct core *core = cube_enter(&transfer->call);
    if (!core || !given->rows || !given->columns)
        return;
    struct belay_fixpipe how = *given;
    if (how.uses_modes)
        apply_modes(core, &how);
    check_shape(core, transfer, &how);
    unit_flags_order(core, how.unit_flag, BELAY_UNIT_FIX);

    uint64_t size = transfer->dst.bits / 8, parameters[MAX_OUTPUT_COLUMNS];
    struct output_plan plan = {
        .tensor = &transfer->dst,
        .unit = BELAY_UNIT_FIX,
        .atomic = core->registers.atomic_operation,
        .atomic_type = core->registers.atomic_type,
        .sum_type = transfer->src.type,
        .quantisation = how.quantisation,
        .relu = how.relu,
        .parameter = how.parameter,
        .step = how.dst_step * (how.row_major ? size : UB_BLOCK),
        .group = how.row_major ? 0 : output_group(&transfer->dst, how.splits_channels),
        .all_columns = how.columns,
    };
    if (has_parameter_per_column(how.quantisation)) {
        if (!how.scales.bits)
            core_fault(core,
                       "has a quantPre that needs a scale for each column, and is given none");
        require_memory(core, &how.scales, "scales", how.uses_modes ? IN(SCALES) : IN(L1), UB_BLOCK);
        size_t bytes = how.columns * sizeof *parameters;
        plan.parameters =
            memcpy(parameters,
                   tensor_bytes(core, &how.scales, 0, bytes, BELAY_UNIT_FIX, BELAY_READ), bytes);
    }
    for (uint64_t i = 0; i < (how.row_major ? how.matrices : 1); i++) {
        plan.start = i * how.dst_matrix_step * size;
        store_matrix(core, &transfer->src, i * how.src_matrix_step * SUM_FRACTAL, &how, &plan);
    }
}
