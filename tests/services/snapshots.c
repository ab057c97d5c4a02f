#include <acl/acl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/harness.h"

/* A step is the first letter of its name. */
static aclError perform(char step)
{
    switch (step) {
    case 'l': return aclrtSnapShotProcessLock(getpid(), NULL);
    case 'b': return aclrtSnapShotProcessBackup(getpid(), NULL);
    case 'r': return aclrtSnapShotProcessRestore(getpid(), NULL);
    default: return aclrtSnapShotProcessUnlock(getpid(), NULL);
    }
}

static const struct {
    const char *steps;
    aclError last;
} sequences[] = {
    {"lbru", 0},     {"lbu", 0},       {"lul", 0},        {"lbrbr", 0},    {"ll", 507906},
    {"lbl", 507906}, {"u", 507907},    {"b", 507908},     {"lbb", 507908}, {"r", 507909},
    {"lr", 507909},  {"lbrr", 507909}, {"lbulr", 507909},
};

TEST_ROWS(snapshot_states, sequences)
{
    assert_ok(aclrtSetDevice(0));
    for (const char *step = row->steps; *step; step++)
        assert_code(perform(*step), step[1] ? 0 : row->last);
}

TEST(snapshot_arguments)
{
    aclrtSnapShotBackupArgs args = {0};
    setenv("BELAY_CHIP", "310P3", 1);
    assert_code(aclrtSnapShotProcessLock(getpid() + 1, NULL), 100000);
    assert_code(aclrtSnapShotProcessBackup(getpid(), &args), 100000);
    assert_code(perform('l'), 207000);
}

TEST(a_950_has_snapshots)
{
    setenv("BELAY_CHIP", "950PR_9579", 1);
    assert_ok(perform('l'));
}

static char heard[64];
static int refusing_stage = -1;

static uint32_t note_stage(int32_t device, void *stage)
{
    char *end = heard + strlen(heard);
    *end++ = (char)('a' + (intptr_t)stage);
    *end = (char)('0' + device);
    return (intptr_t)stage == refusing_stage;
}

static void register_every_stage(void)
{
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtSetDevice(2));
    for (intptr_t stage = 0; stage <= ACL_RT_SNAPSHOT_UNLOCK_POST; stage++)
        assert_ok(aclrtSnapShotCallbackRegister(stage, note_stage, (void *)stage));
}

TEST(snapshot_callbacks_run_for_each_open_device)
{
    register_every_stage();
    assert_code(aclrtSnapShotCallbackRegister(ACL_RT_SNAPSHOT_LOCK_PRE, note_stage, NULL), 507913);
    assert_code(aclrtSnapShotCallbackRegister((aclrtSnapShotStage)6, note_stage, NULL), 107000);
    assert_code(aclrtSnapShotCallbackRegister(ACL_RT_SNAPSHOT_LOCK_PRE, NULL, NULL), 107000);
    assert_ok(aclrtSnapShotCallbackUnregister(ACL_RT_SNAPSHOT_RESTORE_PRE, note_stage));
    assert_code(aclrtSnapShotCallbackUnregister(ACL_RT_SNAPSHOT_RESTORE_PRE, note_stage), 107000);
    for (const char *step = "llbru"; *step; step++)
        perform(*step);
    assert_string_equal(heard, "a0a2a0a2b0b2c0c2e0e2f0f2");
}

static const struct {
    aclrtSnapShotStage stage;
    const char *steps; /* the last one is refused */
    char next;
} refusals[] = {
    {ACL_RT_SNAPSHOT_LOCK_PRE, "l", 'l'},       {ACL_RT_SNAPSHOT_BACKUP_PRE, "lb", 'b'},
    {ACL_RT_SNAPSHOT_BACKUP_POST, "lb", 'b'},   {ACL_RT_SNAPSHOT_RESTORE_PRE, "lbr", 'r'},
    {ACL_RT_SNAPSHOT_RESTORE_POST, "lbr", 'r'}, {ACL_RT_SNAPSHOT_UNLOCK_POST, "lu", 'l'},
};

TEST_ROWS(a_snapshot_callback_may_refuse, refusals)
{
    register_every_stage();
    refusing_stage = (int)row->stage;
    for (const char *step = row->steps; *step; step++)
        assert_code(perform(*step), step[1] ? 0 : 507912);
    refusing_stage = -1;
    assert_ok(perform(row->next));
}

static atomic_bool unlocking;

static void *allocate_while_locked(void *context)
{
    void *block;
    assert_ok(aclrtSetCurrentContext(context));
    assert_ok(aclrtMalloc(&block, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_true(unlocking);
    return NULL;
}

TEST(a_locked_process_holds_changes_and_answers_questions)
{
    aclrtContext context;
    pthread_t thread;
    size_t free_bytes, total;
    assert_ok(aclrtCreateContext(&context, 0));
    assert_ok(perform('l'));
    pthread_create(&thread, NULL, allocate_while_locked, context);
    assert_ok(aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes, &total));
    assert_code(aclrtMalloc(NULL, 64, ACL_MEM_MALLOC_HUGE_FIRST), 100000);
    usleep(50000); /* time enough for a broken lock to let the thread through */
    unlocking = true;
    assert_ok(perform('u'));
    pthread_join(thread, NULL);
}

TEST(a_thread_that_waits_for_its_own_unlock_is_told)
{
    errs_on_purpose("deadlock");
    setenv("BELAY_HANG_TIMEOUT", "1", 1);
    assert_ok(perform('l'));
    assert_code(aclrtSetDevice(0), 507046);
    assert_contains(aclGetRecentErrMsg(), "aclrtSnapShotProcessUnlock");
}

/* While the process is locked, only another one can change its memory. */
static void overwrite_when_told(int from_parent, int to_parent)
{
    char key[65];
    void *block;
    bool done = read(from_parent, key, sizeof(key)) == sizeof(key) && !aclrtSetDevice(0) &&
                !aclrtIpcMemImportByKey(&block, key, 0) && !aclrtMemset(block, 64, 9, 64) &&
                !aclrtIpcMemClose(key);
    _exit(write(to_parent, &done, sizeof(done)) != sizeof(done));
}

static const struct {
    bool restores;
    char byte;
} endings[] = {{true, 7}, {false, 9}};

TEST_ROWS(restore_brings_back_the_bytes, endings)
{
    int down[2], up[2];
    assert_true(pipe(down) == 0 && pipe(up) == 0);
    if (fork() == 0)
        overwrite_when_told(down[0], up[1]);

    void *block;
    char key[65], byte;
    bool overwritten;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtMalloc(&block, 2 << 20, ACL_MEM_MALLOC_HUGE_FIRST));
    assert_ok(aclrtIpcMemGetExportKey(block, 2 << 20, key, sizeof(key),
                                      ACL_RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION));
    assert_ok(aclrtMemsetAsync(block, 64, 7, 64, NULL));
    assert_ok(perform('l'));
    assert_ok(perform('b'));
    assert_int_equal(write(down[1], key, sizeof(key)), sizeof(key));
    assert_true(read(up[0], &overwritten, 1) == 1 && overwritten);
    if (row->restores)
        assert_ok(perform('r'));
    assert_ok(perform('u'));
    assert_ok(aclrtMemcpy(&byte, 1, block, 1, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_int_equal(byte, row->byte);
}

TEST(a_snapshot_takes_a_mapping_that_has_no_access)
{
    enum {
        SIZE = 2 << 20
    };
    aclrtPhysicalMemProp properties = {.memAttr = ACL_HBM_MEM_HUGE,
                                       .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    aclrtDrvMemHandle handle;
    char *range, byte;
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtMallocPhysical(&handle, SIZE, &properties, 0));
    assert_ok(aclrtReserveMemAddress((void **)&range, (size_t)2 * SIZE, 0, NULL, 0));
    assert_ok(aclrtMapMem(range, SIZE, 0, handle, 0));
    assert_ok(aclrtMemMapNoAccess(range + SIZE, SIZE, 0, handle, 0));
    assert_ok(aclrtMemset(range, 1, 7, 1));
    for (const char *step = "lbru"; *step; step++)
        assert_ok(perform(*step));
    assert_ok(aclrtMemcpy(&byte, 1, range, 1, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_int_equal(byte, 7);
}
