#include "tools/npu_smi/processes.h"

#include "tools/cli.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Any step may fail because the process has just ended; it is then left out. */
static ssize_t read_file(int directory, const char *name, void *data, size_t size)
{
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    ssize_t length = read(fd, data, size);
    close(fd);
    return length;
}

static bool is_usage_file(int directory, const char *name)
{
    static const char wanted[] = "/memfd:" USAGE_FILE_NAME " (deleted)";
    char target[sizeof wanted + 1] = "";
    return readlinkat(directory, name, target, sizeof wanted) > 0 && strcmp(target, wanted) == 0;
}

static bool read_record(int pid, struct usage_record *record)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return false;
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(descriptors));) {
        int directory = dirfd(descriptors);
        found = is_usage_file(directory, entry->d_name) &&
                read_file(directory, entry->d_name, record, sizeof *record) == sizeof *record &&
                record->pid == pid;
    }
    closedir(descriptors);
    return found;
}

static struct process describe(int pid, const struct usage_record *record)
{
    struct process process = {.pid = pid};
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/comm", pid);
    read_file(AT_FDCWD, path, process.name, sizeof process.name - 1);
    process.name[strcspn(process.name, "\n")] = '\0';
    /* A name must not be able to break the table, or to drive the terminal. */
    for (char *c = process.name; *c; c++) {
        if ((unsigned char)*c < ' ' || *c == '|')
            *c = '?';
    }
    for (size_t device = 0; device < OPTIONS_MAX_DEVICES; device++) {
        process.open[device] = record->devices[device].open;
        process.bytes[device] = process.open[device] ? record->devices[device].bytes : 0;
    }
    return process;
}

struct process_list processes_find(void)
{
    struct process_list list = {0};
    DIR *proc = opendir("/proc");
    if (!proc)
        return list;
    for (struct dirent *entry; (entry = readdir(proc));) {
        struct usage_record record;
        int pid = (int)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || !read_record(pid, &record))
            continue;
        struct process *items = reallocarray(list.items, list.count + 1, sizeof *items);
        if (!items)
            die(EXIT_FAILURE, "out of memory");
        items[list.count++] = describe(pid, &record);
        list.items = items;
    }
    closedir(proc);
    return list;
}
