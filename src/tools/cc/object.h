#pragma once

/*
 * Makes calls from an object file to its own inline functions and templates stay inside the file.
 * Ascend C lets each file of a library define a different class of one name, which a C++ linker
 * would merge. The functions remain weak definitions, so other files can still call them.
 * Anything but a relocatable ELF file for x86-64 or AArch64 is left as it is.
 */
void object_bind_own_functions(const char *path);
