#include "check/imports.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sync.h"
#include "check/own_heap.h"

#if defined(__x86_64__)
enum {
    CALL_SLOT = R_X86_64_JUMP_SLOT,
    ADDRESS_SLOT = R_X86_64_GLOB_DAT
};
#elif defined(__aarch64__)
enum {
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    ADDRESS_SLOT = R_AARCH64_GLOB_DAT
};
#endif

struct image {
    struct image *next;
    uintptr_t bias;
    const Elf64_Dyn *dynamic;
    uintptr_t sealed_begin, sealed_end; /* read-only once it is relocated */
    char path[];
};

static _Atomic unsigned long long patched_loads;
static struct spinlock patching;

static int list_image(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct image **list = argument;
    if (!*list && atomic_exchange(&patched_loads, object->dlpi_adds) == object->dlpi_adds)
        return 1;

    size_t path_size = strlen(object->dlpi_name) + 1;
    struct image *image = own_heap_zeroed(sizeof(*image) + path_size);
    memcpy(image->path, object->dlpi_name, path_size);
    image->bias = object->dlpi_addr;
    uintptr_t page_mask = ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &object->dlpi_phdr[i];
        uintptr_t start = image->bias + header->p_vaddr;
        if (header->p_type == PT_DYNAMIC)
            image->dynamic = (const Elf64_Dyn *)start;
        if (header->p_type == PT_GNU_RELRO) {
            image->sealed_begin = start & page_mask;
            image->sealed_end = (start + header->p_memsz) & page_mask;
        }
    }
    image->next = *list;
    *list = image;
    return 0;
}

static uintptr_t number(const struct image *image, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = image->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the bias to these entries, unless they are read-only. */
static const void *table(const struct image *image, Elf64_Sxword tag)
{
    uintptr_t address = number(image, tag);
    return (const void *)(address < image->bias ? address + image->bias : address);
}

/* Other threads may be calling through the slot. */
static void store(const struct image *image, uintptr_t slot, void *value)
{
    bool is_sealed = image->sealed_begin <= slot && slot < image->sealed_end;
    void *sealed = (void *)image->sealed_begin;
    size_t size = image->sealed_end - image->sealed_begin;
    if (load_relaxed((void *_Atomic *)slot) == value)
        return;
    spin_lock(&patching);
    if (!is_sealed || mprotect(sealed, size, PROT_READ | PROT_WRITE) == 0)
        store_relaxed((void *_Atomic *)slot, value);
    if (is_sealed)
        mprotect(sealed, size, PROT_READ);
    spin_unlock(&patching);
}

static void *replacement_for(const char *name, const struct import_patch *patches)
{
    while (patches->name && strcmp(name, patches->name) != 0)
        patches++;
    return patches->replacement;
}

static void patch_relocations(const struct image *image, const Elf64_Rela *relocations, size_t size,
                              const struct import_patch *patches)
{
    const Elf64_Sym *symbols = table(image, DT_SYMTAB);
    const char *names = table(image, DT_STRTAB);
    for (size_t i = 0; i < size / sizeof(*relocations); i++) {
        uint64_t info = relocations[i].r_info;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(info)];
        if ((ELF64_R_TYPE(info) != CALL_SLOT && ELF64_R_TYPE(info) != ADDRESS_SLOT) ||
            symbol->st_shndx != SHN_UNDEF)
            continue;
        void *replacement = replacement_for(names + symbol->st_name, patches);
        if (replacement)
            store(image, image->bias + relocations[i].r_offset, replacement);
    }
}

static void patch_image(const struct image *image, const struct import_patch *patches)
{
    /* Opening it again waits until it has finished loading, and keeps it from being unloaded. */
    void *handle = dlopen(image->path[0] ? image->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    struct link_map *map;
    if (!handle)
        return;
    if (dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_ld == image->dynamic) {
        patch_relocations(image, table(image, DT_JMPREL), number(image, DT_PLTRELSZ), patches);
        patch_relocations(image, table(image, DT_RELA), number(image, DT_RELASZ), patches);
    }
    dlclose(handle);
}

void imports_patch(const struct import_patch *patches)
{
    struct image *image = NULL;
    dl_iterate_phdr(list_image, &image);
    for (struct image *next; image; image = next) {
        next = image->next;
        /* The linker gives each image a _DYNAMIC of its own. */
        if (image->dynamic && image->dynamic != _DYNAMIC)
            patch_image(image, patches);
        free(image);
    }
}
