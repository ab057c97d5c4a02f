/* Virtual devices. One that is not open is only this record. */
#pragma once

#include <pthread.h>

#include "acl/acl_rt.h"
#include "base/id_pool.h"
#include "base/list.h"

enum {
    CORE_KINDS = 2 /* indexed by aclrtDevResLimitType */
};

struct device {
    int id;       /* the user id, which regions and messages use too */
    int logic_id; /* before ASCEND_RT_VISIBLE_DEVICES; also the physical id */

    /* Guards opening, closing and the two fields below it. Recursive, since callbacks run in it. */
    pthread_mutex_t mutex;
    struct list contexts;    /* the live ones; the device is open while there are any */
    struct context *primary; /* made once and kept, so that its handle never changes */
    atomic_uint primary_count;
    atomic_bool open;
    _Atomic uint64_t opened_at;

    _Atomic uint64_t peers; /* a bit for each device whose memory this one may reach */
    atomic_bool aborting;
    atomic_uint aborts; /* how many have begun */
    _Atomic uint32_t overflowed;
    _Atomic uint32_t core_limits[CORE_KINDS]; /* restored whenever the device opens */

    struct id_pool stream_ids, event_ids, notify_ids, model_ids;
    atomic_uint event_slots; /* in use */
};

/* The visible devices, by user id. */
extern struct device devices[];
extern int device_count;

void devices_init(void);
/* `device_count`, or before devices_init what that would find now. */
int devices_visible(void);

/* Fails with 107001 unless `id` is a visible device. */
aclError device_lookup(int64_t id, struct device **out);

static inline bool device_reaches(const struct device *device, int peer)
{
    return device->id == peer || (load_relaxed(&device->peers) >> peer & 1);
}

/* aclrtSetDevice and aclrtResetDevice[Force]. The last release blocks for queued work. */
aclError device_acquire_primary(struct device *device);
aclError device_release_primary(struct device *device, bool all_references);

/* Creates an explicit context, opening the device if need be, and makes it current. */
aclError device_create_context(struct device *device, struct context **out);

/* Blocks for its work. Closes the device if it was the last. */
aclError device_destroy_context(struct context *context);

/* Kills and drops all work on the device, then clears its errors. */
aclError device_abort_tasks(struct device *device, uint64_t timeout);
