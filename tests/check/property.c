/*
 * Random programs, made correct by adding a wait wherever two accesses conflict. Each must be
 * clean. Then each wait is removed in turn, and the checker must agree with a brute-force ordering
 * about whether that leaves a race.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check/scenario.h"

enum {
    BATCHES = 4,
    PROGRAMS_PER_BATCH = 2500,
    STREAM_POOL = 40, /* more than one node of a vector clock holds */
    MAX_STREAMS = 4,
    MAX_STEPS = 48,
    DEVICE_BYTES = 60,
    PINNED_BLOCKS = 2, /* each counts as one more byte, so that a set of bytes fits in a word */
    HOST = -1,
};

enum action {
    FILL,
    COPY,
    COPY_ROWS,
    UPLOAD,
    DOWNLOAD,
    BLOCKING_WRITE,
    BLOCKING_READ,
    HOST_STORE,
    HOST_LOAD,
    SIGNAL,
    WAIT,
};

enum means {
    EVENT,
    LATCH,
    NOTIFY,
    VALUE,
    /* For the host to wait: */
    EVENT_SYNCHRONIZE,
    EVENT_QUERY,
    STREAM_SYNCHRONIZE,
};

struct step {
    enum action action;
    int actor;
    unsigned to, from, width, rows, pitch, pinned;
    uint64_t reads, writes;
    enum means means;
    int signal; /* of a wait: the step that it waits for */
};

struct program {
    aclrtStream streams[MAX_STREAMS];
    int count;
    struct step steps[MAX_STEPS];
};

static struct {
    aclrtStream streams[STREAM_POOL];
    aclrtEvent events[MAX_STEPS], latches[MAX_STEPS];
    aclrtNotify notifies[MAX_STEPS];
    char *device, *pinned[PINNED_BLOCKS], *words;
    uint64_t round;
    bool has_watchpoints;
} world;

static unsigned short random_state[3];

static unsigned below(unsigned limit)
{
    return (unsigned)nrand48(random_state) % limit;
}

/* The ordering, by brute force: for each step, the set of steps before it. */

static void find_predecessors(const struct program *program, int omitted, uint64_t *before)
{
    for (int i = 0; i < program->count; i++) {
        const struct step *step = &program->steps[i];
        before[i] = 0;
        for (int j = 0; j < i; j++) {
            int actor = program->steps[j].actor;
            bool awaited = step->action == WAIT && i != omitted && step->signal == j;
            if (actor == HOST || actor == step->actor || awaited)
                before[i] |= before[j] | UINT64_C(1) << j;
        }
    }
}

static int find_rival(const struct program *program, int index, const uint64_t *before)
{
    const struct step *step = &program->steps[index];
    for (int j = index - 1; j >= 0; j--) {
        const struct step *other = &program->steps[j];
        if (!(before[index] >> j & 1) &&
            (step->writes & (other->reads | other->writes)) | (step->reads & other->writes))
            return j;
    }
    return -1;
}

static bool has_race(const struct program *program, int omitted)
{
    uint64_t before[MAX_STEPS];
    find_predecessors(program, omitted, before);
    for (int i = 0; i < program->count; i++)
        if (find_rival(program, i, before) >= 0)
            return true;
    return false;
}

/* Generating. */

static uint64_t bytes_at(const struct step *step, unsigned offset)
{
    uint64_t bytes = 0;
    for (unsigned row = 0; row < step->rows; row++)
        bytes |= ((UINT64_C(1) << step->width) - 1) << (offset + row * step->pitch);
    return bytes;
}

static struct step random_access(unsigned stream_count)
{
    static const enum action actions[] = {FILL,      FILL,       COPY,           COPY,
                                          COPY_ROWS, COPY_ROWS,  UPLOAD,         DOWNLOAD,
                                          HOST_LOAD, HOST_STORE, BLOCKING_WRITE, BLOCKING_READ};
    struct step step = {.action = actions[below(sizeof(actions) / sizeof(actions[0]))]};
    /* These copies share their page, so only a watchpoint sees the host's own accesses. */
    if (step.action >= HOST_STORE && !world.has_watchpoints)
        step.action = step.action == HOST_STORE ? BLOCKING_WRITE : BLOCKING_READ;
    step.actor = step.action >= BLOCKING_WRITE ? HOST : (int)below(stream_count);
    step.rows = step.action == COPY_ROWS ? 2 + below(3) : 1;
    step.width = 1 + below(step.action == COPY_ROWS ? 4 : 20);
    step.pitch = step.width + below(5);
    unsigned extent = (step.rows - 1) * step.pitch + step.width;
    step.pinned = below(PINNED_BLOCKS);
    do {
        step.to = below(DEVICE_BYTES - extent + 1);
        step.from = below(DEVICE_BYTES - extent + 1);
    } while (step.to < step.from + extent && step.from < step.to + extent);

    uint64_t to = bytes_at(&step, step.to), from = bytes_at(&step, step.from);
    uint64_t pinned = UINT64_C(1) << (DEVICE_BYTES + step.pinned);
    const uint64_t effects[][2] = {
        [FILL] = {0, to},
        [COPY] = {from, to},
        [COPY_ROWS] = {from, to},
        [UPLOAD] = {pinned, to},
        [DOWNLOAD] = {from, pinned},
        [BLOCKING_WRITE] = {0, to},
        [BLOCKING_READ] = {from, 0},
        [HOST_STORE] = {0, pinned},
        [HOST_LOAD] = {pinned, 0},
    };
    step.reads = effects[step.action][0];
    step.writes = effects[step.action][1];
    return step;
}

static void add_wait(struct program *program, int from, int to)
{
    enum means means = to == HOST ? EVENT_SYNCHRONIZE + below(3) : below(EVENT_SYNCHRONIZE);
    int signal = program->count;
    program->steps[program->count++] = (struct step){SIGNAL, from, .means = means};
    program->steps[program->count++] = (struct step){WAIT, to, .means = means, .signal = signal};
}

static void generate(struct program *program)
{
    unsigned stream_count = 2 + below(MAX_STREAMS - 1);
    for (unsigned i = 0, at = below(STREAM_POOL); i < stream_count; i++, at += 1 + below(9))
        program->streams[i] = world.streams[at % STREAM_POOL];

    program->count = 0;
    for (unsigned left = 3 + below(8); left && program->count + 4 * MAX_STREAMS < MAX_STEPS;
         left--) {
        /* A wait that nothing called for, whose removal is often harmless. */
        unsigned idle = below(stream_count);
        if (below(10) == 0)
            add_wait(program, (int)idle, (int)((idle + 1) % stream_count));

        struct step access = random_access(stream_count);
        for (int detours = 0;;) {
            uint64_t before[MAX_STEPS];
            program->steps[program->count++] = access;
            find_predecessors(program, -1, before);
            int rival = find_rival(program, program->count - 1, before);
            if (rival < 0)
                break;
            program->count--;
            int from = program->steps[rival].actor, through = (int)below(stream_count + 1) - 1;
            if (detours++ < 2 && below(3) == 0 && through != from && through != access.actor) {
                add_wait(program, from, through);
                if (through == HOST)
                    continue;
                from = through;
            }
            add_wait(program, from, access.actor);
        }
    }
}

/* Running. */

static void run_signal(enum means means, int index, aclrtStream stream)
{
    if (means == LATCH)
        assert_ok(aclrtRecordEvent(world.latches[index], stream));
    else if (means == NOTIFY)
        assert_ok(aclrtRecordNotify(world.notifies[index], stream));
    else if (means == VALUE)
        assert_ok(aclrtValueWrite(world.words + 8 * index, world.round, 0, stream));
    else if (means != STREAM_SYNCHRONIZE)
        assert_ok(aclrtRecordEvent(world.events[index], stream));
}

static void run_wait(const struct program *program, const struct step *step, aclrtStream stream)
{
    int index = step->signal;
    aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
    switch (step->means) {
    case EVENT: assert_ok(aclrtStreamWaitEvent(stream, world.events[index])); break;
    case LATCH: assert_ok(aclrtStreamWaitEvent(stream, world.latches[index])); break;
    case NOTIFY: assert_ok(aclrtWaitAndResetNotify(world.notifies[index], stream, 0)); break;
    case VALUE:
        assert_ok(aclrtValueWait(world.words + 8 * index, world.round, ACL_STREAM_WAIT_VALUE_GEQ,
                                 stream));
        break;
    case EVENT_SYNCHRONIZE: assert_ok(aclrtSynchronizeEvent(world.events[index])); break;
    case EVENT_QUERY:
        while (status != ACL_EVENT_RECORDED_STATUS_COMPLETE)
            assert_ok(aclrtQueryEventStatus(world.events[index], &status));
        break;
    case STREAM_SYNCHRONIZE: finish(program->streams[program->steps[index].actor]); break;
    }
}

static void run_step(const struct program *program, int index)
{
    const struct step *step = &program->steps[index];
    aclrtStream stream = step->actor == HOST ? NULL : program->streams[step->actor];
    char *to = world.device + step->to, *from = world.device + step->from;
    volatile char *pinned = world.pinned[step->pinned];
    switch (step->action) {
    case FILL: fill(to, step->width, stream); break;
    case COPY: copy(to, from, step->width, stream); break;
    case COPY_ROWS:
        assert_ok(aclrtMemcpy2dAsync(to, step->pitch, from, step->pitch, step->width, step->rows,
                                     ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
        break;
    case UPLOAD: copy(to, (char *)pinned, step->width, stream); break;
    case DOWNLOAD: copy((char *)pinned, from, step->width, stream); break;
    case BLOCKING_WRITE: assert_ok(aclrtMemset(to, step->width, 0, step->width)); break;
    case BLOCKING_READ: fetch(from, step->width); break;
    case HOST_STORE: *pinned = 1; break;
    case HOST_LOAD: (void)*pinned; break;
    case SIGNAL: run_signal(step->means, index, stream); break;
    case WAIT: run_wait(program, step, stream); break;
    }
}

static void run_program(const struct program *program, int omitted)
{
    world.round++;
    for (int i = 0; i < program->count; i++)
        if (i != omitted)
            run_step(program, i);

    for (int i = 0; i < program->count; i++)
        if (program->steps[i].actor != HOST)
            finish(program->streams[program->steps[i].actor]);
    for (int i = 0; i < program->count; i++) {
        const struct step *step = &program->steps[i];
        if (step->action == SIGNAL && step->means == NOTIFY)
            assert_ok(aclrtNotifyBatchReset(&world.notifies[i], 1));
        if (step->action == SIGNAL && step->means == LATCH) {
            assert_ok(aclrtResetEvent(world.latches[i], program->streams[0]));
            finish(program->streams[0]);
        }
    }
}

/* Findings with the same stacks are folded, so each run goes down a path of its own. */
__attribute__((noinline)) static void run_by_path(uint64_t path, const struct program *program,
                                                  int omitted)
{
    static volatile int turn;
#define TURN(n)                                                                                    \
    case n:                                                                                        \
        run_by_path(path / 8, program, omitted);                                                   \
        turn = n;                                                                                  \
        break;
    switch (path ? path % 8 : 8) {
        TURN(0)
        TURN(1)
        TURN(2) TURN(3) TURN(4) TURN(5) TURN(6) TURN(7) default : run_program(program, omitted);
    }
    (void)turn;
}

static bool checker_finds_race(const struct program *program, int omitted)
{
    static uint64_t path;
    static off_t reported;
    run_by_path(path, program, omitted);
    struct stat status;
    assert_int_equal(stat("errors", &status), 0);
    bool found = status.st_size > reported;
    reported = status.st_size;
    path += found;
    return found;
}

static void make_world(void)
{
    world.has_watchpoints = has_watchpoints();
    open_device();
    for (int i = 0; i < STREAM_POOL; i++)
        world.streams[i] = new_stream();
    for (int i = 0; i < MAX_STEPS; i++) {
        world.events[i] = new_event();
        world.latches[i] = new_latch();
        assert_ok(aclrtCreateNotify(&world.notifies[i], ACL_NOTIFY_DEFAULT));
    }
    world.device = new_device_block(DEVICE_BYTES);
    world.words = new_device_block(8 * MAX_STEPS);
    for (int i = 0; i < PINNED_BLOCKS; i++)
        world.pinned[i] = new_pinned_block(32);
}

struct batch {
    unsigned short seed;
    const char *schedule;
};

static void run_batch(const void *argument)
{
    const struct batch *batch = argument;
    int programs = is_sanitized() ? PROGRAMS_PER_BATCH / 25 : PROGRAMS_PER_BATCH;
    random_state[0] = batch->seed;
    setenv("BELAY_CHECK", "1", 1);
    setenv("BELAY_FINDINGS", "errors", 1);
    setenv("BELAY_SCHEDULE", batch->schedule, 1);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    make_world();

    int races = 0, harmless = 0;
    for (int number = 0; number < programs; number++) {
        struct program program;
        generate(&program);
        for (int omitted = -1; omitted < program.count; omitted++) {
            if (omitted >= 0 && program.steps[omitted].action != WAIT)
                continue;
            bool is_racy = has_race(&program, omitted);
            if ((omitted < 0 && is_racy) || checker_finds_race(&program, omitted) != is_racy) {
                dprintf(STDOUT_FILENO, "program %d without step %d: %s\n", number, omitted,
                        is_racy ? "a race was missed" : "a false alarm");
                abort();
            }
            races += is_racy;
            harmless += !is_racy && omitted >= 0;
        }
    }
    dprintf(STDOUT_FILENO, "%d programs: %d removals raced, %d did not\n", programs, races,
            harmless);
    if (races <= programs || harmless == 0)
        abort();
    _exit(0);
}

static const struct batch batches[BATCHES] = {
    {1, "eager"}, {2, "eager"}, {3, "lazy"}, {4, "random:4"}};

TEST_ROWS(the_checker_agrees_with_a_brute_force_ordering, batches)
{
    struct outcome outcome = run_in_child(run_batch, row);
    fputs(outcome.output, stdout);
    assert_int_equal(outcome.status, STATUS_ERRORS);
}
