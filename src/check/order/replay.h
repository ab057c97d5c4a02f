/* A model is state too: its launches and updates must be ordered. Under the checker's lock. */
#pragma once

#include "check/order/actor.h"

/* A stored task has begun. */
void replay_begin_task(struct actor *actor, struct task *task);

void replay_replace_task(const struct task_note *before, struct task_note *after);
