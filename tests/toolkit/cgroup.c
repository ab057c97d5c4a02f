#include "support/harness.h"

#include "base/cgroup.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define NONE UINT64_MAX

static const struct {
    const char *membership;
    struct {
        const char *path, *text;
    } files[4];
    uint64_t cpus, memory;
} machines[] = {
    {"0::/\n", {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}}, NONE, NONE},
    {"0::/\n", {{"cpu.max", "150000 100000\n"}, {"memory.max", "4096\n"}}, 2, 4096},
    /* The tightest limit may be an ancestor's. */
    {"0::/a/b\n",
     {{"a/cpu.max", "10000 100000\n"},
      {"a/b/cpu.max", "400000 100000\n"},
      {"a/memory.max", "9000\n"},
      {"a/b/memory.max", "8000\n"}},
     1,
     8000},
    /* Version 1 in a container, which has its own group mounted as the top. */
    {"5:cpuset:/other\n4:cpu,cpuacct:/docker/1\n3:memory:/docker/1\n",
     {{"cpu/cpu.cfs_quota_us", "300000\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"},
      {"memory/memory.limit_in_bytes", "12288\n"}},
     3,
     12288},
    {"4:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "9\n"}}, NONE, NONE},
    {"nonsense", {{NULL, NULL}}, NONE, NONE},
};

static void write_under(const char *directory, const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    write_text_file(path, text);
}

TEST_ROWS(cgroup_limits_are_found, machines)
{
    write_under("proc/self", "cgroup", row->membership);
    for (size_t i = 0; i < 4 && row->files[i].path; i++)
        write_under("sys/fs/cgroup", row->files[i].path, row->files[i].text);
    assert_int_equal(cgroup_limit(".", CGROUP_CPUS), row->cpus);
    assert_int_equal(cgroup_limit(".", CGROUP_MEMORY), row->memory);
}
