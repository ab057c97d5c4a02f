/* The state of an event or a notify that several processes hold, in memory that all of them map.
 * Nothing wakes another process, so waits poll. No lock is shared, so a holder may die anywhere. */
#pragma once

#include "core/memory/sharing/share.h"
#include "core/stream/device.h"

struct shared_signal;

/* `kind` is SHARE_EVENT or SHARE_NOTIFY. No other process can open it before signal_export. */
aclError signal_create(enum share_kind kind, const struct device *device,
                       struct shared_signal **out);

/* Gives the same key each time, and for an opened signal the key that opened it. */
aclError signal_export(struct shared_signal *signal, bool to_anyone, struct share_key *key);

/* Fails unless `importer` has peer access to the creator's device, or `enables_peer` gives it. */
aclError signal_open(enum share_kind kind, const struct share_key *key, struct device *importer,
                     bool enables_peer, struct shared_signal **out);

/* NULL is ignored. The creator's close also revokes the key. */
void signal_close(struct shared_signal *signal);

/* NULL unless this process exported it. */
const struct share_key *signal_exported_key(const struct shared_signal *signal);

bool signal_belongs_to(const struct shared_signal *signal, const struct device *device);

/* For the checker: call the first before giving a signal, and the second after receiving one. */
void signal_release_order(void);
void signal_acquire_order(void);

/* Events. A ticket names one record; 0 is no record, and is complete. */

enum ticket_state {
    TICKET_COMPLETE,
    TICKET_PENDING,
    TICKET_LOST, /* its process died, or closed the event, before the record ran */
};

/* 0 if too many records are pending. It must be completed, and is not the latest until published.
 */
uint64_t signal_take_ticket(struct shared_signal *signal);
void signal_publish_ticket(struct shared_signal *signal, uint64_t ticket);
void signal_complete_ticket(struct shared_signal *signal, uint64_t ticket);
uint64_t signal_latest_ticket(const struct shared_signal *signal);
enum ticket_state signal_ticket_state(struct shared_signal *signal, uint64_t ticket);

/* Notifies. */

void signal_set(struct shared_signal *signal);

/* Clears the bit, and returns whether it was set. */
bool signal_take(struct shared_signal *signal);

/* Whether, for some seconds now, every process that could have set the bit has been gone. */
bool signal_is_abandoned(struct shared_signal *signal);
