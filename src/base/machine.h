/* How much of the machine this process may use. Each call reads /proc and /sys afresh. */
#pragma once

#include <stdint.h>

/* The CPUs of the affinity mask, or the cgroup's quota rounded up if that is less. At least 1. */
unsigned machine_cpus(void);

/* Physical memory in bytes, or the cgroup's limit if that is less. */
uint64_t machine_memory(void);
