/* Making and destroying communicators. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/hash.h"
#include "base/text.h"
#include "comm/network.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/process/thread.h"
#include "hccl/group.h"
#include "hccl/hccl_comm.h"
#include "hccl/rank_table.h"
#include "hccl/root_info.h"
#include "hccl/settings.h"

static aclError require_device(struct device **out)
{
    struct context *context;
    if (context_current(&context))
        return HCCL_E_RUNTIME;
    *out = context->device;
    return ACL_SUCCESS;
}

static aclError check_rank(uint32_t rank, uint32_t size)
{
    if (rank >= size)
        return fail(HCCL_E_PARA, "there is no rank %u among %u", rank, size);
    if (size > COMM_MAX_RANKS)
        return fail(HCCL_E_PARA, "%u ranks are above Belay's limit of %d", size, COMM_MAX_RANKS);
    return ACL_SUCCESS;
}

static aclError make_key(struct meeting_key *key)
{
    return getentropy(key, sizeof(*key))
               ? fail(HCCL_E_SYSCALL, "the system gives no random numbers")
               : ACL_SUCCESS;
}

static void name_by_key(struct comm_request *request)
{
    if (!*request->settings.name)
        APPEND(request->settings.name, "hccl_%08" PRIx32, (uint32_t)request->key.name);
}

/* By root info. */

HcclResult HcclGetRootInfo(HcclRootInfo *rootInfo)
{
    struct root_info info = {.host = host_identity()};
    struct interface interface;
    aclError err = rootInfo ? require_device(&(struct device *){0}) : fail_null_hccl(rootInfo);
    if (!err)
        err = interface_find(&interface);
    if (!err)
        err = make_key(&info.key);
    if (!err)
        err = board_open_meeting(&info.key);
    if (err)
        return err;
    /* Scripts name an interface even for one host, so a failure waits for a rank that needs it. */
    const char *failure = *interface.name
                              ? network_open_directory(&info.key, &interface, 0, &info.directory)
                              : "neither HCCL_IF_IP nor HCCL_SOCKET_IFNAME is set";
    if (failure) {
        info.directory = (struct sockaddr_storage){0};
        APPEND(info.why_not, "%s", failure);
    }
    root_info_write(info, rootInfo);
    return HCCL_SUCCESS;
}

static aclError find_root(const struct root_info *info, struct comm_request *request)
{
    const bool is_far = info->host != host_identity();
    const aclError err = interface_find(&request->interface);
    if (err)
        return err;
    if (is_far && !info->directory.ss_family)
        return fail(
            HCCL_E_TCP_CONNECT,
            "rootInfo is from another host, which does not listen for others, because there %s",
            info->why_not);
    if (is_far && !*request->interface.name)
        return fail(HCCL_E_TCP_CONNECT, "rootInfo is from another host; name the interface that "
                                        "reaches it in HCCL_IF_IP or HCCL_SOCKET_IFNAME");
    request->key = info->key;
    request->may_open_meeting = is_far;
    if (*request->interface.name)
        request->directory = info->directory;
    return ACL_SUCCESS;
}

static aclError create_by_root_info(uint32_t size, const HcclRootInfo *rootInfo, uint32_t rank,
                                    const HcclCommConfig *config, HcclComm *comm)
{
    struct comm_request request = {.rank = rank, .size = size};
    struct root_info info;
    struct communicator *made;
    aclError err = check_rank(rank, size);
    if (!err && (!rootInfo || !comm))
        err = rootInfo ? fail_null_hccl(comm) : fail_null_hccl(rootInfo);
    if (!err)
        err = root_info_read(rootInfo, &info);
    if (!err)
        err = settings_read(config, &request.settings);
    if (!err)
        err = find_root(&info, &request);
    if (err)
        return err;
    name_by_key(&request);
    err = communicator_create(&request, &made);
    return err ? err : group_await_ranks(made, comm);
}

HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                HcclComm *comm)
{
    return create_by_root_info(nRanks, rootInfo, rank, NULL, comm);
}

HcclResult HcclCommInitRootInfoConfig(uint32_t nRanks, const HcclRootInfo *rootInfo, uint32_t rank,
                                      const HcclCommConfig *config, HcclComm *comm)
{
    return config ? create_by_root_info(nRanks, rootInfo, rank, config, comm)
                  : fail(HCCL_E_PARA, "config is NULL");
}

/* By a rank table. */

static aclError create_without_waiting(const struct comm_request *request, HcclComm *out)
{
    struct communicator *made;
    const aclError err = communicator_create(request, &made);
    if (!err)
        *out = made->object.handle;
    return err;
}

/* By device. The ranks of one communicator have made equally many before it. */
static _Atomic uint64_t made_by_table[OPTIONS_MAX_DEVICES];

/* A table has no secret, so all of the key comes from what its ranks have in common. */
static struct meeting_key key_of_table(const struct rank_table *table, const char *name,
                                       uint16_t port, const struct device *device)
{
    const char *job = getenv("MASTER_PORT");
    const uint64_t parts[] = {table->digest, port, job ? strtoul(job, NULL, 10) : 0,
                              made_by_table[device->id]};
    const uint64_t hash =
        hash_bytes(hash_bytes(HASH_START, parts, sizeof(parts)), name, strlen(name));
    return (struct meeting_key){hash, {hash, table->digest}};
}

/* Without an interface, all the table's servers are taken to be this host. */
static aclError find_first_server(const struct rank_table *table, uint16_t port,
                                  struct comm_request *request)
{
    const aclError err = interface_find(&request->interface);
    if (err || table->server_count == 1 || !*request->interface.name)
        return err;
    if (!*table->root_host)
        return fail(HCCL_E_NOT_SUPPORT,
                    "a rank table of version 2.0 has no hosts' addresses, so Belay can use it only "
                    "on one host; unset HCCL_IF_IP and HCCL_SOCKET_IFNAME");
    if (!address_parse(table->root_host, &request->directory))
        return fail(HCCL_E_PARA, "in the rank table, the server of rank 0 needs an address in "
                                 "\"host_ip\" or \"server_id\"");
    address_set_port(&request->directory, port);
    request->directory_may_be_late = true;
    const char *failure = request->rank ? NULL
                                        : network_open_directory(&request->key, &request->interface,
                                                                 port, &request->directory);
    return failure ? fail(HCCL_E_UNAVAIL, "cannot listen on port %u of %s: %s", port,
                          request->interface.name, failure)
                   : ACL_SUCCESS;
}

static aclError create_by_table(const char *clusterInfo, uint32_t rank,
                                const HcclCommConfig *config, HcclComm *comm)
{
    struct comm_request request = {.rank = rank, .may_open_meeting = true};
    struct rank_table table;
    struct device *device;
    uint16_t port;
    aclError err = !clusterInfo ? fail_null_hccl(clusterInfo)
                   : !comm      ? fail_null_hccl(comm)
                                : require_device(&device);
    if (!err)
        err = settings_read(config, &request.settings);
    if (!err)
        err = settings_base_port(&port);
    if (!err)
        err = rank_table_read(clusterInfo, &table);
    if (!err)
        err = check_rank(rank, table.size);
    if (err)
        return err;
    if (table.ranks[rank].device != (uint32_t)device->logic_id)
        return fail(HCCL_E_UNAVAIL,
                    "the rank table gives rank %u the \"device_id\" %u, which is a physical id, "
                    "but the current "
                    "device has the logical id %d and the physical id %d",
                    rank, table.ranks[rank].device, device->id, device->logic_id);
    if (!*request.settings.name)
        APPEND(request.settings.name, "hccl_world_group");
    if ((err = communicator_check_name(device, request.settings.name)))
        return err;
    port = table.root_port ? table.root_port : port;
    request.size = table.size;
    request.key = key_of_table(&table, request.settings.name, port, device);
    err = find_first_server(&table, port, &request);
    if (!err)
        err = create_without_waiting(&request, comm);
    made_by_table[device->id] += !err;
    return err;
}

HcclResult HcclCommInitClusterInfo(const char *clusterInfo, uint32_t rank, HcclComm *comm)
{
    return create_by_table(clusterInfo, rank, NULL, comm);
}

HcclResult HcclCommInitClusterInfoConfig(const char *clusterInfo, uint32_t rank,
                                         HcclCommConfig *config, HcclComm *comm)
{
    return config ? create_by_table(clusterInfo, rank, config, comm) : fail_null_hccl(config);
}

/* All ranks at once. */

static aclError check_devices(uint32_t count, const int32_t *ids)
{
    struct device *device;
    for (uint32_t rank = 0; rank < count; rank++) {
        if (device_lookup(ids[rank], &device))
            return HCCL_E_PARA;
        for (uint32_t earlier = 0; earlier < rank; earlier++) {
            if (ids[earlier] == ids[rank])
                return fail(HCCL_E_PARA, "device %d is given for both rank %u and rank %u",
                            ids[rank], earlier, rank);
        }
    }
    return ACL_SUCCESS;
}

static aclError create_on(struct device *device, struct comm_request *request,
                          struct communicator **out)
{
    /* The communicator keeps its device open. */
    request->holds_device = true;
    if (device_acquire_primary(device))
        return HCCL_E_RUNTIME;
    return communicator_create(request, out);
}

HcclResult HcclCommInitAll(uint32_t ndev, int32_t *devices, HcclComm *comms)
{
    struct comm_request request = {.size = ndev, .may_open_meeting = true};
    struct communicator *made[OPTIONS_MAX_DEVICES];
    aclError err = check_rank(0, ndev);
    if (!err)
        err = !devices ? fail_null_hccl(devices)
              : !comms ? fail_null_hccl(comms)
                       : check_devices(ndev, devices);
    if (!err)
        err = settings_read(NULL, &request.settings);
    if (!err)
        err = make_key(&request.key);
    if (err)
        return err;
    name_by_key(&request);

    struct context *own = this_thread->context;
    if (own)
        object_pin(&own->object);
    for (struct device *device; !err && request.rank < ndev; request.rank += !err) {
        device_lookup(devices[request.rank], &device);
        err = create_on(device, &request, &made[request.rank]);
    }
    for (uint32_t rank = 0; rank < request.rank; rank++) {
        if (err)
            communicator_destroy(made[rank]);
        else
            comms[rank] = made[rank]->object.handle;
    }
    context_bind(own);
    return err;
}

/* From a parent. */

static aclError check_members(const struct communicator *parent, const struct comm_request *request)
{
    const uint32_t *ranks = request->parent_ranks;
    if (chip_is(CHIP_310P))
        return fail(HCCL_E_NOT_SUPPORT, "%s does not support sub-communicators",
                    runtime.chip->name);
    struct device *device;
    const aclError err = require_device(&device);
    if (err || device != parent->device)
        return err ? err
                   : fail(HCCL_E_PARA, "the current device is %d, but the parent is on device %d",
                          device->id, parent->device->id);
    if (parent->is_derived)
        return fail(HCCL_E_PARA, "the parent is itself a sub-communicator");
    for (uint32_t i = 0; i < request->size; i++) {
        if (ranks[i] >= parent->size)
            return fail(HCCL_E_PARA, "rankIds[%u] is %u, but the parent has %u ranks", i, ranks[i],
                        parent->size);
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            if (ranks[earlier] == ranks[i])
                return fail(HCCL_E_PARA, "rankIds has rank %u twice", ranks[i]);
        }
    }
    if (ranks[request->rank] != parent->rank)
        return fail(HCCL_E_PARA, "rankIds[%u] is %u, but this is rank %u of the parent",
                    request->rank, ranks[request->rank], parent->rank);
    return ACL_SUCCESS;
}

HcclResult HcclCreateSubCommConfig(HcclComm *comm, uint32_t rankNum, uint32_t *rankIds,
                                   uint64_t subCommId, uint32_t subCommRankId,
                                   HcclCommConfig *config, HcclComm *subComm)
{
    const bool is_outsider = subCommId == UINT32_MAX;
    if (!rankIds && is_outsider)
        return HCCL_SUCCESS;
    if (!rankIds || is_outsider)
        return fail(
            HCCL_E_PARA,
            "a rank that is no member passes both NULL for rankIds and 0xFFFFFFFF for subCommId");
    struct comm_request request = {
        .rank = subCommRankId, .size = rankNum, .may_open_meeting = true, .parent_ranks = rankIds};
    aclError err = check_rank(subCommRankId, rankNum);
    if (!err)
        err = !comm      ? fail_null_hccl(comm)
              : !config  ? fail_null_hccl(config)
              : !subComm ? fail_null_hccl(subComm)
                         : communicator_lookup(*comm, &request.parent);
    if (!err)
        err = check_members(request.parent, &request);
    if (!err)
        err = settings_read(config, &request.settings);
    if (err)
        return err;

    if (!*request.settings.name)
        APPEND(request.settings.name, "%.100s_sub_%" PRIu64, request.parent->settings.name,
               subCommId);
    request.key = request.parent->key;
    request.key.name = hash_bytes(hash_bytes(request.key.name, &subCommId, sizeof(subCommId)),
                                  rankIds, rankNum * sizeof(*rankIds));
    uint64_t earlier;
    if ((err = communicator_check_name(request.parent->device, request.settings.name)) ||
        (err = communicator_count_sub(request.parent, request.key.name, &earlier)))
        return err;
    request.key.name = hash_bytes(request.key.name, &earlier, sizeof(earlier));
    return create_without_waiting(&request, subComm);
}

HcclResult HcclCommDestroy(HcclComm comm)
{
    struct communicator *found;
    if (!comm)
        return HCCL_SUCCESS;
    const aclError err = communicator_lookup(comm, &found);
    return err ? err : group_destroy(found);
}
