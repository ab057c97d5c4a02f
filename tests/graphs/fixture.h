/* What the tests of graphs add to those of the core. Each helper asserts that it worked. */
#pragma once

#include "core/fixture.h"
#include "graphs/kernels.h"

#define GLOBAL ACL_MODEL_RI_CAPTURE_MODE_GLOBAL
#define THREAD_LOCAL ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL
#define RELAXED ACL_MODEL_RI_CAPTURE_MODE_RELAXED
#define ACTIVE ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE
#define NOT_CAPTURING ACL_MODEL_RI_CAPTURE_STATUS_NONE
#define IF ACL_MODEL_RI_COND_TYPE_IF
#define WHILE ACL_MODEL_RI_COND_TYPE_WHILE
#define SWITCH ACL_MODEL_RI_COND_TYPE_SWITCH

/* Begins a RELAXED capture, so that the test may still copy. Returns the stream. */
aclrtStream capturing(aclrtStream on);
aclmdlRI end_capture(aclrtStream on);
aclmdlRI model_of(aclrtStream on);
aclmdlRICaptureStatus status_of(aclrtStream on);
aclmdlRI empty_graph(void);
aclmdlRI dead_graph(void);
aclmdlRI foreign_graph(void); /* of another context */
aclrtStream default_stream(void);
aclrtStream bound_stream(void);

aclrtEvent sync_event(void);

/* Has `waiter` wait for what `recorder` holds so far. Returns `waiter`. */
aclrtStream follow(aclrtStream waiter, aclrtStream recorder);

/* Executes the model on `stream` and waits for it. */
void replay(aclmdlRI model);

/* Captures `*word += amount` on a new stream. */
aclmdlRI adding_graph(int32_t *word, int amount);

/* A conditional task under capture. */
struct choice {
    aclmdlRICondHandle handle;
    uint64_t *variable;
    aclmdlRI branches[4];
};

/* A new condition for the model that `on` is capturing. It is assigned no default if that is -1. */
struct choice new_choice(aclrtStream on, int64_t default_value);
void add_choice(struct choice *choice, aclrtStream on, aclmdlRICondTaskType type, uint32_t size);

/* The one branch, not yet captured, of an IF that `stream` is left capturing. */
aclmdlRI new_branch(void);

/* Returns a new stream that is capturing the branch. */
aclrtStream capturing_branch(aclmdlRI branch);

aclrtFuncHandle function_of(enum kernel kernel);

/* One block, through the function's handle, on `words`. */
aclError launch(aclrtStream on, enum kernel kernel, int64_t amount);

/* Captures a group of `members` launches that each add 1 to words[0]. Returns the group. */
aclrtTaskGrp add_group(aclrtStream on, int members);

/* The stream that was added to the model first, and one of its tasks. */
aclrtStream first_stream_of(aclmdlRI model);
aclmdlRITask task_of(aclmdlRI model, uint32_t index);
