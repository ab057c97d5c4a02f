#include "tools/cc/object.h"

#include "tools/cc/system.h"

#include <elf.h>
#include <sys/stat.h>

struct section_facts {
    size_t group;         /* the COMDAT group that holds it, or 0 */
    size_t symbol;        /* its STT_SECTION symbol, or 0 */
    bool has_functions;   /* for a group: it defines weak functions */
    bool has_other_names; /* and something else, which must stay unique in the program */
};

struct object {
    struct text file;
    const Elf64_Shdr *sections;
    size_t section_count;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const Elf64_Word *large_indices; /* SHT_SYMTAB_SHNDX, in files with very many sections */
    struct section_facts *facts;
};

static void *bytes_at(const struct object *object, size_t offset, size_t size)
{
    if (offset > object->file.size || size > object->file.size - offset)
        die("the host compiler wrote a damaged object file");
    return object->file.bytes + offset;
}

static void *contents(const struct object *object, size_t section)
{
    return bytes_at(object, object->sections[section].sh_offset, object->sections[section].sh_size);
}

/* Assemblers need not align a group's words, so they are copied. */
static Elf64_Word group_word(const struct object *object, size_t group, size_t index)
{
    Elf64_Word word;
    memcpy(&word, (char *)contents(object, group) + index * sizeof word, sizeof word);
    return word;
}

static struct section_facts *facts_of_symbol(const struct object *object, size_t symbol)
{
    size_t section = symbol < object->symbol_count ? object->symbols[symbol].st_shndx : SHN_UNDEF;
    if (section == SHN_XINDEX && object->large_indices)
        section = object->large_indices[symbol];
    else if (section >= SHN_LORESERVE)
        section = SHN_UNDEF;
    return &object->facts[section < object->section_count ? section : SHN_UNDEF];
}

static bool read_sections(struct object *object)
{
    const Elf64_Ehdr *header = (const void *)object->file.bytes;
    if (object->file.size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_type != ET_REL || !header->e_shoff ||
        (header->e_machine != EM_X86_64 && header->e_machine != EM_AARCH64))
        return false;

    object->sections = bytes_at(object, header->e_shoff, sizeof(Elf64_Shdr));
    object->section_count = header->e_shnum ? header->e_shnum : object->sections[0].sh_size;
    bytes_at(object, header->e_shoff, object->section_count * sizeof(Elf64_Shdr));
    object->facts = memory_allocate(object->section_count * sizeof *object->facts);

    for (size_t i = 1; i < object->section_count; i++) {
        const Elf64_Shdr *section = &object->sections[i];
        if (section->sh_type == SHT_SYMTAB) {
            object->symbols = contents(object, i);
            object->symbol_count = section->sh_size / sizeof(Elf64_Sym);
        } else if (section->sh_type == SHT_SYMTAB_SHNDX) {
            object->large_indices = contents(object, i);
        }
        for (size_t n = 1;
             section->sh_type == SHT_GROUP && n < section->sh_size / sizeof(Elf64_Word); n++) {
            if (group_word(object, i, n) < object->section_count)
                object->facts[group_word(object, i, n)].group = i;
        }
    }
    return true;
}

static void read_symbols(const struct object *object)
{
    for (size_t i = 1; i < object->symbol_count; i++) {
        unsigned char info = object->symbols[i].st_info;
        struct section_facts *section = facts_of_symbol(object, i);
        if (ELF64_ST_TYPE(info) == STT_SECTION)
            section->symbol = i;
        else if (section->group && info == ELF64_ST_INFO(STB_WEAK, STT_FUNC))
            object->facts[section->group].has_functions = true;
        else if (section->group && ELF64_ST_BIND(info) != STB_LOCAL)
            object->facts[section->group].has_other_names = true;
    }
}

static bool is_kept(const struct object *object, size_t group)
{
    return object->facts[group].has_functions && !object->facts[group].has_other_names;
}

/* Only calls are redirected, so a function's address stays the same throughout the program. */
static void bind_calls(const struct object *object, size_t section)
{
    Elf64_Rela *relocations = contents(object, section);
    for (size_t i = 0; i < object->sections[section].sh_size / sizeof *relocations; i++) {
        Elf64_Rela *relocation = &relocations[i];
        size_t type = ELF64_R_TYPE(relocation->r_info);
        size_t symbol = ELF64_R_SYM(relocation->r_info);
        const struct section_facts *callee = facts_of_symbol(object, symbol);
        if ((type == R_X86_64_PLT32 || type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26) &&
            is_kept(object, callee->group) && callee->symbol) {
            relocation->r_info = ELF64_R_INFO(callee->symbol, type);
            relocation->r_addend += (Elf64_Sxword)object->symbols[symbol].st_value;
        }
    }
}

void object_bind_own_functions(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    struct object object = {.file = file_read(path)};
    if (!read_sections(&object))
        return;
    read_symbols(&object);

    for (size_t i = 1; i < object.section_count; i++) {
        if (object.sections[i].sh_type == SHT_RELA)
            bind_calls(&object, i);
        else if (is_kept(&object, i))
            memset(contents(&object, i), 0, sizeof(Elf64_Word)); /* clears GRP_COMDAT */
    }
    file_write(path, &object.file);
}
