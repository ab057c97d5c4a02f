/* Copies of slices of a tensor, a piece at a time. */
#include "ascendc/core/core.h"
#include "belay/kernel_high_level.h"

enum {
    MAX_RANK = 8
};

struct side {
    const struct belay_slice *slices;
    uint32_t rank;
    uint64_t steps[MAX_RANK], counts[MAX_RANK];
    uint64_t pieces;
};

static struct side measure(struct core *core, const struct belay_slice *slices, uint32_t rank,
                           uint64_t piece_length)
{
    struct side side = {.slices = slices, .rank = rank, .pieces = 1};
    for (uint32_t axis = 0; axis < rank; axis++) {
        struct belay_slice slice = slices[axis];
        if (slice.first > slice.last || slice.last >= slice.extent)
            core_fault(core, "has a slice from %u to %u in dimension %u, whose extent is %u",
                       slice.first, slice.last, axis, slice.extent);
        side.steps[axis] = (axis ? 1 : piece_length) + slice.gap;
        side.counts[axis] = ((uint64_t)slice.last - slice.first + 1 + slice.gap) / side.steps[axis];
        side.pieces = MIN(side.pieces * side.counts[axis], INT32_MAX);
    }
    return side;
}

static struct belay_operand piece_of(struct belay_operand tensor, const struct side *side,
                                     uint64_t piece)
{
    uint64_t offset = 0, pitch = tensor.bits / 8;
    for (uint32_t axis = 0; axis < side->rank; axis++) {
        offset +=
            pitch * (side->slices[axis].first + piece % side->counts[axis] * side->steps[axis]);
        piece /= side->counts[axis];
        pitch *= side->slices[axis].extent;
    }
    tensor.data = (void *)((uintptr_t)tensor.data + offset);
    tensor.room -= (uint32_t)MIN(tensor.room, offset);
    return tensor;
}

void belay_copy_slices(const struct belay_copy *copy, const struct belay_slice *dst,
                       const struct belay_slice *src, uint32_t rank)
{
    struct core *core = core_enter(&copy->call);
    if (rank < 1 || rank > MAX_RANK)
        core_fault(core, "is given slices of %u dimensions, but takes 1 to %d", rank, MAX_RANK);
    if (!src->blocks || src->blocks != dst->blocks)
        core_fault(core,
                   "has a burstLen of %u in its source and %u in its destination; they must "
                   "be equal, and above 0",
                   src->blocks, dst->blocks);
    uint64_t length = (uint64_t)src->blocks * UB_BLOCK * 8 / copy->src.bits;
    struct side from = measure(core, src, rank, length), to = measure(core, dst, rank, length);
    if (from.pieces != to.pieces)
        core_fault(core, "has %llu pieces in its source, but %llu in its destination",
                   (unsigned long long)from.pieces, (unsigned long long)to.pieces);
    for (uint64_t i = 0; i < from.pieces; i++)
        belay_copy_blocks(&(struct belay_copy){copy->call, piece_of(copy->dst, &to, i),
                                               piece_of(copy->src, &from, i), 1, src->blocks, 0,
                                               0});
}
