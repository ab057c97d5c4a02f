/*
 * Holds 64 MiB on device 1 and forks an idle child. Then it takes one step for each line of input,
 * free and reset, and creates a file named after each state that it reaches.
 */
#include <acl/acl.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static int reach(const char *state)
{
    return close(creat(state, 0600)) || getchar() == EOF;
}

int main(void)
{
    void *block;
    if (aclrtSetDevice(1) || aclrtMallocAlign32(&block, 64 << 20, ACL_MEM_MALLOC_HUGE_FIRST))
        return 1;
    pid_t parent = getpid();
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() == parent)
            pause();
        _exit(0);
    }
    return reach("allocated") || aclrtFree(block) || reach("freed") || aclrtResetDevice(1) ||
           reach("reset");
}
