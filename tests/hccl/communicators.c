/* Making communicators, and the rules of each call. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hccl/ranks.h"

#define INT32 HCCL_DATA_TYPE_INT32
#define SUM HCCL_REDUCE_SUM

#define assert_refused(call, code, words)                                                          \
    (assert_code(call, code), assert_contains(aclGetRecentErrMsg(), words))

static int32_t sum_of(const struct rank *rank, HcclComm comm, int32_t own)
{
    int32_t *word = upload(&own, sizeof(own));
    assert_ok(HcclAllReduce(word, word, 1, INT32, SUM, comm, rank->stream));
    return *(const int32_t *)download(rank, word, sizeof(own));
}

TEST(the_config_has_the_vendors_layout)
{
    assert_int_equal(sizeof(HcclCommConfig), 2240);
    assert_int_equal(offsetof(HcclCommConfig, hcclExecTimeOut), 316);
    assert_int_equal(offsetof(HcclCommConfig, hcclBufferName), 2098);
    assert_int_equal(sizeof(HcclSendRecvItem), 32);
    assert_int_equal(HcclGetCommConfigCapability(), 12);
    assert_string_equal(HcclGetErrorString(HCCL_E_TIMEOUT), "timed out");
}

static void split(struct rank *rank)
{
    HcclCommConfig config;
    HcclCommConfigInit(&config);
    uint32_t members[] = {rank->id % 2 + 2, rank->id % 2}, number;
    char name[COMM_NAME_MAX_LENGTH];
    HcclComm half = NULL, again;
    assert_ok(HcclCreateSubCommConfig(&rank->comm, 0, NULL, UINT32_MAX, 0, &config, &half));
    assert_null(half);
    for (int round = 0; round < 3; round++) {
        assert_ok(HcclCreateSubCommConfig(&rank->comm, 2, members, 5 + rank->id % 2, rank->id < 2,
                                          &config, &half));
        assert_ok(HcclGetRankId(half, &number));
        assert_int_equal(number, rank->id < 2);
        assert_ok(HcclGetRankSize(half, &number));
        assert_int_equal(number, 2);
        assert_ok(HcclGetCommName(half, name));
        assert_contains(name, rank->id % 2 ? "_sub_6" : "_sub_5");
        assert_ok(HcclCommGetHandleWithName(name, &again));
        assert_ptr_equal(again, half);
        assert_int_equal(sum_of(rank, half, 1 << rank->id), rank->id % 2 ? 10 : 5);
        assert_refused(HcclCreateSubCommConfig(&half, 1, &(uint32_t){0}, 9, 0, &config, &again),
                       HCCL_E_PARA, "itself a sub-communicator");
        assert_ok(HcclCommDestroy(half));
    }
}

TEST(sub_communicators_are_independent)
{
    assert_ranks_pass((struct world){4, 2}, split, NULL);
}

static const char *const tables[] = {
    "{\"status\": \"completed\", \"version\": \"1.0\", \"server_count\": \"1\", \"server_list\": "
    "[{\"server_id\": \"node\", \"device\": ["
    "{\"device_id\": \"1\", \"rank_id\": \"1\"}, {\"device_id\": \"0\", \"rank_id\": \"0\"}]}]}",
    /* As an editor on Windows saves it, and with two servers that are both this host. */
    "\xef\xbb\xbf{\"status\": \"completed\",\r\n\"version\": \"1.2\", \"server_list\": "
    "[{\"server_id\": \"a\", \"device\": [{\"device_id\": 0, \"rank_id\": 0}]},"
    "{\"server_id\": \"b\", \"device\": [{\"device_id\": 1, \"rank_id\": 1}]}]}\r\n",
    "{\"version\": \"2.0\", \"rank_count\": 2, \"rank_list\": [{\"rank_id\": 0, \"device_id\": 0}, "
    "{\"rank_id\": 1, \"device_id\": 1}]}",
    "{\"status\": \"completed\", \"group_count\": \"1\", \"group_list\": [{\"instance_list\": "
    "[{\"server_id\": \"a\", \"devices\": [{\"device_id\": \"0\"}, {\"device_id\": \"1\"}]}]}]}",
};

static void use_table(struct rank *rank)
{
    char name[COMM_NAME_MAX_LENGTH];
    for (int round = 0; round < 2; round++) {
        assert_ok(HcclCommDestroy(rank->comm));
        assert_ok(HcclCommInitClusterInfo("table.json", rank->id, &rank->comm));
        assert_int_equal(sum_of(rank, rank->comm, (int32_t)rank->id + 3), 7);
    }
    assert_ok(HcclGetCommName(rank->comm, name));
    assert_string_equal(name, "hccl_world_group");
    assert_refused(HcclCommInitClusterInfo("table.json", rank->id, &(HcclComm){0}), HCCL_E_PARA,
                   "already");
}

TEST_ROWS(a_rank_table_makes_a_communicator, tables)
{
    /* Jobs with one table are told apart by this. */
    char port[16];
    snprintf(port, sizeof(port), "%d", getpid());
    setenv("MASTER_PORT", port, 1);
    write_text_file("table.json", *row);
    assert_bare_ranks_pass((struct world){2, 2}, use_table, NULL);
}

#define SERVER(devices)                                                                            \
    "{\"status\": \"completed\", \"server_list\": [{\"server_id\": \"a\", \"device\": [" devices   \
    "]}]}"

static const struct {
    const char *text, *words;
    int code;
} bad_tables[] = {
    {"{\"status\": ", "line 1, column", HCCL_E_PARA},
    {"[]", "\"status\" is missing", HCCL_E_PARA},
    {"{\"status\": \"initializing\"}", "\"status\" is initializing", HCCL_E_PARA},
    {SERVER(""), "\"device\" must be a list", HCCL_E_PARA},
    {SERVER("{\"rank_id\": \"0\"}"), "\"device_id\" is missing", HCCL_E_PARA},
    {SERVER("{\"rank_id\": \"zero\", \"device_id\": 0}"), "\"rank_id\" must be a number",
     HCCL_E_PARA},
    {SERVER("{\"rank_id\": 1, \"device_id\": 0}"), "none has \"rank_id\" 0", HCCL_E_PARA},
    {SERVER("{\"rank_id\": 0, \"device_id\": 4}, {\"rank_id\": 1, \"device_id\": 4}"),
     "the same \"device_id\"", HCCL_E_PARA},
    {SERVER("{\"rank_id\": 0, \"device_id\": 0}"), "the logical id 0 and the physical id 4",
     HCCL_E_UNAVAIL},
};

TEST_ROWS(a_bad_rank_table_is_refused_by_its_field, bad_tables)
{
    setenv("ASCEND_RT_VISIBLE_DEVICES", "4,5", 1);
    write_text_file("table.json", row->text);
    assert_ok(aclrtSetDevice(0));
    assert_refused(HcclCommInitClusterInfo("table.json", 0, &(HcclComm){0}), row->code, row->words);
}

static void share_a_device(struct rank *rank)
{
    assert_ok(aclrtSetDevice(0));
    assert_refused(HcclCommInitRootInfo(2, root_info, rank->id, &rank->comm), HCCL_E_PARA,
                   "ranks 0 and 1 are both on physical device 0 of one host");
    assert_ok(aclrtResetDevice(0));
    assert_ok(aclrtSetDevice((int32_t)rank->id));
}

static void disagree_on_the_size(struct rank *rank)
{
    assert_refused(HcclCommInitRootInfo(2 + rank->id, root_info, rank->id, &rank->comm),
                   HCCL_E_PARA, "disagree on their number");
    meet_other_ranks();
}

static void take_one_rank_twice(struct rank *rank)
{
    assert_refused(HcclCommInitRootInfo(2, root_info, 1, &rank->comm), HCCL_E_PARA,
                   "rank 1 is given twice");
    meet_other_ranks();
}

static rank_function *const misfits[] = {share_a_device, disagree_on_the_size, take_one_rank_twice};

TEST_ROWS(ranks_that_do_not_fit_together_all_fail, misfits)
{
    assert_bare_ranks_pass((struct world){2, 2}, *row, NULL);
}

static HcclComm alone(void)
{
    HcclRootInfo info;
    HcclComm comm;
    assert_ok(HcclGetRootInfo(&info));
    assert_ok(HcclCommInitRootInfo(1, &info, 0, &comm));
    return comm;
}

TEST(bad_arguments_give_the_vendors_codes)
{
    HcclRootInfo info;
    HcclComm comm;
    HcclCommConfig config = {0};
    aclrtStream stream;
    assert_code(HcclGetRootInfo(&info), HCCL_E_RUNTIME);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(HcclGetRootInfo(&info));
    assert_code(HcclCommInitRootInfo(1, NULL, 1, &comm), HCCL_E_PARA);
    assert_code(HcclCommInitRootInfo(1, NULL, 0, &comm), HCCL_E_PTR);
    assert_refused(HcclCommInitRootInfoConfig(1, &info, 0, &config, &comm), HCCL_E_PARA,
                   "HcclCommConfigInit");
    info.internal[30] ^= 1;
    assert_refused(HcclCommInitRootInfo(1, &info, 0, &comm), HCCL_E_PARA,
                   "not as HcclGetRootInfo wrote it");
    info.internal[30] ^= 1;
    setenv("HCCL_CONNECT_TIMEOUT", "5", 1);
    assert_refused(HcclCommInitRootInfo(1, &info, 0, &comm), HCCL_E_PARA, "from 120 to 7200");
    unsetenv("HCCL_CONNECT_TIMEOUT");

    comm = alone();
    void *word = zeros(16);
    assert_ok(HcclAllReduce(NULL, NULL, 0, HCCL_DATA_TYPE_RESERVED, SUM, NULL, NULL));
    assert_code(HcclAllReduce(word, word, 1, INT32, SUM, comm, NULL), HCCL_E_PTR);
    assert_code(HcclAllReduce(word, NULL, 1, INT32, SUM, comm, stream), HCCL_E_PTR);
    assert_code(HcclAllReduce(word, word, UINT64_C(1) << 35, INT32, SUM, comm, stream),
                HCCL_E_PARA);
    assert_code(HcclBroadcast(word, 1, INT32, 1, comm, stream), HCCL_E_PARA);
    assert_code(HcclAlltoAll(word, 1, INT32, word, 1, INT32, comm, stream), HCCL_E_PARA);
    assert_code(HcclSend(word, 1, INT32, 0, comm, stream), HCCL_E_NOT_SUPPORT);
    assert_code(HcclGroupEnd(), HCCL_E_NOT_SUPPORT);
    assert_refused(HcclAllReduce(word, word, 1, HCCL_DATA_TYPE_FP64, SUM, comm, stream),
                   HCCL_E_NOT_SUPPORT,
                   "Ascend910B3 cannot reduce FP64 (10) with SUM here; it takes INT8, INT16, "
                   "INT32, FP16, FP32, INT64, BFP16");
    assert_ok(HcclCommSuspend(comm));
    assert_code(HcclBarrier(comm, stream), HCCL_E_SUSPENDING);
    assert_ok(HcclCommResume(comm));
    assert_ok(HcclBarrier(comm, stream));

    HcclCommSymWindow window, found;
    size_t offset;
    assert_ok(HcclCommSymWinRegister(comm, word, 16, &window, 1));
    assert_ok(HcclCommSymWinGet(comm, (char *)word + 4, 12, &found, &offset));
    assert_true(found == window && offset == 4);
    assert_ok(HcclCommSymWinDeregister(window));
    assert_code(HcclCommSymWinGet(comm, word, 4, &found, &offset), HCCL_E_NOT_FOUND);

    HcclConfigValue value;
    assert_code(HcclSetConfig(HCCL_DETERMINISTIC, (HcclConfigValue){3}), HCCL_E_PARA);
    assert_ok(HcclSetConfig(HCCL_DETERMINISTIC, (HcclConfigValue){1}));
    assert_ok(HcclGetConfig(HCCL_DETERMINISTIC, &value));
    assert_int_equal(value.value, 1);
    assert_ok(aclrtSynchronizeStream(stream));
    assert_ok(HcclCommDestroy(comm));
    assert_refused(HcclBarrier(comm, stream), HCCL_E_PARA, "destroyed");
}

TEST(communicators_that_are_never_destroyed_use_up_the_device)
{
    setenv("BELAY_MEMORY", "1G", 1);
    assert_ok(aclrtSetDevice(0));
    for (int step = 0; step < 5; step++)
        assert_ok(HcclCommDestroy(alone()));
    alone();
    alone();
    HcclRootInfo info;
    assert_ok(HcclGetRootInfo(&info));
    assert_refused(HcclCommInitRootInfo(1, &info, 0, &(HcclComm){0}), HCCL_E_OOM,
                   "has made 7, and the 2 that are alive on this device hold 800 MiB");
}

static void drive_two_ranks(const void *in_groups)
{
    HcclComm comms[2];
    aclrtStream streams[2];
    int32_t *words[2], sum;
    assert_ok(HcclCommInitAll(2, (int32_t[]){0, 1}, comms));
    if (in_groups)
        assert_ok(HcclGroupStart());
    for (int32_t device = 0; device < 2; device++) {
        assert_ok(aclrtSetDevice(device));
        assert_ok(aclrtCreateStream(&streams[device]));
        words[device] = upload(&(int32_t){device + 3}, 4);
        assert_ok(HcclAllReduce(words[device], words[device], 1, INT32, SUM, comms[device],
                                streams[device]));
    }
    if (in_groups)
        assert_ok(HcclGroupEnd());
    for (int32_t device = 0; device < 2; device++) {
        assert_ok(aclrtSetDevice(device));
        assert_ok(aclrtSynchronizeStream(streams[device]));
        assert_ok(aclrtMemcpy(&sum, 4, words[device], 4, ACL_MEMCPY_DEVICE_TO_HOST));
        assert_int_equal(sum, 7);
        assert_ok(HcclCommDestroy(comms[device]));
    }
}

TEST(one_thread_can_drive_two_ranks_only_in_a_group)
{
    stay_unchecked();
    setenv("BELAY_CHECK", "1", 1);
    check_outcome(run_in_child(drive_two_ranks, "in groups"), __FILE__, __LINE__);
    assert_contains(run_in_child(drive_two_ranks, NULL).output,
                    "one thread makes the first calls of ranks 0 and 1");
}

static int count_entries(const char *path)
{
    int count = 0;
    DIR *directory = opendir(path);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

TEST(a_destroyed_communicator_leaves_no_descriptor_or_mapping)
{
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtFree(zeros(400 << 10)));
    const int descriptors = count_entries("/proc/self/fd");
    for (int step = 0; step < 20; step++)
        assert_ok(HcclCommDestroy(alone()));
    /* The meetings end by themselves; the test's own timeout bounds this. */
    while (count_entries("/proc/self/fd") > descriptors + 2 ||
           strstr(read_text_file("/proc/self/maps"), "belay-hccl"))
        usleep(10000);
}
