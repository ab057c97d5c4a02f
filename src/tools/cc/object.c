#include "tools/cc/object.h"

#include "tools/cc/elf.h"
#include "tools/cc/system.h"

static bool is_kept(const struct object *object, size_t group)
{
    return object->facts[group].has_functions && !object->facts[group].has_other_names;
}

/* Only calls are redirected, so a function's address stays the same throughout the program. */
static void bind_calls(const struct object *object, size_t section)
{
    Elf64_Rela *relocations = elf_contents(object, section);
    for (size_t i = 0; i < object->sections[section].sh_size / sizeof *relocations; i++) {
        Elf64_Rela *relocation = &relocations[i];
        size_t type = ELF64_R_TYPE(relocation->r_info);
        size_t symbol = ELF64_R_SYM(relocation->r_info);
        const struct section_facts *callee = &object->facts[elf_section_of(object, symbol)];
        if ((type == R_X86_64_PLT32 || type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26) &&
            is_kept(object, callee->group) && callee->symbol) {
            relocation->r_info = ELF64_R_INFO(callee->symbol, type);
            relocation->r_addend += (Elf64_Sxword)object->symbols[symbol].st_value;
        }
    }
}

/* clang still lists a check that belay/raw_accesses.h has routed elsewhere. Nothing calls it, but
 * in a shared library the name alone would stop a program from linking. */
static void weaken_routed_checks(const struct object *object)
{
    for (size_t i = 1; i < object->symbol_count; i++) {
        const char *name = elf_symbol_name(object, i);
        if (object->symbols[i].st_shndx == SHN_UNDEF && starts_with(name, "__asan_") &&
            strstr(name, "_noabort"))
            object->symbols[i].st_info = ELF64_ST_INFO(STB_WEAK, STT_NOTYPE);
    }
}

void object_bind_own_functions(const char *path)
{
    struct object object;
    if (!elf_read(path, &object))
        return;
    for (size_t i = 1; i < object.section_count; i++) {
        if (object.sections[i].sh_type == SHT_RELA)
            bind_calls(&object, i);
        else if (is_kept(&object, i))
            memset(elf_contents(&object, i), 0, sizeof(Elf64_Word)); /* clears GRP_COMDAT */
    }
    weaken_routed_checks(&object);
    file_write(path, &object.file);
}
