#include "base/watchpoint.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct perf_event_attr describe(const void *word, size_t size, bool only_stores)
{
    return (struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                    .size = sizeof(struct perf_event_attr),
                                    .bp_type = only_stores ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW,
                                    .bp_addr = (uintptr_t)word,
                                    .bp_len = size,
                                    .sample_period = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}

bool watchpoint_open(struct watchpoint *point, pid_t thread, int signal)
{
    struct perf_event_attr attributes = describe(point, 1, false);
    attributes.disabled = 1;
    int file = (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return false;
    *point = (struct watchpoint){.file = file};
    if (ioctl(file, PERF_EVENT_IOC_ID, &point->id) == 0 &&
        fcntl(file, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}) == 0 &&
        fcntl(file, F_SETSIG, signal) == 0 && fcntl(file, F_SETFL, O_ASYNC) == 0)
        return true;
    close(file);
    return false;
}

void watchpoint_close(const struct watchpoint *point)
{
    uint64_t id = 0;
    if (ioctl(point->file, PERF_EVENT_IOC_ID, &id) == 0 && id == point->id)
        close(point->file);
}

bool watchpoint_is_available(void)
{
    struct watchpoint point;
    if (!watchpoint_open(&point, gettid(), SIGURG))
        return false;
    watchpoint_close(&point);
    return true;
}

bool watchpoint_set(const struct watchpoint *point, const void *word, size_t size, bool only_stores)
{
    struct perf_event_attr attributes = describe(word, size, only_stores);
    return ioctl(point->file, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attributes) == 0;
}

void watchpoint_clear(const struct watchpoint *point)
{
    ioctl(point->file, PERF_EVENT_IOC_DISABLE, 0);
}
