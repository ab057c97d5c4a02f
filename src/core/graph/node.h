/*
 * A node is the handle of one stored task (aclmdlRITask), made when it is first needed. Only a task
 * that has a node can be replaced, so whoever reads such a task holds the node's mutex.
 */
#pragma once

#include "core/stream/stream.h"

struct blob {
    void *bytes;
    size_t size;
};

struct node {
    struct object object;
    struct stream *stream; /* that stores the task; retained */

    /* Taken after the context's mutex, or alone by a running task. */
    pthread_mutex_t mutex;
    struct step *step;       /* NULL once the stream has been emptied */
    struct retiree *retired; /* replaced records that may still be running */

    /* Under the context's mutex. */
    aclrtTaskGrp group;
    struct task *staged;              /* for aclmdlRIUpdate to apply */
    struct blob arguments;            /* a kernel's, copied to device memory for inspection */
    struct blob op_info, extend_info; /* what the program attached */
};

extern const struct object_type node_type;

/* Under the context's mutex. NULL if the stream stores no such task. */
struct step *step_with_id(const struct stream *stream, uint32_t task_id);

/* Under the context's mutex. The step keeps the node alive. NULL if memory is exhausted. */
struct node *node_of(struct stream *stream, struct step *step);

/* Takes both mutexes, unless the task is gone. */
aclError node_lock(struct node *node);
void node_unlock(struct node *node);

/* For reading a step's task under the context's mutex: it is not freed between these two. */
static inline const struct task *step_hold_task(const struct step *step)
{
    if (step->node)
        pthread_mutex_lock(&step->node->mutex);
    return step->task;
}

static inline void step_release_task(const struct step *step)
{
    if (step->node)
        pthread_mutex_unlock(&step->node->mutex);
}

/* Makes `record`, from task_record, the step's task from now on. Under the node's mutex. */
void node_replace_locked(struct node *node, struct task *record);

/* Queues that replacement on `stream`, and takes over the record. */
aclError node_queue_replacement(struct node *node, struct stream *stream, struct task *record);

/* Attaches bytes to the task that this thread made last, which must be in a model. */
aclError node_annotate_last(const void *bytes, size_t size, bool is_extend_info);

/* Kills the handle, as its step is about to be freed. */
void node_destroy(struct node *node);
