/* No bytes pass for a kernel binary unless the driver packed them, and no damage goes unnoticed. */
#include "base/kernel_image.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void check_verdict(const uint8_t *data, size_t size)
{
    struct kernel_image image;
    const char *why = kernel_image_open(data, size, &image);
    if (why) {
        assert(strncmp(why, "is ", 3) == 0 || strncmp(why, "was ", 4) == 0);
        return;
    }
    assert(image.code == data + sizeof(struct kernel_image_header));
    assert(image.code_size <= size - sizeof(struct kernel_image_header));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_verdict(data, size);
    if (size < 3)
        return 0;

    /* The input serves as code too, and its last bytes choose the damage. */
    struct kernel_image_header header = kernel_image_header(data, size);
    size_t packed_size = sizeof header + size;
    uint8_t *packed = malloc(packed_size);
    memcpy(packed, &header, sizeof header);
    memcpy(packed + sizeof header, data, size);
    check_verdict(packed, packed_size);

    struct kernel_image image;
    const char *why = kernel_image_open(packed, packed_size, &image);
    assert(!why || !strstr(why, "damaged"));

    size_t position = (size_t)(data[size - 1] << 8 | data[size - 2]) % packed_size;
    why = kernel_image_open(packed, position, &image);
    assert(why && strstr(why, "damaged"));

    packed[position] ^= (uint8_t)(1 << data[size - 3] % 8);
    why = kernel_image_open(packed, packed_size, &image);
    assert(why && strstr(why, "damaged"));
    free(packed);
    return 0;
}
