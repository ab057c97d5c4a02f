/* What --trace and --summary add to a small copy that is queued and awaited: two calls, one task.
 */
#include <acl/acl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/measure.h"

static void copy_and_wait(void *block)
{
    MUST(aclrtMemcpyAsync(block, 4, (char *)block + 64, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, NULL));
    MUST(aclrtSynchronizeStream(NULL));
}

/* In a process of its own, since the runtime reads its options once. */
static int measure(const char *label, const char *variable, const char *value)
{
    fflush(stdout);
    if (fork() == 0) {
        void *block;
        double samples[9];
        setenv(variable, value, 1);
        MUST(aclrtSetDevice(0));
        MUST(aclrtMalloc(&block, 128, ACL_MEM_MALLOC_HUGE_FIRST));
        for (size_t i = 0; i < 9; i++)
            samples[i] = bench_repeat(copy_and_wait, block, 0.02);
        printf("| %s | %.2f us |\n", label, bench_median(samples, 9) * 1e6);
        fflush(stdout);
        _exit(0);
    }
    int status;
    wait(&status);
    return status;
}

int main(void)
{
    char path[] = "/tmp/belay-trace-XXXXXX";
    MUST(close(mkstemp(path)));
    puts("| Option | Queue a copy and wait |\n|---|---|");
    int failed = measure("none", "BELAY_TRACE", "") || measure("--summary", "BELAY_SUMMARY", "1") ||
                 measure("--trace", "BELAY_TRACE", path);
    unlink(path);
    return failed;
}
