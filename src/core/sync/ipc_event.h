/* What core/sync/event.h does for an event that has a shared signal in place of marks. */
#pragma once

#include "core/sync/event.h"

aclError ipc_event_record(struct event *event, struct stream *stream);
aclError ipc_event_wait(struct event *event, struct stream *stream);
aclError ipc_event_synchronize(struct event *event, uint64_t timeout);

/* Whether the latest record, of any process, is complete. Fails if it never will be. */
aclError ipc_event_query(struct event *event, bool *complete);
