#include "nn/sweep.h"

#include <string.h>

#include "nn/elements.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

enum {
    /* A smaller output may still be in the last cache when the next operator wants it. */
    MIN_OUTPUT_SIZE = 8 << 20,
    /* So few elements that arithmetic on one step overlaps the fetching of later ones. */
    STEP = 128,         /* or half as many, where they are wide */
    FETCH_AHEAD = 1024, /* bytes */
};

struct array {
    char *start; /* NULL for an input that repeats one value */
    aclDataType dtype;
    size_t size; /* of an element */
};

struct sweep_pass {
    const struct sweep *sweep;
    struct array out, in[SWEEP_INPUTS];
    int inputs;
    int64_t count, step;
    bool in_place; /* the output's lines are in the cache already */
};

static void store_around_caches(char *to, const char *from, size_t size)
{
#ifdef __x86_64__
    if (!((uintptr_t)to % sizeof(__m128i)) && !(size % CACHE_LINE)) {
        for (size_t at = 0; at < size; at += CACHE_LINE) {
#pragma GCC unroll 4
            for (size_t part = 0; part < CACHE_LINE / sizeof(__m128i); part++)
                _mm_stream_si128((__m128i *)(to + at) + part,
                                 _mm_loadu_si128((const __m128i_u *)(from + at) + part));
        }
        return;
    }
#endif
    memcpy(to, from, size);
}

/* Such stores are not ordered by the locks and atomics that announce them. */
static void finish_stores(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}

static const void *fetch(const struct array *array, int64_t first, int64_t count, aclDataType as,
                         void *buffer)
{
    if (!array->start)
        return buffer;
    const char *values = array->start + first * array->size;
    for (size_t at = 0; at < count * array->size; at += CACHE_LINE)
        __builtin_prefetch(values + at + FETCH_AHEAD);
    if (array->dtype == as)
        return values;
    convert(buffer, as, values, array->dtype, count);
    return buffer;
}

static void take_steps(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const struct sweep_pass *pass = context;
    const struct sweep *sweep = pass->sweep;
    _Alignas(CACHE_LINE) union number inputs[SWEEP_INPUTS][STEP], results[STEP], converted[STEP];
    for (int i = 0; i < pass->inputs; i++) {
        if (!pass->in[i].start)
            elements_load(sweep->in[i], 0, STEP, sweep->working, inputs[i]);
    }
    for (int64_t first = begin * pass->step; first < end * pass->step; first += pass->step) {
        const int64_t count = min64(pass->step, pass->count - first);
        const void *x = fetch(&pass->in[0], first, count, sweep->working, inputs[0]);
        const void *y =
            sweep->in[1] ? fetch(&pass->in[1], first, count, sweep->working, inputs[1]) : x;
        char *out = pass->out.start + first * pass->out.size;
        void *last = pass->in_place ? out : (void *)converted;
        if (sweep->kernel && sweep->working == pass->out.dtype) {
            sweep->kernel(last, x, y, sweep->constants, count);
        } else if (sweep->kernel) {
            sweep->kernel(results, x, y, sweep->constants, count);
            convert(last, pass->out.dtype, results, sweep->working, count);
        } else {
            last = (void *)x;
        }
        if (last != out)
            store_around_caches(out, last, count * pass->out.size);
    }
    finish_stores();
}

static bool find_array(const struct view *view, struct array *array)
{
    *array = (struct array){elements_in_place(view, 0, view_count(view), view->dtype, NULL),
                            view->dtype, dtype_size(view->dtype)};
    return array->start || (view->rank == 1 && view->strides[0] == 0);
}

bool sweep_run(struct job *job, const struct sweep *sweep)
{
    struct sweep_pass pass = {
        .sweep = sweep, .inputs = sweep->in[1] ? 2 : 1, .count = view_count(sweep->out)};
    if (pass.count * dtype_size(sweep->out->dtype) < MIN_OUTPUT_SIZE ||
        !find_array(sweep->out, &pass.out))
        return false;
    for (int i = 0; i < pass.inputs; i++) {
        if (!find_array(sweep->in[i], &pass.in[i]))
            return false;
        pass.in_place |= pass.in[i].start == pass.out.start;
    }
    pass.step = pass.out.size > 2 ? STEP / 2 : STEP;
    job_spread(job, divide_up(pass.count, pass.step), pass.step, 0, take_steps, &pass);
    return true;
}
