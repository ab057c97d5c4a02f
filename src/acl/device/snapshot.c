#include "acl/device/snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "acl/device/callback_list.h"
#include "core/memory/region.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/wait.h"

enum state {
    RUNNING,
    LOCKED,
    BACKED_UP
};

struct saved_block {
    struct saved_block *next;
    const struct region *region;
    uint64_t serial;
    size_t size;
    char bytes[];
};

atomic_bool snapshot_locked;

/* Recursive, since callbacks run under it. */
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static enum state state;
static struct saved_block *backup;
static struct callback_list callbacks;

static bool is_unlocked(struct wait *wait, bool will_sleep)
{
    (void)wait, (void)will_sleep;
    return !snapshot_locked;
}

static void describe_wait(const struct wait *wait, char *text, size_t size)
{
    (void)wait;
    snprintf(text, size, "aclrtSnapShotProcessUnlock");
}

aclError snapshot_wait(void)
{
    struct wait wait = {
        .is_over = is_unlocked, .describe = describe_wait, .timeout = FOREVER, .for_host = true};
    return wait_for(&wait) == WAIT_OVER ? ACL_SUCCESS : ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
}

static void enter(enum state next)
{
    state = next;
    snapshot_locked = next != RUNNING;
    wait_wake_all();
}

static aclError refuse_state(aclError code)
{
    static const char *const names[] = {"running", "locked", "backed up"};
    return fail(code, "the process is %s; the order is lock, back up, restore, unlock",
                names[state]);
}

static aclError run_callbacks(aclrtSnapShotStage stage)
{
    for (struct callback at = {0}; callback_list_next(&callbacks, (int)stage, &at);) {
        for (int id = 0; id < device_count; id++) {
            aclrtSnapShotCallBack function = (aclrtSnapShotCallBack)at.function;
            uint32_t result = devices[id].open ? function(id, at.argument) : 0;
            if (result)
                return fail(ACL_ERROR_SNAPSHOT_CALLBACK_FAILED,
                            "a callback for stage %d returned %u on device %d", stage, result, id);
        }
    }
    return ACL_SUCCESS;
}

static void drop_backup(void)
{
    for (struct saved_block *next; backup; backup = next) {
        next = backup->next;
        free(backup);
    }
}

static aclError finish_queued_work(void)
{
    aclError err = ACL_SUCCESS;
    for (struct device *device = devices; device < devices + device_count; device++) {
        pthread_mutex_lock(&device->mutex);
        list_for_each (struct context, context, &device->contexts, link)
            err = err ? err : context_drain(context);
        pthread_mutex_unlock(&device->mutex);
    }
    return err;
}

static void save_block(struct region *region, void *complete)
{
    /* A mapping may be closed to everyone, and its bytes are saved as those of its handle. */
    if (region->kind != REGION_DEVICE ||
        region->flags & (REGION_IMPORTED | REGION_READ_ONLY | REGION_MAPPING))
        return;
    struct saved_block *saved = malloc(sizeof(*saved) + region->requested);
    if (!saved) {
        *(bool *)complete = false;
        return;
    }
    *saved = (struct saved_block){backup, region, region->serial, region->requested};
    memcpy(saved->bytes, device_view_of(region->base), saved->size);
    backup = saved;
}

static aclError save_memory(void)
{
    bool complete = true;
    region_for_each(save_block, &complete);
    return complete ? ACL_SUCCESS
                    : fail(ACL_ERROR_SNAPSHOT_BACKUP_FAILED,
                           "the host has no room for a copy of the devices' memory");
}

static void restore_memory(void)
{
    for (const struct saved_block *saved = backup; saved; saved = saved->next)
        if (saved->region->live && saved->region->serial == saved->serial)
            memcpy(device_view_of(saved->region->base), saved->bytes, saved->size);
}

static aclError lock(void)
{
    aclError err = run_callbacks(ACL_RT_SNAPSHOT_LOCK_PRE);
    if (!err && state != RUNNING)
        err = refuse_state(ACL_ERROR_SNAPSHOT_LOCK_FAILED);
    if (!err)
        enter(LOCKED);
    return err;
}

static aclError back_up(void)
{
    if (state != LOCKED)
        return refuse_state(ACL_ERROR_SNAPSHOT_BACKUP_FAILED);
    aclError err = run_callbacks(ACL_RT_SNAPSHOT_BACKUP_PRE);
    if (!err)
        err = finish_queued_work();
    if (!err)
        err = save_memory();
    if (!err)
        err = run_callbacks(ACL_RT_SNAPSHOT_BACKUP_POST);
    if (err)
        drop_backup();
    else
        enter(BACKED_UP);
    return err;
}

static aclError restore(void)
{
    if (state != BACKED_UP)
        return refuse_state(ACL_ERROR_SNAPSHOT_RESTORE_FAILED);
    aclError err = run_callbacks(ACL_RT_SNAPSHOT_RESTORE_PRE);
    if (err)
        return err;
    restore_memory();
    err = run_callbacks(ACL_RT_SNAPSHOT_RESTORE_POST);
    if (err)
        return err;
    drop_backup();
    enter(LOCKED);
    return ACL_SUCCESS;
}

static aclError unlock(void)
{
    if (state == RUNNING)
        return refuse_state(ACL_ERROR_SNAPSHOT_UNLOCK_FAILED);
    drop_backup();
    enter(RUNNING);
    return run_callbacks(ACL_RT_SNAPSHOT_UNLOCK_POST);
}

static aclError perform(aclError (*step)(void), int pid, const void *reserved)
{
    if (pid != getpid() || reserved)
        return fail(ACL_ERROR_INVALID_PARAM, "it takes this process's own id, %d, and NULL",
                    getpid());
    aclError err = runtime_require(FEATURE_SNAPSHOTS);
    if (err)
        return err;
    pthread_mutex_lock(&mutex);
    err = step();
    pthread_mutex_unlock(&mutex);
    return err;
}

aclError aclrtSnapShotProcessLock(int pid, void *reserve)
{
    return perform(lock, pid, reserve);
}

aclError aclrtSnapShotProcessBackup(int pid, aclrtSnapShotBackupArgs *args)
{
    return perform(back_up, pid, args);
}

aclError aclrtSnapShotProcessRestore(int pid, aclrtSnapShotRestoreArgs *args)
{
    return perform(restore, pid, args);
}

aclError aclrtSnapShotProcessUnlock(int pid, void *reserve)
{
    return perform(unlock, pid, reserve);
}

static aclError check_callback(aclrtSnapShotStage stage, aclrtSnapShotCallBack callback)
{
    if ((unsigned)stage > ACL_RT_SNAPSHOT_UNLOCK_POST)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "%d is not an aclrtSnapShotStage", stage);
    return callback ? runtime_require(FEATURE_SNAPSHOTS) : fail_null_rt(callback);
}

aclError aclrtSnapShotCallbackRegister(aclrtSnapShotStage stage, aclrtSnapShotCallBack callback,
                                       void *args)
{
    aclError err = check_callback(stage, callback);
    if (err)
        return err;
    pthread_mutex_lock(&mutex);
    err = callback_list_has(&callbacks, (int)stage, (any_function *)callback)
              ? fail(ACL_ERROR_SNAPSHOT_REGISTER_CALLBACK_FAILED,
                     "that function is already registered for stage %d", stage)
              : callback_list_add(&callbacks, (int)stage, (any_function *)callback, args);
    pthread_mutex_unlock(&mutex);
    return err;
}

aclError aclrtSnapShotCallbackUnregister(aclrtSnapShotStage stage, aclrtSnapShotCallBack callback)
{
    aclError err = check_callback(stage, callback);
    if (err)
        return err;
    pthread_mutex_lock(&mutex);
    if (!callback_list_remove(&callbacks, (int)stage, (any_function *)callback))
        err =
            fail(ACL_ERROR_RT_PARAM_INVALID, "that function is not registered for stage %d", stage);
    pthread_mutex_unlock(&mutex);
    return err;
}
