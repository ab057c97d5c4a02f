/* Control flow in built models. Each call stores a task whose operands are read as it runs. */
#pragma once

#include "core/stream/stream.h"

struct label {
    struct object object;
    struct context *context; /* retained; its mutex guards changes */
    bool is_listed, is_set;
    aclrtStream _Atomic stream;
    struct step *_Atomic step; /* NULL again once the stream has been emptied */
};

struct label_list {
    struct object object;
    struct context *context; /* retained */
    size_t count;
    struct label *labels[]; /* retained */
};

extern const struct object_type label_type, label_list_type;

aclError label_create(struct context *context, struct label **out);
aclError label_list_create(struct context *context, const aclrtLabel *handles, size_t count,
                           struct label_list **out);

/* 507031 unless the object's context is the current one. */
aclError label_check_context(const struct context *owner);

struct comparison {
    const void *left, *right;
    aclrtCondition condition;
    size_t width;
};

aclError flow_activate(struct stream *stream, struct stream *target);
aclError flow_switch(struct stream *stream, struct stream *target, struct comparison comparison);
aclError flow_set_label(struct stream *stream, struct label *label);
aclError flow_jump(struct stream *stream, struct label_list *list, const void *index,
                   uint32_t limit);

/* The stream that an activation or a switch starts; NULL for any other task. */
const struct stream *flow_target(const struct task *task);
