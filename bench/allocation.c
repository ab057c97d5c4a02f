/* The cost of allocating and freeing, against the number of blocks that are live meanwhile. */
#include <stdio.h>
#include <stdlib.h>

#include "acl/acl.h"
#include "support/measure.h"

enum {
    BLOCK = 4096,
    BATCH = 1000,
    SAMPLES = 9
};

static void *allocate(void)
{
    void *block;
    MUST(aclrtMalloc(&block, BLOCK, ACL_MEM_MALLOC_HUGE_FIRST));
    return block;
}

static void allocate_and_free(void *unused)
{
    (void)unused;
    for (int i = 0; i < BATCH; i++)
        MUST(aclrtFree(allocate()));
}

int main(void)
{
    /* The blocks are never touched, so they take none of the host's memory. */
    setenv("BELAY_MEMORY", "64G", 1);
    MUST(aclInit(NULL));
    MUST(aclrtSetDevice(0));
    printf("| Live blocks | Allocate and free 4 KiB |\n|---|---|\n");
    for (long live = 0, wanted = 1000; wanted <= 1000000; wanted *= 10) {
        for (; live < wanted; live++)
            allocate();
        double samples[SAMPLES];
        for (int i = 0; i < SAMPLES; i++)
            samples[i] = bench_repeat(allocate_and_free, NULL, 0.02) / BATCH;
        printf("| %ld | %.0f ns |\n", live, bench_median(samples, SAMPLES) * 1e9);
    }
    MUST(aclrtResetDevice(0));
    return 0;
}
