#include "tools/cc/elf.h"

#include "tools/cc/system.h"

#include <sys/stat.h>

static void *bytes_at(const struct object *object, size_t offset, size_t size)
{
    if (offset > object->file.size || size > object->file.size - offset)
        die("the host compiler wrote a damaged object file");
    return object->file.bytes + offset;
}

void *elf_contents(const struct object *object, size_t section)
{
    return bytes_at(object, object->sections[section].sh_offset, object->sections[section].sh_size);
}

/* Assemblers need not align a group's words, so they are copied. */
Elf64_Word elf_group_word(const struct object *object, size_t group, size_t index)
{
    Elf64_Word word;
    memcpy(&word, (char *)elf_contents(object, group) + index * sizeof word, sizeof word);
    return word;
}

size_t elf_section_of(const struct object *object, size_t symbol)
{
    size_t section = symbol < object->symbol_count ? object->symbols[symbol].st_shndx : SHN_UNDEF;
    if (section == SHN_XINDEX && object->large_indices)
        section = object->large_indices[symbol];
    else if (section >= SHN_LORESERVE)
        section = SHN_UNDEF;
    return section < object->section_count ? section : SHN_UNDEF;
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
            object->symbol_table = i;
            object->symbols = elf_contents(object, i);
            object->symbol_count = section->sh_size / sizeof(Elf64_Sym);
        } else if (section->sh_type == SHT_SYMTAB_SHNDX) {
            object->large_indices = elf_contents(object, i);
        }
        for (size_t n = 1;
             section->sh_type == SHT_GROUP && n < section->sh_size / sizeof(Elf64_Word); n++) {
            if (elf_group_word(object, i, n) < object->section_count)
                object->facts[elf_group_word(object, i, n)].group = i;
        }
    }
    return true;
}

static void read_symbols(const struct object *object)
{
    for (size_t i = 1; i < object->symbol_count; i++) {
        unsigned char info = object->symbols[i].st_info;
        struct section_facts *section = &object->facts[elf_section_of(object, i)];
        if (ELF64_ST_TYPE(info) == STT_SECTION)
            section->symbol = i;
        else if (section->group && info == ELF64_ST_INFO(STB_WEAK, STT_FUNC))
            object->facts[section->group].has_functions = true;
        else if (section->group && ELF64_ST_BIND(info) != STB_LOCAL)
            object->facts[section->group].has_other_names = true;
    }
}

const char *elf_symbol_name(const struct object *object, size_t symbol)
{
    const char *names = elf_contents(object, object->sections[object->symbol_table].sh_link);
    return names + object->symbols[symbol].st_name;
}

bool elf_read(const char *path, struct object *object)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *object = (struct object){.file = file_read(path)};
    if (!read_sections(object))
        return false;
    read_symbols(object);
    return true;
}
