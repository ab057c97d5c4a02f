#include "base/kernel_image.h"

#include "belay/kernel_abi.h"

#include <elf.h>
#include <stdbool.h>
#include <string.h>

#include "base/hash.h"

#define REBUILD "; rebuild it from source with Belay's ascendc_fatbin_library"

#ifdef __aarch64__
#define HOST_MACHINE EM_AARCH64
#else
#define HOST_MACHINE EM_X86_64
#endif

static uint64_t checksum(const struct kernel_image_header *header, const void *code)
{
    uint64_t state = hash_bytes(HASH_START, header, offsetof(struct kernel_image_header, checksum));
    return hash_bytes(state, code, header->code_size);
}

struct kernel_image_header kernel_image_header(const void *code, size_t code_size)
{
    struct kernel_image_header header = {.version = KERNEL_IMAGE_VERSION,
                                         .abi_version = BELAY_KERNEL_ABI_VERSION,
                                         .code_size = code_size};
    memcpy(header.magic, KERNEL_IMAGE_MAGIC, sizeof header.magic);
    header.checksum = checksum(&header, code);
    return header;
}

/* EM_NONE unless the data starts with an ELF header. */
static unsigned elf_machine(const void *data, size_t size)
{
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(data, ELFMAG, SELFMAG) != 0)
        return EM_NONE;
    memcpy(&header, data, sizeof header);
    return header.e_machine;
}

static const char *describe_foreign(const void *data, size_t size)
{
    switch (elf_machine(data, size)) {
    case EM_NONE: return "is not a kernel binary, or is damaged at its start" REBUILD;
    case EM_X86_64:
    case EM_AARCH64: return "is an object file for a host CPU, not a kernel binary" REBUILD;
    default: return "is a real NPU binary, whose machine code Belay cannot run" REBUILD;
    }
}

const char *kernel_image_open(const void *data, size_t size, struct kernel_image *image)
{
    struct kernel_image_header header;
    if (size < sizeof header.magic || memcmp(data, KERNEL_IMAGE_MAGIC, sizeof header.magic) != 0)
        return describe_foreign(data, size);
    if (size < sizeof header)
        return "is damaged: it ends inside its header";

    memcpy(&header, data, sizeof header);
    const char *code = (const char *)data + sizeof header;
    if (header.version > KERNEL_IMAGE_VERSION)
        return "is damaged, or has a format that only a newer Belay reads" REBUILD;
    if (header.code_size > size - sizeof header)
        return "is damaged: it is shorter than its header says";
    if (header.checksum != checksum(&header, code))
        return "is damaged: its checksum does not match";
    if (header.abi_version > BELAY_KERNEL_ABI_VERSION)
        return "was built by a newer Belay" REBUILD;
    if (elf_machine(code, header.code_size) != HOST_MACHINE)
        return "was built for another kind of host CPU" REBUILD;

    *image = (struct kernel_image){code, header.code_size};
    return NULL;
}
