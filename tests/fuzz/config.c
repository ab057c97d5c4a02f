/* Any bytes, as a config file, are either accepted within bounds or refused with a sentence. */
#include "acl/device/config.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "core/stream/device.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char why[512];
    if (!runtime.chip && !runtime_start(why, sizeof(why)))
        abort();
    runtime.chip = chip_find(size % 2 ? "Ascend910B3" : "Ascend950PR_9579");

    struct config_text text = {calloc(1, size + 1), size};
    memcpy(text.bytes, data, size);
    struct config config;
    if (config_parse(&text, &config)) {
        assert(*error_latest());
    } else {
        assert(config.default_device >= -1 && config.default_device < device_count);
        assert(*config.dump.path || !(config.dump.operators || config.dump.overflows));
        assert(config.limits.bytes[ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE] >= 32768);
    }
    free(text.bytes);
    return 0;
}
