#include "core/memory/host_view.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "core/memory/pages.h"

/* A line of /proc/self/maps. */
struct host_mapping {
    uintptr_t end;
    char permissions[5];
    unsigned long long inode;
    bool is_stack;
};

static bool find_mapping(const void *address, struct host_mapping *out)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    bool found = false;
    char *line = NULL;
    size_t capacity = 0;
    while (!found && getline(&line, &capacity, maps) > 0) {
        char *at;
        uintptr_t start = strtoull(line, &at, 16);
        out->end = strtoull(at + 1, &at, 16);
        found = start <= (uintptr_t)address && (uintptr_t)address < out->end;
        snprintf(out->permissions, sizeof out->permissions, "%.4s", at + 1);
        for (int skipped = 0; at && skipped < 3; skipped++)
            at = strchr(at + 1, ' ');
        out->inode = at ? strtoull(at, NULL, 10) : 0;
        out->is_stack = strstr(line, "[stack]") != NULL;
    }
    free(line);
    fclose(maps);
    return found;
}

char *host_view_open(char *address, size_t size)
{
    struct host_mapping mapping;
    if (((uintptr_t)address | size) % pages_host_size() || !find_mapping(address, &mapping) ||
        mapping.end - (uintptr_t)address < size || strcmp(mapping.permissions, "rw-p") != 0 ||
        mapping.inode || mapping.is_stack)
        return NULL;

    int file = file_create_in_memory("belay", size);
    if (file < 0)
        return NULL;
    char *view = pages_reserve(NULL, size);
    bool moved = view && pages_map(view, size, file, 0, PAGES_HOST);
    if (moved) {
        memcpy(view, address, size);
        moved = pages_map(address, size, file, 0, PAGES_HOST);
    }
    close(file);
    if (view && !moved)
        munmap(view, size);
    return moved ? view : NULL;
}

static bool shows_file(const char *address, unsigned long long inode)
{
    struct host_mapping mapping;
    return find_mapping(address, &mapping) && mapping.inode == inode;
}

void host_view_detach(char *address, const char *view, size_t size)
{
    struct host_mapping file;
    if (!find_mapping(view, &file) || !shows_file(address, file.inode) ||
        !shows_file(address + size - 1, file.inode))
        return;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED)
        memcpy(address, view, size);
}

void host_view_close(char *view, size_t size)
{
    munmap(view, size);
}
