/* Sorting and merging records, and TopK. NaN comes first, and of equal scores the earlier. */
#include <math.h>
#include <string.h>

#include "ascendc/vector/rows.h"
#include "tensor/order.h"

enum {
    GROUP = 32, /* records in one repeat */
    RECORD = 8,
    LISTS = 4,
    MAX_LIST = 4095,
    MAX_TOP_K_ROW = 4096,
};

/* Zero repeats are legal, and give no records. */
static uint64_t record_count(struct core *core, const struct belay_vector *vector)
{
    if (vector->lanes.repeats < 0 || vector->lanes.repeats > UINT8_MAX)
        core_fault(core, "is given %d repeats of 32 records, but takes 0 to 255",
                   vector->lanes.repeats);
    return (uint64_t)vector->lanes.repeats * GROUP;
}

static char *records_of(struct core *core, const struct belay_operand *tensor, uint64_t first,
                        uint64_t count, enum belay_access access)
{
    return local_bytes(core, tensor, first * RECORD, count * RECORD, BELAY_UNIT_V, access);
}

void belay_sort(const struct belay_vector *vector)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    uint64_t count = record_count(core, vector);
    if (!count)
        return;
    size_t size = vector->a.bits / 8;
    struct ranked *order = rows_scratch(core, 2 * count, sizeof *order);
    order_list(order, (struct numbers){row_from(core, &vector->a, count, 0), ACL_FLOAT,
                                       (int64_t)count, true});
    order_sort(order, order + count, (int64_t)count);

    const char *scores = row_bytes(core, &vector->a, 0, count, BELAY_READ);
    const uint32_t *indices = row_bytes(core, &vector->b, 0, count, BELAY_READ);
    uint64_t *records = rows_scratch(core, count, RECORD);
    for (uint64_t i = 0; i < count; i++) {
        size_t from = (size_t)order[i].position;
        records[i] = load_bits(scores + from * size, size) | (uint64_t)indices[from] << 32;
    }
    local_check_start(core, &vector->dst, "destination", UB_BLOCK);
    memcpy(records_of(core, &vector->dst, 0, count, BELAY_WRITE), records, count * RECORD);
}

void belay_split_records(const struct belay_vector *vector)
{
    struct core *core = rows_enter(&vector->call);
    if (!core)
        return;
    uint64_t count = record_count(core, vector);
    if (!count)
        return;
    size_t size = vector->dst.bits / 8;
    local_check_start(core, &vector->a, "source", UB_BLOCK);
    const char *records =
        memcpy(rows_scratch(core, count, RECORD),
               records_of(core, &vector->a, 0, count, BELAY_READ), count * RECORD);
    char *scores = row_bytes(core, &vector->dst, 0, count, BELAY_WRITE);
    uint32_t *indices = row_bytes(core, &vector->b, 0, count, BELAY_WRITE);
    for (uint64_t i = 0; i < count; i++) {
        memcpy(scores + i * size, records + i * RECORD, size);
        memcpy(&indices[i], records + i * RECORD + sizeof *indices, sizeof *indices);
    }
}

/* Returns the number of records in one repeat. */
static uint64_t check_merge(struct core *core, const struct belay_merge *merge)
{
    if (merge->valid != 3 && merge->valid != 7 && merge->valid != 15)
        core_fault(core, "has a validBit of %u, but it is 3, 7 or 15, for two, three or four lists",
                   merge->valid);
    uint64_t total = 0;
    bool are_equal = merge->valid == 15;
    for (unsigned i = 0; merge->valid >> i; i++) {
        if (merge->lengths[i] > MAX_LIST)
            core_fault(core, "is given a list of %u records, but the most is %d", merge->lengths[i],
                       MAX_LIST);
        if (merge->lengths[i])
            local_check_start(core, &merge->lists[i], "list", RECORD);
        total += merge->lengths[i];
        are_equal &= merge->lengths[i] == merge->lengths[0];
    }
    if (merge->repeats > 1 && (!are_equal || merge->stops_early))
        core_fault(core, "repeats, which needs four lists of one length, and no suspension");
    local_check_start(core, &merge->dst, "destination", UB_BLOCK);
    return total;
}

struct cursor {
    const char *next, *end;
    float score; /* of `next` */
};

/* Returns false if the list has run out. */
static bool look_ahead(struct cursor *list, enum belay_type type)
{
    if (list->next == list->end)
        return false;
    list->score = real_from_bits(dtype_of(type), load_bits(list->next, sizeof(float)));
    return true;
}

static struct cursor *best_of(struct cursor lists[LISTS])
{
    struct cursor *best = NULL;
    for (struct cursor *list = lists; list < lists + LISTS; list++)
        if (list->next != list->end &&
            (!best || (!isnan(best->score) && !(list->score <= best->score))))
            best = list;
    return best;
}

/* `first` counts records in every operand. `merged` has room for all of them. */
static void merge_once(struct core *core, const struct belay_merge *merge, uint64_t first,
                       char *merged)
{
    struct cursor lists[LISTS] = {0}, *best;
    uint16_t *taken = memset(core->registers.merged, 0, sizeof core->registers.merged);
    bool has_all = true;
    for (unsigned i = 0; merge->valid >> i; i++) {
        if (merge->lengths[i]) {
            lists[i].next =
                records_of(core, &merge->lists[i], first, merge->lengths[i], BELAY_READ);
            lists[i].end = lists[i].next + (size_t)merge->lengths[i] * RECORD;
        }
        has_all &= look_ahead(&lists[i], merge->dst.type);
    }
    size_t count = 0;
    for (; (has_all || !merge->stops_early) && (best = best_of(lists)); count++) {
        memcpy(merged + count * RECORD, best->next, RECORD);
        best->next += RECORD;
        taken[best - lists]++;
        has_all &= look_ahead(best, merge->dst.type);
    }
    char *out = records_of(core, &merge->dst, first, count, BELAY_WRITE);
    for (unsigned i = 0; i < LISTS; i++)
        if (taken[i] && out < lists[i].next &&
            lists[i].next - (size_t)taken[i] * RECORD < out + count * RECORD)
            core_mistake(core, "has a destination that overlaps list %u", i + 1);
    memcpy(out, merged, count * RECORD);
}

void belay_merge_lists(const struct belay_call *call, const struct belay_merge *merge)
{
    struct core *core = core_enter(call);
    if (is_cube_core(core))
        return;
    if (merge->repeats <= 0)
        return;
    uint64_t total = check_merge(core, merge);
    char *merged = rows_scratch(core, total, RECORD);
    for (int32_t repeat = 0; repeat < (total ? merge->repeats : 1); repeat++)
        merge_once(core, merge, (uint64_t)repeat * total, merged);
}

uint16_t belay_merged_count(const struct belay_call *call, unsigned list)
{
    return core_enter(call)->registers.merged[list % LISTS];
}

void belay_top_k(const struct belay_call *call, const struct belay_ranking *top)
{
    struct core *core = rows_enter(call);
    if (!core)
        return;
    uint64_t rows = rows_in(core, &top->shape), pitch = top->shape.pitch, k = (uint64_t)top->k;
    if (pitch % GROUP || pitch > (top->is_small ? GROUP : MAX_TOP_K_ROW))
        core_fault(core, "has an inner of %u, but that is a multiple of 32, and at most %d",
                   top->shape.pitch, top->is_small ? GROUP : MAX_TOP_K_ROW);
    if (top->k < 1 || k > top->shape.columns)
        core_fault(core, "is asked for the best %d of %u elements", top->k, top->shape.columns);
    uint64_t value_pitch = top->is_small ? k : align_up(k, per_block(&top->values));
    uint64_t index_pitch = top->is_small ? k : align_up(k, per_block(&top->indices));
    float *row = row_create(core, pitch), *keys = row_create(core, pitch);
    float *values = row_create(core, k);
    int32_t *indices = rows_scratch(core, k, sizeof *indices);
    void *room = rows_scratch(core, order_room((int64_t)pitch, top->k), 1);
    for (uint64_t r = 0; r < rows; r++) {
        row_load(core, &top->src, r * pitch, pitch, row);
        const int32_t *given = top->src_indices.bits
                                   ? row_bytes(core, &top->src_indices,
                                               top->is_small ? r * pitch : 0, pitch, BELAY_READ)
                                   : NULL;
        bool is_finished = top->finished.bits && row_get(core, &top->finished, r) != 0;
        for (uint64_t i = 0; i < pitch; i++) /* negated, so that NaN stays first */
            keys[i] = top->is_largest ? row[i] : -row[i];
        const struct ranked *best =
            order_first((struct numbers){keys, ACL_FLOAT, (int64_t)pitch, true}, top->k, room);
        for (uint64_t i = 0; i < k; i++) {
            int64_t at = best[i].position;
            values[i] = row[at];
            indices[i] = is_finished ? (int32_t)top->shape.columns
                         : given     ? given[at]
                                     : (int32_t)at;
        }
        store_floats(top->values.type,
                     row_bytes(core, &top->values, r * value_pitch, k, BELAY_WRITE), values, k);
        memcpy(row_bytes(core, &top->indices, r * index_pitch, k, BELAY_WRITE), indices,
               k * sizeof *indices);
    }
}
