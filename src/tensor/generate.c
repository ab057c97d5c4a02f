#include "tensor/generate.h"

#include "tensor/elements.h"

struct generation {
    struct view out;
    int64_t count;
    aclDataType as;
    generator *make;
    const void *context;
};

static void generate_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct generation *g = context;
    for (int64_t first = begin * GENERATE_BLOCK; first < end * GENERATE_BLOCK;
         first += GENERATE_BLOCK) {
        const int64_t count = min64(GENERATE_BLOCK, g->count - first);
        void *values = elements_in_place(&g->out, first, count, g->as, scratch);
        g->make(g->context, first, count, values);
        elements_write(&g->out, first, count, g->as, values);
    }
}

void generate(struct job *job, const struct view *out, aclDataType as, generator *make,
              const void *context)
{
    const struct generation g = {view_compact(*out), view_count(out), as, make, context};
    job_spread(job, divide_up(g.count, GENERATE_BLOCK), 2 * GENERATE_BLOCK,
               GENERATE_BLOCK * dtype_size(as), generate_blocks, &g);
}
