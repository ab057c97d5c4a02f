#include "base/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNLIMITED UINT64_MAX

static bool read_text(const char *directory, const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", directory, name) >= (int)sizeof path)
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* A file's first two numbers. "max", -1 and what is missing all read as 0. */
static void read_numbers(const char *directory, const char *name, uint64_t numbers[2])
{
    char text[64] = "";
    char *next = text;
    read_text(directory, name, text, sizeof text);
    for (int i = 0; i < 2; i++) {
        long long number = strtoll(next, &next, 10);
        numbers[i] = number > 0 ? (uint64_t)number : 0;
    }
}

static uint64_t memory_limit(const char *directory, bool unified)
{
    uint64_t bytes[2];
    read_numbers(directory, unified ? "memory.max" : "memory.limit_in_bytes", bytes);
    return bytes[0] ? bytes[0] : UNLIMITED;
}

static uint64_t cpu_limit(const char *directory, bool unified)
{
    uint64_t numbers[2];
    read_numbers(directory, unified ? "cpu.max" : "cpu.cfs_quota_us", numbers);
    uint64_t quota = numbers[0], period = numbers[1];
    if (quota && !unified) {
        read_numbers(directory, "cpu.cfs_period_us", numbers);
        period = numbers[0];
    }
    return quota && period ? (quota + period - 1) / period : UNLIMITED;
}

static bool lists(char *controllers, const char *wanted)
{
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

/* Ancestors also cover a container, where the group named by the host is mounted as the top. */
static uint64_t limit_along(const char *root, const char *mount, const char *group,
                            enum cgroup_resource resource)
{
    char directory[PATH_MAX];
    bool unified = *mount == '\0';
    int length = snprintf(directory, sizeof directory, "%s/sys/fs/cgroup/%s%s", root, mount,
                          strcmp(group, "/") == 0 ? "" : group);
    if (length >= (int)sizeof directory)
        return UNLIMITED;
    const char *top = directory + strlen(root) + strlen("/sys/fs/cgroup/") + strlen(mount);

    uint64_t tightest = UNLIMITED;
    for (char *end = directory + length; end >= top; end = strrchr(directory, '/')) {
        *end = '\0';
        uint64_t limit = (resource == CGROUP_CPUS ? cpu_limit : memory_limit)(directory, unified);
        tightest = limit < tightest ? limit : tightest;
    }
    return tightest;
}

uint64_t cgroup_limit(const char *root, enum cgroup_resource resource)
{
    const char *controller = resource == CGROUP_CPUS ? "cpu" : "memory";
    char text[4096];
    if (!read_text(root, "proc/self/cgroup", text, sizeof text))
        return UNLIMITED;

    /* Each line is "id:controllers:group"; version 2 leaves the controllers empty. */
    uint64_t tightest = UNLIMITED;
    for (char *rest = text, *group; (group = strsep(&rest, "\n"));) {
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        bool unified = *controllers == '\0';
        if (unified || lists(controllers, controller)) {
            uint64_t limit = limit_along(root, unified ? "" : controller, group, resource);
            tightest = limit < tightest ? limit : tightest;
        }
    }
    return tightest;
}
