/* What the calls that share memory, events and notifies have in common. */
#pragma once

#include "core/memory/sharing/share.h"

enum {
    KEY_BUFFER_SIZE = 65
}; /* the vendor's longest key, with its NUL */

/* Text that is no key of Belay's fails with `if_malformed`; if it could be nobody's, with 107000.
 */
aclError key_parse(const char *text, aclError if_malformed, struct share_key *key);

/* Adds processes to an export's whitelist. */
aclError whitelist_add(enum share_kind kind, const struct share_key *key, const int32_t *pids,
                       size_t count, aclError if_unknown);

/* Checks the list, and then refuses: every importer is on this server. */
aclError whitelist_add_servers(const aclrtServerPid *serverPids, size_t num);

/* A new IPC event, or with a key a local event that shares another's state. */
aclError ipc_event_create(const struct share_key *key, aclrtEvent *handle);
