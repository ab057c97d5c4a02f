#include "base/machine.h"

#include "base/cgroup.h"

#include <sched.h>
#include <unistd.h>

unsigned machine_cpus(void)
{
    cpu_set_t mask;
    /* The call fails on a machine with more CPUs than a cpu_set_t holds. */
    uint64_t cpus = sched_getaffinity(0, sizeof mask, &mask) == 0
                        ? (uint64_t)CPU_COUNT(&mask)
                        : (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t quota = cgroup_limit("", CGROUP_CPUS);
    return (unsigned)(quota < cpus ? quota : cpus);
}

uint64_t machine_memory(void)
{
    uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = cgroup_limit("", CGROUP_MEMORY);
    return limit < physical ? limit : physical;
}
