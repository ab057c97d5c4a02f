#include "base/code.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

static bool is_loaded(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    return library;
}

const char *code_load(struct loaded_code *code, const void *bytes, size_t size)
{
    /* The path names the process by number, since to a debugger "self" would be the debugger. */
    char process[16] = "";
    if (readlink("/proc/self", process, sizeof process - 1) < 0)
        return "/proc is not mounted";
    code->file = kept_fd_take(file_create_in_memory("belay-kernels", size));
    if (!code->file.inode)
        return strerror(errno);
    /* The program may have closed an earlier one, and the loader knows that by the same number. */
    static const char slashes[] = "////////////////";
    int count = 0;
    do
        snprintf(code->path, sizeof code->path, "/proc/%s/fd%.*s%d", process, ++count, slashes,
                 code->file.number);
    while (is_loaded(code->path) && slashes[count]);

    const char *why = NULL;
    if (!file_write(code->file.number, bytes, size))
        why = strerror(errno);
    else if (!(code->library = dlopen(code->path, RTLD_NOW | RTLD_LOCAL)))
        why = dlerror();
    if (why)
        kept_fd_close(&code->file);
    return why;
}

void code_unload(struct loaded_code *code)
{
    if (!code->library)
        return;
    dlclose(code->library);
    code->library = NULL;

    /* If the loader has kept it, its path must never come to mean another file. */
    if (!is_loaded(code->path))
        kept_fd_close(&code->file);
}

struct function_query {
    const char *entry;
    size_t size;
};

/* .eh_frame_hdr as linkers write it. Offsets count from the header. */
struct frame_index {
    uint8_t encodings[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, description;
    } rows[];
};

static int search_frame_index(struct dl_phdr_info *object, size_t info_size, void *argument)
{
    static const uint8_t usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
    enum {
        RANGE_OFFSET = 12
    }; /* after a description's length, parent and start */
    struct function_query *query = argument;
    (void)info_size;

    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const char *base = (const char *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        const struct frame_index *index = (const void *)base;
        if (object->dlpi_phdr[i].p_type != PT_GNU_EH_FRAME ||
            memcmp(index->encodings, usual_encodings, sizeof usual_encodings) != 0)
            continue;
        for (uint32_t row = 0; row < index->count; row++) {
            if (base + index->rows[row].function == query->entry) {
                uint32_t range;
                memcpy(&range, base + index->rows[row].description + RANGE_OFFSET, sizeof range);
                query->size = range;
                return 1;
            }
        }
    }
    return 0;
}

size_t code_function_size(const void *entry)
{
    struct function_query query = {.entry = entry};
    dl_iterate_phdr(search_frame_index, &query);
    return query.size;
}

struct segment_query {
    uintptr_t address;
    struct code_segment found;
};

static int search_segments(struct dl_phdr_info *object, size_t info_size, void *argument)
{
    struct segment_query *query = argument;
    (void)info_size;

    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t begin = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && query->address - begin < segment->p_memsz) {
            query->found = (struct code_segment){begin, begin + segment->p_memsz};
            return 1;
        }
    }
    return 0;
}

struct code_segment code_segment_of(uintptr_t address)
{
    struct segment_query query = {.address = address};
    dl_iterate_phdr(search_segments, &query);
    return query.found;
}
