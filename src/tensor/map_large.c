#include "tensor/map_large.h"

#include <string.h>

#include "base/simd.h"
#include "tensor/elements.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum {
    /* With fewer bytes of operands, the output may be in the last cache when it is next wanted. */
    MIN_SIZE = 16 << 20,
    MIN_RUN = 512, /* elements */
    /* So few bytes of the widest type that arithmetic on a step overlaps the fetching of others. */
    STEP_SIZE = 512,
    MIN_STEP = CACHE_LINE, /* elements, so that every step writes whole lines */
    BUFFER_SIZE = MIN_STEP * sizeof(union number),
};

_Static_assert(STEP_SIZE <= BUFFER_SIZE, "a step must fit in a buffer");

struct array {
    const struct view *view;
    size_t size;         /* of an element */
    bool repeats;        /* it is an input of one value */
    bool converts;       /* between its type and the working one */
    converter *directly; /* how, if in one leg */
};

struct large_map_pass {
    const struct large_map *large;
    struct array out, in[LARGE_MAP_INPUTS];
    int inputs;
    bool needs_steps;
    int64_t count, step;
};

struct buffers {
    _Alignas(CACHE_LINE) char in[LARGE_MAP_INPUTS][BUFFER_SIZE];
    char results[BUFFER_SIZE], converted[BUFFER_SIZE];
};

#ifdef __x86_64__

#define DEFINE_STREAM(target, name, vector, load, store)                                           \
    target static void name(char *to, const char *from, size_t size)                               \
    {                                                                                              \
        for (size_t at = 0; at < size; at += CACHE_LINE) {                                         \
            _Pragma("GCC unroll 4") for (size_t part = 0; part < CACHE_LINE / sizeof(vector);      \
                                         part++)                                                   \
                store((vector *)(to + at) + part, load((const vector##_u *)(from + at) + part));   \
        }                                                                                          \
    }

DEFINE_STREAM(, stream_narrow, __m128i, _mm_loadu_si128, _mm_stream_si128)
DEFINE_STREAM(SIMD_WIDE, stream_wide, __m256i, _mm256_loadu_si256, _mm256_stream_si256)

#endif

/* Copies bytes; around the caches, if they are whole lines. */
static void store(void *to, const void *from, size_t size)
{
#ifdef __x86_64__
    if (!(((uintptr_t)to | size) % CACHE_LINE)) {
        (simd_wide ? stream_wide : stream_narrow)(to, from, size);
        return;
    }
#endif
    memcpy(to, from, size);
}

/* The locks and atomics that announce the results do not order such stores. */
static void finish_stores(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}

static inline const void *fetch(const struct array *array, const char *values, int64_t count,
                                aclDataType as, void *buffer)
{
    if (array->repeats)
        return buffer;
    fetch_ahead(values, count * array->size);
    if (!array->converts)
        return values;
    if (array->directly)
        array->directly(buffer, values, count);
    else
        convert(buffer, as, values, array->view->dtype, count);
    return buffer;
}

/* The output's lines are then in the cache already. */
static bool is_in_place(const char *out, char *const *in)
{
    return in[0] == out || in[1] == out;
}

/* In elements. */
static int64_t before_a_line(const struct array *array, const char *start)
{
    return (int64_t)(-(uintptr_t)start % CACHE_LINE / array->size);
}

static void take_run_at_once(const struct large_map_pass *pass, char *out, char *const *in,
                             int64_t length)
{
    const struct large_map *large = pass->large;
    const char *x = in[0], *y = in[pass->inputs - 1];
    const int64_t head = min64(before_a_line(&pass->out, out), length),
                  skip = head * (int64_t)pass->out.size;
    large->kernel(out, x, y, large->constants, head, false);
    large->kernel(out + skip, x + skip, y + skip, large->constants, length - head,
                  !is_in_place(out, in));
}

static void take_run_in_steps(const struct large_map_pass *pass, char *out, char *const *in,
                              int64_t length, struct buffers *buffers)
{
    const struct large_map *large = pass->large;
    const bool in_place = is_in_place(out, in);
    const int64_t head = before_a_line(&pass->out, out);
    for (int64_t at = 0, count; at < length; at += count) {
        count = min64(!at && head ? head : pass->step, length - at);
        const void *x = fetch(&pass->in[0], in[0] + at * pass->in[0].size, count, large->working,
                              buffers->in[0]);
        const void *y = pass->inputs == 1 ? x
                                          : fetch(&pass->in[1], in[1] + at * pass->in[1].size,
                                                  count, large->working, buffers->in[1]);
        char *to = out + at * pass->out.size;
        void *last = in_place ? to : buffers->converted;
        if (!large->kernel) {
            last = (void *)x;
        } else if (!pass->out.converts) {
            large->kernel(last, x, y, large->constants, count, false);
        } else {
            large->kernel(buffers->results, x, y, large->constants, count, false);
            if (pass->out.directly)
                pass->out.directly(last, buffers->results, count);
            else
                convert(last, large->out->dtype, buffers->results, large->working, count);
        }
        if (last != to)
            store(to, last, count * pass->out.size);
    }
}

/* The address of an element. It shortens `length` to the elements that follow it in memory. */
static char *find_run(const struct array *array, int64_t first, int64_t *length)
{
    struct cursor run;
    cursor_start(&run, array->view, first, *length);
    cursor_next(&run);
    *length = run.length;
    return array->view->base + run.offset * (int64_t)array->size;
}

static void take_steps(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const struct large_map_pass *pass = context;
    struct buffers *buffers = scratch;
    for (int i = 0; i < pass->inputs; i++) {
        if (pass->in[i].repeats)
            elements_load(pass->in[i].view, 0, pass->step, pass->large->working, buffers->in[i]);
    }
    const int64_t last = min64(end * pass->step, pass->count);
    for (int64_t first = begin * pass->step, length; (length = last - first); first += length) {
        char *out = find_run(&pass->out, first, &length), *in[LARGE_MAP_INPUTS] = {0};
        for (int i = 0; i < pass->inputs; i++)
            in[i] = find_run(&pass->in[i], first, &length);
        if (pass->needs_steps)
            take_run_in_steps(pass, out, in, length, buffers);
        else
            take_run_at_once(pass, out, in, length);
    }
    finish_stores();
}

static bool find_array(const struct view *view, aclDataType to, aclDataType from,
                       struct array *array)
{
    const bool repeats = view->rank == 1 && view->strides[0] == 0;
    *array = (struct array){view, repeats ? 0 : dtype_size(view->dtype), repeats, to != from,
                            convert_directly(to, from)};
    return repeats || elements_in_place(view, 0, MIN_RUN, view->dtype, NULL);
}

bool map_large(struct job *job, const struct large_map *large)
{
    struct large_map_pass pass = {
        .large = large, .inputs = large->in[1] ? 2 : 1, .count = view_count(large->out)};
    if (pass.count < MIN_SIZE / (1 + LARGE_MAP_INPUTS) / (int64_t)sizeof(union number) ||
        !find_array(large->out, large->out->dtype, large->working, &pass.out))
        return false;
    pass.needs_steps = !large->kernel_is_wide || pass.out.converts;
    size_t widest = MAX(dtype_size(large->working), pass.out.size), widest_input = pass.out.size;
    for (int i = 0; i < pass.inputs; i++) {
        if (!find_array(large->in[i], large->working, large->in[i]->dtype, &pass.in[i]))
            return false;
        pass.needs_steps |= pass.in[i].repeats || pass.in[i].converts;
        widest_input = MAX(widest_input, pass.in[i].size);
    }
    if (pass.count < MIN_SIZE / (int64_t)(pass.out.size + widest_input))
        return false;
    pass.step = max64(MIN_STEP, STEP_SIZE / (int64_t)MAX(widest, widest_input));
    job_spread(job, divide_up(pass.count, pass.step), pass.step, sizeof(struct buffers), take_steps,
               &pass);
    return true;
}
