/* Failed calls, each with what the program needs to know beyond its code. Under the lock. */
#pragma once

#include "check/memory/allocation.h"
#include "check/order/actor.h"
#include "check/report/finding.h"

/* Whether calls_end has anything to do for this call. Needs no lock. */
bool calls_is_of_interest(const struct call *call, aclError result);
void calls_end(const struct call *call, aclError result);

/* The call in progress is about to fail on account of this stream. */
void calls_suspect(const struct stream *stream);

/* A task has failed; `cause` is the finding that says why, or NULL. */
void calls_note_task_failure(const struct mistake *cause, const struct task *task);

/* At exit: the failures that a program may accept, and that this one has not gone on from. */
void calls_report_held(int exit_status);

/* The call in progress fails because it frees this block again. */
void calls_suspect_block(const struct allocation *block);
