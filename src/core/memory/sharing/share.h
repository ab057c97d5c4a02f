/* Lending memory to other processes: the one mechanism under keys, handles, events and notifies.
 *
 * An exporter listens on an abstract Unix socket, which vanishes with it. An importer of the same
 * user presents the key, and gets the memory file that holds the bytes, on a lease. The bytes are
 * not reused until every lease has been returned or its holder has died. */
#pragma once

#include "acl/acl_rt.h"
#include "base/kept_fd.h"
#include "core/memory/region.h"
#include "core/memory/sharing/key.h"

enum share_kind {
    SHARE_BLOCK,
    SHARE_PHYSICAL,
    SHARE_EVENT,
    SHARE_NOTIFY
};

enum share_status {
    SHARE_OK,
    SHARE_UNKNOWN,      /* no such key, or no longer */
    SHARE_NOT_LISTED,   /* the importer is not on the whitelist */
    SHARE_NO_WHITELIST, /* anyone may import */
    SHARE_OTHER_VERSION,
    SHARE_EXHAUSTED,
    SHARE_WITHDRAWN, /* no answer, but news of a lease */
};

/* What an importer is told. */
struct share_terms {
    uint64_t size;
    int32_t physical_device;
    uint32_t detail; /* means what the kind wants it to */
};

/* The exporter's side. */

struct share_offer {
    enum share_kind kind;
    struct region *region; /* a heap block */
    size_t offset;         /* into it */
    struct share_terms terms;
    bool to_anyone; /* of the same user; otherwise only to listed processes */
    bool key_as_number;
};

aclError share_export(const struct share_offer *offer, struct share_key *key);

/* Adds processes to the whitelist. A pid that nobody has now admits nobody later. */
enum share_status share_allow(enum share_kind kind, const struct share_key *key,
                              const int32_t *pids, size_t count);

enum share_audience {
    SHARE_UNLISTED, /* anyone may import, or nobody has been listed yet */
    SHARE_LISTED_SOME_ALIVE,
    SHARE_LISTED_ALL_DEAD,
};

enum share_audience share_audience(enum share_kind kind, const struct share_key *key);

/* Refuses further imports. Leases go on, but the holders of a block's are told that it has been
 * withdrawn. False if there is no such export. */
bool share_revoke(enum share_kind kind, const struct share_key *key);
void share_revoke_region(const struct region *region);

/* Whether this process drew the key. */
bool share_key_is_own(const struct share_key *key);

/* The importer's side. */

struct share_lease {
    struct share_link *link;
    uint64_t id;
    struct kept_fd file; /* the lease's holder closes it */
    size_t offset;
    struct share_terms terms;
};

/* Blocks, for a bounded time, until the exporter answers. An unknown key gives `if_unknown`. */
aclError share_import(enum share_kind kind, const struct share_key *key, aclError if_unknown,
                      struct share_lease *lease);

/* Never blocks, so it may be called under the memory lock. */
void share_lease_return(const struct share_lease *lease);

enum {
    SHARE_EVERY_LEASE = 0 /* of an exporter that has ended */
};

/* Passes on what exporters have withdrawn since the last call. Never blocks. */
void share_collect_withdrawals(void (*withdraw)(const struct share_link *link, uint64_t id));

/* Whether some process listens where the key points. */
bool share_exporter_answers(const struct share_key *key);
