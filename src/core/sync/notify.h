/* Notifies: a word that records change and waits test. A plain notify uses one bit of it. */
#pragma once

#include "core/stream/stream.h"

struct notify {
    struct object object;
    struct device *device;
    int id;
    _Atomic uint32_t value;
    struct waitlist waiters;
    struct shared_signal *_Atomic shared; /* holds the bit once it is exported or imported */
    void *note;
};

extern const struct object_type notify_type, count_notify_type;

aclError notify_create(const struct object_type *type, struct device *device, struct notify **out);

/* Takes over the signal, unless the notify has one already. */
bool notify_share(struct notify *notify, struct shared_signal *signal);

aclError notify_record(struct notify *notify, struct stream *stream, aclrtCntNotifyRecordMode mode,
                       uint32_t value);

/* At once, on the host. */
void notify_clear(struct notify *notify);

/* With `clears`, the test and the clearing are one step, so one record releases one wait. */
aclError notify_wait(struct notify *notify, struct stream *stream, aclrtCntNotifyWaitMode mode,
                     uint32_t value, bool clears, uint64_t timeout);

/* The id of the notify that a task records or waits for; -1 for any other task. */
int notify_task_id(const struct task *task);
