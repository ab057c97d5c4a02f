#include "check/order/replay.h"

#include "check/report/explain.h"

static void note_launch(struct actor *actor)
{
    const struct actor *launcher = actor_launcher(actor);
    if (launcher == actor) {
        actor->launch.stream.device = stream_label(actor->stream).device;
        return;
    }
    struct launch launch = actor_launch(launcher);
    if (!actor_knows(launcher, actor->launch.stamp))
        explain_overlapping_launches(actor->launch.stack, launch.stack);
    actor->launch = launch;
}

void replay_begin_task(struct actor *actor, struct task *task)
{
    note_launch(actor);

    /* Running a kernel reads its record, and an update writes it. */
    struct task_note *note = task->check_note;
    if (!note || task->type->model_type != ACL_MODEL_RI_TASK_KERNEL)
        return;
    origin_release(note->last_run);
    note->last_run = origin_current();
    if (note->update && !origin_follows(note->last_run, note->update))
        explain_update_race(note->update, note->last_run);
}

void replay_replace_task(const struct task_note *before, struct task_note *after)
{
    after->update = origin_current();
    if (before->last_run && !origin_follows(after->update, before->last_run))
        explain_update_race(after->update, before->last_run);
}
