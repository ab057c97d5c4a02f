/* Memory keys and shareable handles. */
#include <dirent.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "memory/fixture.h"
#include "sharing/peer.h"

#define LISTED_ONLY 0
#define ANYONE 1
#define FABRIC ACL_MEM_SHARE_HANDLE_TYPE_FABRIC

static int32_t init_pid[32] = {1};
static aclrtDrvMemHandle handle;
static uint64_t shareable;

static char *key_of(char *block, size_t size, uint64_t flags)
{
    assert_ok(aclrtIpcMemGetExportKey(block, size, f.key, sizeof f.key, flags));
    return f.key;
}

static char *key(uint64_t flags)
{
    return key_of(f.device, SIZE, flags);
}

static char *closed(char *text)
{
    assert_ok(aclrtIpcMemClose(text));
    return text;
}

static char *mistyped(char *text)
{
    char *last = text + strlen(text) - 1;
    *last = *last == '0' ? '1' : '0';
    return text;
}

static char *imported(void)
{
    assert_ok(aclrtIpcMemImportByKey(&f.out, key(ANYONE), 0));
    return f.out;
}

static aclError export_key(void *address, size_t size, size_t room, uint64_t flags)
{
    return aclrtIpcMemGetExportKey(address, size, f.key, room, flags);
}

static aclrtDrvMemHandle physical(void)
{
    aclrtPhysicalMemProp properties = {.memAttr = ACL_HBM_MEM_HUGE,
                                       .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    assert_ok(aclrtMallocPhysical(&handle, SHARED_SIZE, &properties, 0));
    return handle;
}

static aclError export_handle(aclrtDrvMemHandle which, uint64_t flags)
{
    return aclrtMemExportToShareableHandle(which, ACL_MEM_HANDLE_TYPE_NONE, flags, &shareable);
}

static uint64_t shared(uint64_t flags)
{
    assert_ok(export_handle(physical(), flags));
    return shareable;
}

static uint64_t released(uint64_t number)
{
    assert_ok(aclrtFreePhysical(handle));
    return number;
}

static aclError import_batch(void)
{
    size_t one = 1;
    aclrtMemcpyBatchAttr upward = {.dstLoc.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    return aclrtMemcpyBatchV2((void *[]){imported()}, &one, (void *[]){f.pinned}, &one, 1, &upward,
                              &(size_t){0}, 1);
}

static aclError export_small_blocks_of_huge_pages(void)
{
    aclError err = ACL_SUCCESS;
    for (int i = 0; !err && i < 2; i++) {
        void *block;
        assert_ok(aclrtMalloc(&block, 4096, ACL_MEM_MALLOC_HUGE_ONLY));
        err = export_key(block, 4096, 65, 0);
    }
    return err;
}

static const char long_key[] = "01234567890123456789012345678901234567890123456789012345678901234";

// clang-format off
ROW(export_null,        PLAIN,      100000, "NULL",          export_key(NULL, 1, 65, 0))
ROW(export_empty,       PLAIN,      107000, "size is 0",     export_key(f.device, 0, 65, 0))
ROW(export_flags,       PLAIN,      107000, "flags",         export_key(f.device, 1, 65, 2))
ROW(export_short_key,   PLAIN,      107000, "len is 64",     export_key(f.device, 1, 64, 0))
ROW(export_misaligned,  PLAIN,      507899, "not aligned",   export_key(f.device + 512, 1, 65, 0))
ROW(export_huge_page,   PLAIN,      507899, "2097152",       export_key(new_device(4 * MIB) + 4096, 1, 65, 0))
ROW(export_huge_only,   PLAIN,      0,      "",              export_small_blocks_of_huge_pages())
ROW(export_too_much,    PLAIN,      507899, "past its end",  export_key(f.device, 2 * SIZE, 65, 0))
ROW(export_host,        PLAIN,      507899, "not a device",  export_key(f.pinned, 1, 65, 0))
ROW(export_read_only,   PLAIN,      507899, "read-only",     export_key(new_read_only(), 1, 65, 0))
ROW(export_imported,    PLAIN,      507899, "import",        export_key(imported(), 1, 65, 0))
ROW(list_nobody,        PLAIN,      107000, "num is 0",      aclrtIpcMemSetImportPid(key(LISTED_ONLY), init_pid, 0))
ROW(list_too_many,      PLAIN,      107000, "num is 32",     aclrtIpcMemSetImportPid(key(LISTED_ONLY), init_pid, 32))
ROW(list_unknown,       PLAIN,      507899, "no such",       aclrtIpcMemSetImportPid(mistyped(key(LISTED_ONLY)), init_pid, 1))
ROW(list_only_self,     PLAIN,      507899, "own",           aclrtIpcMemSetImportPid(key(LISTED_ONLY), &(int32_t){getpid()}, 1))
ROW(list_open_key,      PLAIN,      207006, "no whitelist",  aclrtIpcMemSetImportPid(key(ANYONE), init_pid, 1))
ROW(import_null,        PLAIN,      100000, "NULL",          aclrtIpcMemImportByKey(&f.out, NULL, 0))
ROW(import_flags,       PLAIN,      107000, "flags",         aclrtIpcMemImportByKey(&f.out, key(ANYONE), 2))
ROW(import_empty,       PLAIN,      107000, "1 to 64",       aclrtIpcMemImportByKey(&f.out, "", 0))
ROW(import_long,        PLAIN,      107000, "1 to 64",       aclrtIpcMemImportByKey(&f.out, long_key, 0))
ROW(import_garbage,     PLAIN,      507899, "none that",     aclrtIpcMemImportByKey(&f.out, "hello", 0))
ROW(import_mistyped,    PLAIN,      507899, "does not know", aclrtIpcMemImportByKey(&f.out, mistyped(key(ANYONE)), 0))
ROW(import_closed,      PLAIN,      507899, "does not know", aclrtIpcMemImportByKey(&f.out, closed(key(ANYONE)), 0))
ROW(import_freed,       PLAIN,      507899, "does not know", (key(ANYONE), freed(f.device), aclrtIpcMemImportByKey(&f.out, f.key, 0)))
ROW(import_no_context,  NO_CONTEXT, 107002, "context",       aclrtIpcMemImportByKey(&f.out, "hello", 0))
ROW(import_not_freed,   PLAIN,      107000, "IpcMemClose",   aclrtFree(imported()))
ROW(import_in_batch,    PLAIN,      207000, "imported",      import_batch())
ROW(close_twice,        PLAIN,      507899, "closed",        aclrtIpcMemClose(closed(key(ANYONE))))
ROW(close_keeps_block,  PLAIN,      0,      "",              (closed(key(ANYONE)), aclrtFree(f.device)))
ROW(link_null,          PLAIN,      107000, "NULL",          aclrtIpcMemSetAttr(NULL, ACL_RT_IPC_MEM_ATTR_ACCESS_LINK, 0))
ROW(link_a2,            PLAIN,      207000, "super-pod",     aclrtIpcMemSetAttr(key(ANYONE), ACL_RT_IPC_MEM_ATTR_ACCESS_LINK, 0))
ROW(link_a3,            ON_A3,      0,      "",              aclrtIpcMemSetAttr(key(ANYONE), ACL_RT_IPC_MEM_ATTR_ACCESS_LINK, 1))
ROW(servers_null,       PLAIN,      107000, "NULL",          aclrtIpcMemImportPidInterServer(key(LISTED_ONLY), NULL, 1))
ROW(servers_a3,         ON_A3,      207000, "one server",    aclrtIpcMemImportPidInterServer(key(LISTED_ONLY), &(aclrtServerPid){0, init_pid, 1}, 1))

ROW(handle_type,        PLAIN,      100000, "handleType",    aclrtMemExportToShareableHandle(physical(), ACL_MEM_HANDLE_TYPE_POSIX, 0, &shareable))
ROW(handle_flags,       PLAIN,      107000, "flags",         export_handle(physical(), 2))
ROW(handle_share_type,  PLAIN,      107000, "shareType",     aclrtMemExportToShareableHandleV2(physical(), 0, (aclrtMemSharedHandleType)3, &shareable))
ROW(handle_twice,       PLAIN,      507899, "already",       (shared(ANYONE), export_handle(handle, ANYONE)))
ROW(handle_list_nobody, PLAIN,      100000, "pidNum",        aclrtMemSetPidToShareableHandle(shared(LISTED_ONLY), init_pid, 0))
ROW(handle_list_stale,  PLAIN,      107017, "no such",       aclrtMemSetPidToShareableHandle(shared(LISTED_ONLY) ^ 1, init_pid, 1))
ROW(handle_list_open,   PLAIN,      207006, "no whitelist",  aclrtMemSetPidToShareableHandle(shared(ANYONE), init_pid, 1))
ROW(handle_import_flag, PLAIN,      100000, "flags",         aclrtMemImportFromShareableHandleV2(&shareable, ACL_MEM_SHARE_HANDLE_TYPE_DEFAULT, 1, &f.out))
ROW(handle_bad_device,  PLAIN,      107001, "99",            aclrtMemImportFromShareableHandle(shared(ANYONE), 99, &f.out))
ROW(handle_unknown,     PLAIN,      107017, "no process",    aclrtMemImportFromShareableHandle(0, 0, &f.out))
ROW(handle_not_fabric,  PLAIN,      107017, "FABRIC",        aclrtMemImportFromShareableHandleV2(f.pageable, FABRIC, 0, &f.out))
ROW(handle_released,    PLAIN,      107017, "does not know", aclrtMemImportFromShareableHandle(released(shared(ANYONE)), 1, &f.out))
ROW(handle_own,         PLAIN,      507899, "itself",        aclrtMemImportFromShareableHandle(shared(ANYONE), 0, &f.out))
ROW(handle_own_to_peer, PLAIN,      0,      "",              aclrtMemImportFromShareableHandle(shared(LISTED_ONLY), 1, &f.out))
// clang-format on

TEST(only_listed_processes_see_a_block)
{
    stay_unchecked(); /* a peer uses a block that it has closed */
    fixture_open();
    struct peer *listed = peer_start(0);
    struct peer *stranger = peer_start(0);
    char *block = new_device(2 * SHARED_SIZE);
    assert_ok(aclrtMemset(block + SHARED_SIZE, SHARED_SIZE, 5, SHARED_SIZE));
    key_of(block + SHARED_SIZE, SHARED_SIZE, LISTED_ONLY);
    assert_code(ask_with_key(listed, IMPORT_BLOCK, 0, f.key), 507899);

    assert_ok(aclrtIpcMemSetImportPid(f.key, &listed->pid, 1));
    assert_code(ask_with_key(stranger, IMPORT_BLOCK, 0, f.key), 507899);
    assert_contains(stranger->last.error, "whitelist");
    assert_ok(ask(listed, IMPORT_BLOCK, 0));
    assert_int_equal(ask(listed, READ_LAST_BYTE, 0), 5);
    assert_ok(ask(listed, FILL, 6));
    assert_true(is_filled(block, SHARED_SIZE, 0) && is_filled(block + SHARED_SIZE, SHARED_SIZE, 6));
    assert_ok(ask(listed, CLOSE_BLOCK, 0));
    assert_code(ask(listed, FILL, 7), 507899);
    peer_dismiss(listed);
}

TEST(another_user_is_refused)
{
    if (geteuid() != 0)
        skip(); /* only root can start a process of another user */
    fixture_open();
    struct peer *peer = peer_start(0);
    assert_ok(ask(peer, BECOME_USER, 65534));
    assert_code(ask_with_key(peer, IMPORT_BLOCK, 0, key(ANYONE)), 507899);
    assert_contains(peer->last.error, "another user");
    assert_ok(ask(peer, BECOME_USER, 0));
    assert_ok(ask(peer, IMPORT_BLOCK, 0));
}

TEST(importer_on_another_device_needs_peer_access_and_a_stream)
{
    fixture_open();
    struct peer *peer = peer_start(1);
    char *block = new_device(SHARED_SIZE);
    assert_ok(aclrtMemsetAsync(block, SHARED_SIZE, 5, SHARED_SIZE, f.stream));
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_ok(ask_with_key(peer, IMPORT_BLOCK, 0, key_of(block, SHARED_SIZE, ANYONE)));
    assert_code(ask(peer, READ_LAST_BYTE, 0), 507013);
    assert_ok(ask(peer, IMPORT_BLOCK, ACL_RT_IPC_MEM_IMPORT_FLAG_ENABLE_PEER_ACCESS));
    assert_int_equal(ask(peer, READ_LAST_BYTE, 0), 5);
    assert_code(ask(peer, FILL, 6), 507899);
}

TEST(each_import_needs_its_own_close_and_queued_work_survives_the_last)
{
    errs_on_purpose("use-after-free");
    fixture_open();
    struct peer *peer = peer_start(0);
    assert_ok(ask(peer, EXPORT_BLOCK, ANYONE));
    void *first;
    void *second;
    assert_ok(aclrtIpcMemImportByKey(&first, peer->last.key, 0));
    assert_ok(aclrtIpcMemImportByKey(&second, peer->last.key, 0));
    assert_ptr_equal(first, second);
    assert_int_equal(attributes_of(first).location.type, ACL_MEM_LOCATION_TYPE_DEVICE);
    closed(peer->last.key);

    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtMemsetAsync(first, SHARED_SIZE, 9, SHARED_SIZE, f.stream));
    closed(peer->last.key);
    assert_code(aclrtFree(first), 107000);
    assert_code(aclrtIpcMemClose(peer->last.key), 507899);
    release_stream(hold);
    assert_ok(aclrtSynchronizeStream(f.stream));
    assert_int_equal(ask(peer, READ_LAST_BYTE, 0), 9);
}

TEST(a_block_is_not_reused_until_its_importer_has_gone)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    char *block = new_device(SHARED_SIZE);
    assert_ok(ask_with_key(peer, IMPORT_BLOCK, 0, key_of(block, SHARED_SIZE, ANYONE)));
    freed(block);
    assert_ptr_not_equal(new_device(SHARED_SIZE), block);
    assert_code(ask(peer, FILL, 5), 507899);

    peer_kill(peer);
    while (freed(new_device(SHARED_SIZE)) != block)
        usleep(1000);
}

TEST(an_exporter_that_closes_its_key_takes_the_memory_from_the_importer)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    char *offered = key_of(new_device(SHARED_SIZE), SHARED_SIZE, ANYONE);
    assert_ok(ask_with_key(peer, IMPORT_BLOCK, 0, offered));
    assert_ok(ask(peer, FILL, 5));
    closed(offered);
    assert_code(ask(peer, FILL, 6), 507899);
}

TEST(work_that_was_queued_before_the_exporter_ended_still_finds_the_memory)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    assert_ok(ask(peer, EXPORT_BLOCK, ANYONE));
    assert_ok(ask(peer, FILL, 5));
    assert_ok(aclrtIpcMemImportByKey(&f.out, peer->last.key, 0));
    aclrtEvent hold = hold_stream(f.stream);
    assert_ok(aclrtMemcpyAsync(f.device, SIZE, f.out, SIZE, D2D, f.stream));
    peer_kill(peer);
    assert_ok(
        WRONG("use-after-free", aclrtMemcpyAsync(f.device2, SIZE, f.out, SIZE, D2D, f.stream)));
    release_stream(hold);
    assert_refused(aclrtSynchronizeStream(f.stream), 507013, "its exporter has closed");
    assert_true(is_filled(f.device, SIZE, 5));
}

TEST(sockets_that_the_program_has_replaced_are_left_alone)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    bool is_programs[1024];
    struct stat info;
    for (size_t fd = 0; fd < sizeof is_programs; fd++)
        is_programs[fd] = fstat((int)fd, &info) == 0;
    assert_ok(ask_with_key(peer, IMPORT_BLOCK, 0, key(ANYONE)));
    assert_ok(ask(peer, CLOSE_BLOCK, 0));
    assert_ok(ask(peer, EXPORT_BLOCK, ANYONE));
    assert_ok(aclrtIpcMemImportByKey(&f.out, peer->last.key, 0));

    int ends[2], replaced[16], count = 0;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    is_programs[ends[0]] = is_programs[ends[1]] = true;
    assert_int_equal(write(ends[1], "precious", 8), 8);
    for (size_t fd = 0; fd < sizeof is_programs; fd++)
        if (!is_programs[fd] && fstat((int)fd, &info) == 0 && S_ISSOCK(info.st_mode))
            replaced[count++] = dup2(ends[0], (int)fd);
    assert_true(count >= 2);
    closed(peer->last.key);
    assert_refused(export_key(f.device2, SIZE, sizeof f.key, ANYONE), 507899,
                   "has closed a descriptor");
    assert_ok(aclrtResetDevice(0));

    char text[16];
    assert_int_equal(recv(ends[1], text, sizeof text, MSG_DONTWAIT), -1);
    assert_int_equal(recv(ends[0], text, sizeof text, MSG_DONTWAIT), 8);
    while (count)
        assert_int_equal(close(replaced[--count]), 0);
}

static size_t count_entries(const char *path)
{
    DIR *directory = opendir(path);
    size_t count = 0;
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        count += strcmp(path, ".") == 0 || strstr(entry->d_name, "belay");
    if (directory)
        closedir(directory);
    return count;
}

TEST(killed_exporter_takes_its_memory_along_and_leaves_nothing_behind)
{
    setenv("TMPDIR", ".", true);
    size_t entries = count_entries(".") + count_entries("/dev/shm");
    fixture_open();
    struct peer *peer = peer_start(0);
    assert_ok(ask(peer, EXPORT_BLOCK, ANYONE));
    assert_ok(ask(peer, FILL, 5));
    assert_ok(aclrtIpcMemImportByKey(&f.out, peer->last.key, 0));
    assert_true(is_filled(f.out, SHARED_SIZE, 5));
    peer_kill(peer);

    assert_refused(WRONG("use-after-free", aclrtMemcpy(f.pinned, 1, f.out, 1, D2H)), 507899,
                   "its exporter has closed");
    assert_refused(aclrtIpcMemImportByKey(&f.out, peer->last.key, 0), 507899, "has ended");
    closed(peer->last.key);
    assert_refused(aclrtIpcMemImportByKey(&f.out, peer->last.key, 0), 507899, "has ended");
    assert_int_equal(count_entries(".") + count_entries("/dev/shm"), entries);
}

TEST(stopped_exporter_blocks_an_importer_only_for_a_while)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    assert_ok(ask(peer, EXPORT_BLOCK, ANYONE));
    siginfo_t info;
    kill(peer->pid, SIGSTOP);
    assert_int_equal(waitid(P_PID, (id_t)peer->pid, &info, WSTOPPED), 0);
    assert_refused(aclrtIpcMemImportByKey(&f.out, peer->last.key, 0), 507899, "did not answer");
    kill(peer->pid, SIGCONT);
    assert_ok(aclrtIpcMemImportByKey(&f.out, peer->last.key, 0));
}

TEST(reset_closes_imports_and_revokes_keys)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    assert_ok(ask(peer, EXPORT_BLOCK, ANYONE));
    assert_ok(aclrtIpcMemImportByKey(&f.out, peer->last.key, 0));
    key(ANYONE);
    assert_ok(aclrtResetDevice(0));
    assert_code(aclrtIpcMemClose(peer->last.key), 507899);
    assert_code(ask_with_key(peer, IMPORT_BLOCK, 0, f.key), 507899);
}

static char *mapped(aclrtDrvMemHandle which)
{
    assert_ok(aclrtReserveMemAddress(&f.out, SHARED_SIZE, 0, NULL, 0));
    assert_ok(aclrtMapMem(f.out, SHARED_SIZE, 0, which, 0));
    return f.out;
}

TEST(shareable_handle_outlives_its_exporter)
{
    fixture_open();
    struct peer *peer = peer_start(1);
    shared(LISTED_ONLY);
    char *memory = mapped(handle);
    assert_code(ask(peer, IMPORT_HANDLE, shareable), 507899);
    assert_code(ask(peer, LIST_ON_HANDLE, shareable), 507899);
    assert_ok(aclrtMemSetPidToShareableHandle(shareable, &peer->pid, 1));
    assert_ok(ask(peer, IMPORT_HANDLE, shareable));
    assert_ok(ask(peer, FILL, 5));
    assert_true(is_filled(memory, SHARED_SIZE, 5));

    assert_ok(aclrtResetDevice(0));
    assert_int_equal(ask(peer, READ_LAST_BYTE, 0), 5);
}

TEST(fabric_handle_of_host_memory)
{
    fixture_open();
    struct peer *peer = peer_start(0);
    aclrtPhysicalMemProp on_host = {.memAttr = ACL_MEM_NORMAL};
    assert_ok(aclrtMallocPhysical(&handle, 1, &on_host, 0));
    assert_ok(aclrtMemExportToShareableHandleV2(handle, LISTED_ONLY, FABRIC, peer->last.key));
    assert_ok(aclrtMemSetPidToShareableHandleV2(peer->last.key, FABRIC, &peer->pid, 1));
    assert_ok(ask(peer, IMPORT_HANDLE, 0));
    mapped(handle)[SHARED_SIZE - 1] = 5;
    assert_int_equal(ask(peer, READ_LAST_BYTE, 0), 5);
}

TEST(own_and_imported_handles_cannot_share_a_reservation)
{
    fixture_open();
    aclrtDrvMemHandle import;
    aclrtPhysicalMemProp on_second = {.memAttr = ACL_MEM_HUGE,
                                      .location = {1, ACL_MEM_LOCATION_TYPE_DEVICE}};
    assert_ok(aclrtMemImportFromShareableHandle(shared(ANYONE), 1, &import));
    assert_ok(aclrtMallocPhysical(&handle, SHARED_SIZE, &on_second, 0));
    assert_ok(aclrtReserveMemAddress(&f.out, 2 * SHARED_SIZE, 0, NULL, 0));
    assert_ok(aclrtMapMem(f.out, SHARED_SIZE, 0, import, 0));
    assert_refused(aclrtMapMem((char *)f.out + SHARED_SIZE, SHARED_SIZE, 0, handle, 0), 507899,
                   "own and imported");
}
