/* The limits that control groups, version 1 or 2, put on this process. */
#pragma once

#include <stdint.h>

enum cgroup_resource {
    CGROUP_CPUS, /* The quota, rounded up to whole CPUs. */
    CGROUP_MEMORY,
};

/*
 * The tightest limit of the process's group and its ancestors: never 0, and UINT64_MAX if there is
 * none. /proc and /sys are looked for under `root`.
 */
uint64_t cgroup_limit(const char *root, enum cgroup_resource resource);
