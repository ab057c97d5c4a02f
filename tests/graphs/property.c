/*
 * Random programs over several streams give the same bytes run directly, captured and replayed, and
 * in a sequential reference. A program orders two steps with an event only where they conflict, or
 * by chance, so its streams really do run side by side; and the checker must find no race in it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "graphs/fixture.h"

enum {
    STREAMS = 5,
    BUFFERS = 8,
    WORDS = 16, /* in a buffer */
    BYTES = WORDS * sizeof(uint32_t),
    MOST_STEPS = 80,
    RUNS = 3,
    PROGRAMS = 40, /* for each row */
};

enum action {
    COPY,
    SUM,
    FILL,
    STORE,
    SCALE,
    ACTIONS,
    FOLLOW = ACTIONS, /* `stream` waits for what stream `from` holds so far */
};

struct step {
    enum action action;
    unsigned stream, to, from;
    uint32_t value;
};

struct program {
    struct step steps[MOST_STEPS * (STREAMS + 2) + 2 * STREAMS];
    size_t count;

    /* While it is being made. Steps are named by their index plus one. */
    uint64_t random;
    size_t known[STREAMS][STREAMS]; /* the latest step of each stream that each stream follows */
    size_t reads[BUFFERS][STREAMS], writes[BUFFERS][STREAMS];
};

static uint32_t draw(struct program *program, uint32_t bound)
{
    program->random = program->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(program->random >> 33) % bound;
}

static void append(struct program *program, struct step step)
{
    program->steps[program->count++] = step;
    program->known[step.stream][step.stream] = program->count;
}

static bool has_joined(const struct program *program, unsigned index)
{
    return index == 0 || program->known[index][index];
}

static void add_follow(struct program *program, unsigned waiter, unsigned recorder)
{
    for (unsigned i = 0; i < STREAMS; i++)
        if (program->known[waiter][i] < program->known[recorder][i])
            program->known[waiter][i] = program->known[recorder][i];
    append(program, (struct step){FOLLOW, waiter, .from = recorder});
}

static void add_work(struct program *program)
{
    struct step step = {.action = draw(program, ACTIONS)};
    step.stream = draw(program, STREAMS);
    step.to = draw(program, BUFFERS);
    step.from = (step.to + 1 + draw(program, BUFFERS - 1)) % BUFFERS;
    step.value = draw(program, INT32_MAX) | 1;
    bool reads = step.action == COPY || step.action == SUM;

    unsigned other = draw(program, STREAMS);
    if (!has_joined(program, step.stream) || draw(program, 8) == 0)
        add_follow(program, step.stream, has_joined(program, other) ? other : 0);
    for (unsigned i = 0; i < STREAMS; i++) {
        size_t known = program->known[step.stream][i];
        if (known < program->writes[step.to][i] || known < program->reads[step.to][i] ||
            (reads && known < program->writes[step.from][i]))
            add_follow(program, step.stream, i);
    }
    append(program, step);
    program->writes[step.to][step.stream] = program->count;
    if (reads)
        program->reads[step.from][step.stream] = program->count;
}

static void generate(struct program *program, uint64_t seed)
{
    *program = (struct program){.random = seed};
    for (uint32_t left = 1 + draw(program, MOST_STEPS); left > 0; left--)
        add_work(program);
    /* Each stream is joined back through the origin or through a lower stream. */
    for (unsigned i = STREAMS - 1; i > 0; i--) {
        unsigned lower = draw(program, i);
        if (has_joined(program, i))
            add_follow(program, has_joined(program, lower) ? lower : 0, i);
    }
}

static void interpret(const struct step *step, uint32_t (*buffers)[WORDS])
{
    uint32_t *to = buffers[step->to];
    switch (step->action) {
    case COPY: memcpy(to, buffers[step->from], BYTES); break;
    case FILL: memset(to, (int)(step->value & 0xff), BYTES / 2); break;
    case STORE: memcpy(to + 2, &(uint64_t){step->value}, sizeof(uint64_t)); break;
    case SCALE: to[0] *= step->value; break;
    case SUM:
        for (int i = 0; i < WORDS; i++)
            to[i] += buffers[step->from][i];
        break;
    default: break;
    }
}

static aclrtStream streams[STREAMS];
static aclrtEvent events[2]; /* few, so that they are used again and again */

static aclError submit(const struct step *step, size_t index)
{
    aclrtStream on = streams[step->stream];
    int32_t *to = words + step->to * WORDS, *from = words + step->from * WORDS;
    switch (step->action) {
    case COPY: return aclrtMemcpyAsync(to, BYTES, from, BYTES, ACL_MEMCPY_DEVICE_TO_DEVICE, on);
    case FILL: return aclrtMemsetAsync(to, BYTES, (int32_t)(step->value & 0xff), BYTES / 2, on);
    case STORE: return aclrtValueWrite(to + 2, step->value, 0, on);
    case SCALE: launch_multiply(on, to, step->value); return ACL_SUCCESS;
    case SUM:
        return aclrtReduceAsync(to, from, BYTES, ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM, ACL_INT32, on,
                                NULL);
    default: return aclrtStreamWaitEvent(on, recorded(events[index % 2], streams[step->from]));
    }
}

static void submit_all(const struct program *program)
{
    for (size_t i = 0; i < program->count; i++)
        assert_ok(submit(&program->steps[i], i));
}

static void check_result(const void *expected, const char *how, uint64_t seed)
{
    uint32_t got[BUFFERS][WORDS];
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(aclrtMemcpy(got, sizeof(got), words, sizeof(got), ACL_MEMCPY_DEVICE_TO_HOST));
    if (memcmp(got, expected, sizeof(got)) != 0)
        fail_msg("the program of seed %llu gave other bytes %s", (unsigned long long)seed, how);
}

static void check_program(uint64_t seed)
{
    static struct program program;
    uint32_t initial[BUFFERS][WORDS], expected[BUFFERS][WORDS];
    generate(&program, seed);
    for (int i = 0; i < BUFFERS * WORDS; i++)
        initial[i / WORDS][i % WORDS] = draw(&program, INT32_MAX);
    memcpy(expected, initial, sizeof(initial));
    for (size_t i = 0; i < RUNS * program.count; i++)
        interpret(&program.steps[i % program.count], expected);

    assert_ok(aclrtMemcpy(words, 4096, initial, sizeof(initial), ACL_MEMCPY_HOST_TO_DEVICE));
    for (int run = 0; run < RUNS; run++)
        submit_all(&program);
    check_result(expected, "when run directly", seed);

    assert_ok(aclrtMemcpy(words, 4096, initial, sizeof(initial), ACL_MEMCPY_HOST_TO_DEVICE));
    assert_ok(aclmdlRICaptureBegin(stream, GLOBAL));
    submit_all(&program);
    aclmdlRI model = end_capture(stream);
    check_result(initial, "by being captured", seed);
    for (int run = 0; run < RUNS; run++)
        assert_ok(aclmdlRIExecuteAsync(model, stream));
    check_result(expected, "when replayed", seed);
    assert_ok(aclmdlRIDestroy(model));
}

static const struct {
    const char *schedule, *threads;
    uint64_t first_seed;
    bool is_checked;
} settings[] = {
    {"eager", "1", 1000, false},    {"eager", "4", 2000, false}, {"lazy", "2", 3000, false},
    {"random:7", "2", 4000, false}, {"eager", "2", 5000, true},
};

TEST_ROWS(direct_replayed_and_sequential_runs_agree, settings)
{
    setenv("BELAY_SCHEDULE", row->schedule, 1);
    setenv("BELAY_THREADS", row->threads, 1);
    setenv("BELAY_CHECK", row->is_checked ? "1" : "0", 1);
    setenv("BELAY_REPORT", "findings", 1);
    write_text_file("findings", "");
    set_up(NULL);
    for (int i = 0; i < STREAMS; i++)
        streams[i] = i ? new_stream(0) : stream;
    events[0] = sync_event();
    events[1] = sync_event();
    for (uint64_t i = 0; i < PROGRAMS; i++)
        check_program(row->first_seed + i);
    assert_string_equal(read_text_file("findings"), "");
}
