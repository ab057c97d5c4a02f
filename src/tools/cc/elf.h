/* An object file from the host compiler, held in memory so that it can be edited. */
#pragma once

#include "tools/cc/text.h"

#include <elf.h>

struct section_facts {
    size_t group;         /* the COMDAT group that holds it, or 0 */
    size_t symbol;        /* its STT_SECTION symbol, or 0 */
    bool has_functions;   /* for a group: it defines weak functions */
    bool has_other_names; /* and something else, which must stay unique in the program */
};

struct object {
    struct text file;
    Elf64_Shdr *sections;
    size_t section_count;
    size_t symbol_table; /* its section */
    Elf64_Sym *symbols;
    size_t symbol_count;
    const Elf64_Word *large_indices; /* SHT_SYMTAB_SHNDX, in files with very many sections */
    struct section_facts *facts;
};

/* False if the file is no relocatable object for a CPU that Belay knows. */
bool elf_read(const char *path, struct object *object);

void *elf_contents(const struct object *object, size_t section);
Elf64_Word elf_group_word(const struct object *object, size_t group, size_t index);
const char *elf_symbol_name(const struct object *object, size_t symbol);

/* 0 if the symbol is defined in none. */
size_t elf_section_of(const struct object *object, size_t symbol);
