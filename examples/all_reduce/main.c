/* Four ranks, each a thread with a device of its own, add up their numbers. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "hccl/hccl.h"

#define CHECK(call)                                                                                \
    do {                                                                                           \
        int status = (int)(call);                                                                  \
        if (status != 0) {                                                                         \
            fprintf(stderr, "%s failed with %d\n%s", #call, status, aclGetRecentErrMsg());         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum {
    RANKS = 4,
    COUNT = 3
};

static HcclRootInfo root_info;
static float sums[RANKS][COUNT];

static void *run_rank(void *argument)
{
    const int rank = *(const int *)argument;
    const float numbers[COUNT] = {1, (float)rank, (float)(rank * rank)};
    HcclComm comm;
    aclrtStream stream;
    void *buffer;
    CHECK(aclrtSetDevice(rank));
    CHECK(HcclCommInitRootInfo(RANKS, &root_info, (uint32_t)rank, &comm));
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclrtMalloc(&buffer, sizeof(numbers), ACL_MEM_MALLOC_HUGE_FIRST));

    CHECK(
        aclrtMemcpy(buffer, sizeof(numbers), numbers, sizeof(numbers), ACL_MEMCPY_HOST_TO_DEVICE));
    CHECK(HcclAllReduce(buffer, buffer, COUNT, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, comm, stream));
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(sums[rank], sizeof(numbers), buffer, sizeof(numbers),
                      ACL_MEMCPY_DEVICE_TO_HOST));

    CHECK(aclrtFree(buffer));
    CHECK(aclrtDestroyStream(stream));
    CHECK(HcclCommDestroy(comm));
    CHECK(aclrtResetDevice(rank));
    return NULL;
}

int main(void)
{
    pthread_t threads[RANKS];
    int ranks[RANKS];
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(HcclGetRootInfo(&root_info));
    for (int rank = 0; rank < RANKS; rank++) {
        ranks[rank] = rank;
        CHECK(pthread_create(&threads[rank], NULL, run_rank, &ranks[rank]));
    }
    for (int rank = 0; rank < RANKS; rank++) {
        pthread_join(threads[rank], NULL);
        printf("Rank %d has %g %g %g\n", rank, sums[rank][0], sums[rank][1], sums[rank][2]);
    }
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return 0;
}
