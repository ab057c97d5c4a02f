/*
 * One rank as a program of its own, for tests with several hosts.
 *
 *     peer RANK SIZE DEVICE FILE STEPS
 *
 * FILE is a rank table if it ends in .json. Otherwise rank 0 writes its root info there. It prints
 * "ready" after its first step, and goes on for ever if STEPS is 0.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hccl/hccl.h"

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (call) {                                                                                \
            printf("%s failed: %s\n", #call, aclGetRecentErrMsg());                                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum {
    COUNT = 700001
};

static uint32_t rank, size;
static aclrtStream stream;
static int32_t host[COUNT];
static void *device;

static void pass_root_info(const char *path, HcclRootInfo *info)
{
    if (rank == 0) {
        CHECK(HcclGetRootInfo(info));
        FILE *file = fopen("root.part", "wb");
        CHECK(!file || fwrite(info, sizeof(*info), 1, file) != 1 || fclose(file) ||
              rename("root.part", path));
        return;
    }
    FILE *file;
    while (!(file = fopen(path, "rb")))
        usleep(10000);
    CHECK(fread(info, sizeof(*info), 1, file) != 1 || fclose(file));
}

static void fill(void)
{
    for (int32_t i = 0; i < COUNT; i++)
        host[i] = i + (int32_t)rank;
    CHECK(aclrtMemcpy(device, sizeof(host), host, sizeof(host), ACL_MEMCPY_HOST_TO_DEVICE));
}

/* Element i must be `factor` * i + `offset`. */
static void verify(uint32_t factor, uint32_t offset)
{
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(host, sizeof(host), device, sizeof(host), ACL_MEMCPY_DEVICE_TO_HOST));
    for (uint32_t i = 0; i < COUNT; i++)
        CHECK((uint32_t)host[i] != factor * i + offset);
}

/* The first and the last rank make a communicator of their own, and one sends to the other. */
static void send_across(HcclComm *world)
{
    HcclCommConfig config;
    HcclCommConfigInit(&config);
    HcclComm pair;
    CHECK(
        HcclCreateSubCommConfig(world, 2, (uint32_t[]){0, size - 1}, 1, rank > 0, &config, &pair));
    fill();
    CHECK(
        (rank ? HcclSend : HcclRecv)(device, COUNT, HCCL_DATA_TYPE_INT32, rank == 0, pair, stream));
    verify(1, size - 1);
    CHECK(HcclCommDestroy(pair));
}

int main(int argc, char **argv)
{
    CHECK(argc != 6);
    rank = (uint32_t)strtoul(argv[1], NULL, 10);
    size = (uint32_t)strtoul(argv[2], NULL, 10);
    const long steps = strtol(argv[5], NULL, 10);
    HcclComm world;
    HcclRootInfo info;
    CHECK(aclrtSetDevice((int32_t)strtol(argv[3], NULL, 10)));
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclrtMalloc(&device, sizeof(host), ACL_MEM_MALLOC_NORMAL_ONLY));
    if (strstr(argv[4], ".json")) {
        CHECK(HcclCommInitClusterInfo(argv[4], rank, &world));
    } else {
        pass_root_info(argv[4], &info);
        CHECK(HcclCommInitRootInfo(size, &info, rank, &world));
    }
    if (rank == 0 || rank == size - 1)
        send_across(&world);

    for (long step = 0; !steps || step < steps; step++) {
        fill();
        CHECK(HcclAllReduce(device, device, COUNT, HCCL_DATA_TYPE_INT32, HCCL_REDUCE_SUM, world,
                            stream));
        verify(size, size * (size - 1) / 2);
        CHECK(step == 0 && (puts("ready") < 0 || fflush(stdout)));
    }
    CHECK(HcclCommDestroy(world));
    puts("done");
    return 0;
}
