#include "core/memory/sharing/ipc_memory.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/list.h"
#include "core/memory/sharing/import.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/stream/epoch.h"

struct import {
    struct list link;
    struct share_key key;
    struct region *region;
    int device; /* the importer's */
    unsigned opens;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list imports = LIST_INIT(imports);
static atomic_bool has_imported;

static struct import *find_locked(const struct share_key *key)
{
    list_for_each (struct import, import, &imports, link)
        if (share_key_equal(&import->key, key))
            return import;
    return NULL;
}

static void end_locked(struct import *import)
{
    list_remove(&import->link);
    region_end(import->region);
    free(import);
}

aclError ipc_memory_import(const struct share_key *key, int device, bool enables_peer, void **out)
{
    /* A repeat asks the exporter too, since the key may have been closed meanwhile. */
    struct share_lease lease;
    aclError err = share_import(SHARE_BLOCK, key, ACL_ERROR_RT_DRV_INTERNAL_ERROR, &lease);
    if (err)
        return err;
    struct region_spec spec = {.kind = REGION_DEVICE,
                               .device = import_owner(&lease, device, enables_peer),
                               .flags = lease.terms.detail & REGION_HUGE_PAGES};
    struct region *region;
    if ((err = import_map(&lease, spec, false, &region)))
        return err;

    pthread_mutex_lock(&lock);
    struct import *import = find_locked(key);
    if (!import && (import = malloc(sizeof *import))) {
        *import = (struct import){.key = *key, .region = region, .device = device};
        list_append(&imports, &import->link);
        has_imported = true;
        region = NULL;
    }
    if (import) {
        import->opens++;
        *out = import->region->base;
    }
    pthread_mutex_unlock(&lock);
    if (region)
        region_end(region);
    return import ? ACL_SUCCESS : fail_no_memory();
}

static void mark_locked(struct import *import)
{
    struct region *region = import->region;
    if (region->flags & REGION_WITHDRAWN)
        return;
    region->freed_epoch = epoch_advance();
    region->flags |= REGION_WITHDRAWN;
}

static void withdraw_locked(const struct share_link *link, uint64_t id)
{
    list_for_each (struct import, import, &imports, link) {
        const struct share_lease *lease = import->region->span->owner;
        if (lease->link == link && (id == SHARE_EVERY_LEASE || lease->id == id))
            mark_locked(import);
    }
}

void ipc_memory_refresh(void)
{
    if (likely(!has_imported))
        return;
    pthread_mutex_lock(&lock);
    share_collect_withdrawals(withdraw_locked);
    pthread_mutex_unlock(&lock);
}

bool ipc_memory_close(const struct share_key *key)
{
    ipc_memory_refresh();
    pthread_mutex_lock(&lock);
    struct import *import = find_locked(key);
    bool found = import != NULL;
    if (found && import->region->flags & REGION_WITHDRAWN)
        report_finding(FINDING_MISUSE,
                       "the exporter closed the key, freed the block or ended before this importer "
                       "closed it; an import does not keep the memory alive");
    if (found && --import->opens == 0)
        end_locked(import);
    pthread_mutex_unlock(&lock);
    return found;
}

void ipc_memory_release_device(int device)
{
    pthread_mutex_lock(&lock);
    list_for_each (struct import, import, &imports, link)
        if (import->device == device)
            end_locked(import);
    pthread_mutex_unlock(&lock);
}
