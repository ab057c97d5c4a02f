#include "check/order/actor.h"

#include <stdlib.h>

#include "check/own_heap.h"
#include "core/graph/model.h"
#include "core/kernel/kernel.h"

enum {
    PHRASE_SIZE = 64
};

struct actor host;
struct list stream_actors = LIST_INIT(stream_actors);

static uint64_t last_order;
static unsigned running_kernels;
static _Thread_local struct last_wait last_wait;

/* A new stream carries on from a dead one's last stamp, so clocks do not grow with time. */
static struct {
    struct stamp *stamps;
    size_t count, capacity;
    uint32_t last_slot;
} vacancies;

struct actor *actor_create(struct stream *stream)
{
    struct actor *actor = own_heap_new(struct actor);
    actor->stamp = vacancies.count ? vacancies.stamps[--vacancies.count]
                                   : (struct stamp){.slot = ++vacancies.last_slot};
    actor->first_time = actor->stamp.time;
    actor->stream = stream;
    list_init(&actor->watches);
    list_init(&actor->watching_link);
    list_init(&actor->gated_link);
    list_append(&stream_actors, &actor->link);
    return actor;
}

void actor_destroy(struct actor *actor)
{
    if (vacancies.count == vacancies.capacity) {
        vacancies.capacity = 2 * vacancies.capacity + 16;
        vacancies.stamps =
            own_heap_resize(vacancies.stamps, vacancies.capacity * sizeof(struct stamp));
    }
    struct stamp last = actor_stamp_of(actor, actor->stream->completed);
    vacancies.stamps[vacancies.count++] = last;
    vector_clock_learn(&host.clock, last);
    vector_clock_release(actor->clock);
    vector_clock_release(actor->snapshot);
    list_remove(&actor->gated_link);
    list_remove(&actor->link);
    free(actor);
}

void actor_release(struct actor *actor, struct vector_clock **clock)
{
    /* The host's clock is handed out unchanged many times, so it keeps its own step. */
    if (actor == &host)
        vector_clock_learn(&host.clock, host.stamp);
    vector_clock_join(clock, actor->clock);
    vector_clock_learn(clock, actor->stamp);
}

static void forget_origin(struct actor *actor)
{
    origin_release(actor->origin);
    actor->origin = NULL;
}

static bool has_heard_of(const struct vector_clock *clock, const struct actor *actor, uint64_t time)
{
    return vector_clock_knows(clock, (struct stamp){time, actor->stamp.slot});
}

/*
 * A step is only ever learnt along with all that came before it. So a clock that has heard from
 * the stream since its last wait covers the stream's own, and replaces it unread. That keeps a
 * chain of waits cheap when every clock in it differs for every stream.
 */
void actor_acquire(struct actor *actor, struct vector_clock *clock)
{
    if (actor != &host && has_heard_of(clock, actor, actor->clock_since)) {
        vector_clock_assign(&actor->clock, clock);
        if (!has_heard_of(clock, actor, actor->snapshot_since))
            vector_clock_join(&actor->clock, actor->snapshot);
    } else {
        vector_clock_join(&actor->clock, clock);
    }
    actor->clock_since = actor->task ? actor->stamp.time + 1 : UINT64_MAX;
    forget_origin(actor);
}

void actor_acquire_all(struct actor *actor)
{
    struct vector_clock *all = NULL;
    actor_release(&host, &all);
    list_for_each (struct actor, other, &stream_actors, link)
        vector_clock_learn(&all, other->stamp);
    actor_acquire(actor, all);
    vector_clock_release(all);
}

/* While this holds, comparing the stream's clock with any newer one of the host's is needless. */
static bool knows_only_the_host(const struct actor *actor)
{
    return actor->clock == actor->snapshot;
}

void actor_synchronize(struct actor *actor, uint64_t count)
{
    if (!knows_only_the_host(actor))
        vector_clock_join(&host.clock, actor->clock);
    vector_clock_learn(&host.clock, actor_stamp_of(actor, count));
    last_wait = (struct last_wait){++last_order, stack_of_call(), stream_label(actor->stream)};
}

void actor_create_task(struct task *task)
{
    struct task_note *note = own_heap_resize(NULL, sizeof(*note));
    *note = (struct task_note){.order = ++last_order, .stack = stack_of_call()};
    actor_release(&host, &note->snapshot);
    task->check_note = note;
}

void actor_copy_task(const struct task *task, struct task *copy)
{
    const struct task_note *original = task->check_note;
    struct task_note *note = copy->check_note = own_heap_resize(NULL, sizeof(*note));
    *note = (struct task_note){.snapshot = vector_clock_retain(original->snapshot),
                               .order = original->order,
                               .stack = original->stack};
}

static bool runs_kernel(const struct actor *actor)
{
    return actor->task && actor->task->type == &kernel_task_type;
}

void actor_acquire_running_kernels(struct actor *actor)
{
    if (!running_kernels)
        return;
    struct vector_clock *clock = NULL;
    list_for_each (struct actor, other, &stream_actors, link)
        if (runs_kernel(other))
            actor_release(other, &clock);
    actor_acquire(actor, clock);
    vector_clock_release(clock);
}

void actor_begin_task(struct actor *actor, const struct task *task)
{
    actor->task = task;
    running_kernels += runs_kernel(actor);
    actor->stamp = actor_stamp_of(actor, load_relaxed(&actor->stream->completed) + 1);

    /* The host's clock only rises, so an older snapshot has nothing to add. */
    const struct task_note *note = task->check_note;
    if (!note || note->snapshot == actor->snapshot || note->order < actor->snapshot_order)
        return;
    (knows_only_the_host(actor) ? vector_clock_assign : vector_clock_join)(&actor->clock,
                                                                           note->snapshot);
    vector_clock_assign(&actor->snapshot, note->snapshot);
    actor->snapshot_order = note->order;
    actor->snapshot_since = actor->stamp.time;
}

void actor_end_task(struct actor *actor)
{
    running_kernels -= runs_kernel(actor);
    actor->task = NULL;
    actor->mistake = NULL;
    forget_origin(actor);
}

void actor_destroy_task(struct task *task)
{
    struct task_note *note = task->check_note;
    vector_clock_release(note->snapshot);
    origin_release(note->last_run);
    origin_release(note->update);
    free(note);
    task->check_note = NULL;
}

const struct stack *task_stack(const struct task *task)
{
    const struct task_note *note = task->check_note;
    return note ? note->stack : stack_of_site(task->site);
}

static struct origin *origin_create(const struct actor *actor, enum origin_kind kind,
                                    size_t phrase_size)
{
    struct origin *origin = own_heap_resize(NULL, sizeof(*origin) + phrase_size);
    origin->references = 1;
    origin->kind = kind;
    origin->stamp = actor->stamp;
    origin->clock = vector_clock_retain(actor->clock);
    origin->stored_after = NULL;
    origin->is_stored = origin->has_raced = false;
    origin->phrase[0] = '\0';
    return origin;
}

const struct actor *actor_launcher(const struct actor *actor)
{
    for (;;) {
        const struct model *model = actor->stream->model;
        const struct stream *launcher = model ? model->launcher : NULL;
        if (!launcher || !actor_of(launcher)->task)
            return actor;
        actor = actor_of(launcher);
    }
}

struct launch actor_launch(const struct actor *actor)
{
    const struct task_note *note = actor->task->check_note;
    return (struct launch){actor->stamp, note ? note->order : last_order, task_stack(actor->task),
                           stream_label(actor->stream)};
}

static struct origin *origin_of_task(const struct actor *actor)
{
    /* Other tasks go by the name of their call, which costs nothing. */
    bool has_phrase = actor->task->type->model_type == ACL_MODEL_RI_TASK_KERNEL;
    struct origin *origin = origin_create(actor, ORIGIN_TASK, has_phrase ? PHRASE_SIZE : 1);
    origin->call = actor->task->call;
    origin->stack = task_stack(actor->task);
    origin->is_stored = actor->stream->model != NULL;
    origin->launch = origin->is_stored ? actor->launch : actor_launch(actor);
    const struct task_note *note = actor->task->check_note;
    if (origin->is_stored && note)
        origin->stored_after = vector_clock_retain(note->snapshot);
    if (has_phrase)
        task_describe(actor->task, origin->phrase, PHRASE_SIZE);
    return origin;
}

struct origin *origin_of_host(enum origin_kind kind, const char *call, const struct stack *stack)
{
    host.stamp.time++;
    struct origin *origin = origin_create(&host, kind, 1);
    origin->call = call;
    origin->stack = stack;
    origin->thread = this_thread ? this_thread->id : 0;
    origin->last_wait = last_wait;
    return origin;
}

struct origin *origin_current(void)
{
    struct actor *actor = actor_current();
    if (!actor->task)
        return origin_of_host(ORIGIN_CALL, call_name(), stack_of_call());
    if (!actor->origin)
        actor->origin = origin_of_task(actor);
    return origin_retain(actor->origin);
}

struct origin *origin_retain(struct origin *origin)
{
    origin->references++;
    return origin;
}

void origin_release(struct origin *origin)
{
    if (origin && --origin->references == 0) {
        vector_clock_release(origin->clock);
        vector_clock_release(origin->stored_after);
        free(origin);
    }
}

void origin_add_to(const struct origin *origin, struct vector_clock **clock)
{
    if (vector_clock_knows(*clock, origin->stamp))
        return;
    vector_clock_join(clock, origin->clock);
    vector_clock_learn(clock, origin->stamp);
}
