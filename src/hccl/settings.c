#include "hccl/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "core/process/error.h"
#include "core/process/runtime.h"
#include "hccl/hccl_comm.h"

#define UNSET UINT32_MAX

enum {
    DEFAULT_CONNECT_SECONDS = 120,
    DEFAULT_EXECUTE_SECONDS = 1836,
    DEFAULT_BASE_PORT = 60000,
    STRICT_ORDER = 2,
};

/* Leaves `*value` alone if the variable is not set. */
static aclError read_variable(const char *name, long least, long most, uint32_t *value)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return ACL_SUCCESS;
    char *end;
    const long number = strtol(text, &end, 10);
    if (*end || number < least || number > most)
        return fail(HCCL_E_PARA, "%s is \"%.32s\", but must be a whole number from %ld to %ld",
                    name, text, least, most);
    *value = (uint32_t)number;
    return ACL_SUCCESS;
}

aclError settings_base_port(uint16_t *out)
{
    uint32_t port = DEFAULT_BASE_PORT;
    const aclError err = read_variable("HCCL_IF_BASE_PORT", 1024, 65520, &port);
    *out = (uint16_t)port;
    return err;
}

/* Determinism. Belay always reduces in the order of the ranks, so it only keeps the value. */

static atomic_int determinism;

/* -1 if the variable is not set. */
static aclError determinism_of_environment(int *out)
{
    static const char *const words[] = {"false", "true", "strict"};
    const char *text = getenv("HCCL_DETERMINISTIC");
    for (*out = countof(words) - 1; *out >= 0 && !(text && strcasecmp(text, words[*out]) == 0);)
        --*out;
    if (*out < 0 && text && *text)
        return fail(HCCL_E_PARA,
                    "HCCL_DETERMINISTIC is \"%.32s\", but must be false, true or strict", text);
    return ACL_SUCCESS;
}

HcclResult HcclSetConfig(HcclConfig config, HcclConfigValue configValue)
{
    int fixed;
    const aclError err =
        config == HCCL_DETERMINISTIC ? determinism_of_environment(&fixed) : ACL_SUCCESS;
    if (err || config != HCCL_DETERMINISTIC || fixed >= 0)
        return err;
    if (configValue.value < 0 || configValue.value > STRICT_ORDER)
        return fail(HCCL_E_PARA, "the value is %d, but must be 0, 1 or 2", configValue.value);
    if (configValue.value == STRICT_ORDER && !chip_is(CHIP_A2))
        return fail(HCCL_E_NOT_SUPPORT, "%s does not support strict determinism",
                    runtime.chip->name);
    determinism = configValue.value;
    return HCCL_SUCCESS;
}

HcclResult HcclGetConfig(HcclConfig config, HcclConfigValue *configValue)
{
    int fixed;
    const aclError err =
        configValue ? determinism_of_environment(&fixed) : fail_null_hccl(configValue);
    if (!err && config == HCCL_DETERMINISTIC)
        configValue->value = fixed >= 0 ? fixed : determinism;
    return err;
}

uint32_t HcclGetCommConfigCapability(void)
{
    return HCCL_COMM_CONFIG_RESERVED;
}

/* The fields that both its size and its version vouch for, and the initial values of the rest. */
static aclError copy_config(const HcclCommConfig *given, HcclCommConfig *out)
{
    static const size_t ends[] = {
        HCCL_COMM_CONFIG_INFO_BYTES,
        offsetof(HcclCommConfig, hcclCommName),
        offsetof(HcclCommConfig, hcclUdi),
        offsetof(HcclCommConfig, hcclOpExpansionMode),
        offsetof(HcclCommConfig, hcclRdmaTrafficClass),
        offsetof(HcclCommConfig, hcclWorldRankID),
        offsetof(HcclCommConfig, aclGraphZeroCopyEnable),
        offsetof(HcclCommConfig, hcclExecTimeOut),
        offsetof(HcclCommConfig, hcclBufferName),
    };
    struct {
        size_t size;
        uint32_t magic, version;
    } info;
    HcclCommConfigInit(out);
    if (!given)
        return ACL_SUCCESS;
    memcpy(&info, given, sizeof(info));
    if (info.magic != HCCL_COMM_CONFIG_MAGIC_WORD)
        return fail(HCCL_E_PARA, "config was not prepared with HcclCommConfigInit");
    memcpy(out, given, MIN(info.size, ends[MIN(info.version, countof(ends) - 1)]));
    if (!out->hcclBufferSize)
        return fail(HCCL_E_PARA, "hcclBufferSize is 0");
    if (out->hcclDeterministic != UNSET &&
        out->hcclDeterministic > (chip_is(CHIP_A2) ? STRICT_ORDER : 1))
        return fail(HCCL_E_PARA, "hcclDeterministic is %u, which %s does not take",
                    out->hcclDeterministic, runtime.chip->name);
    if (out->aclGraphZeroCopyEnable > 1)
        return fail(HCCL_E_PARA, "aclGraphZeroCopyEnable is %u, but must be 0 or 1",
                    out->aclGraphZeroCopyEnable);
    return ACL_SUCCESS;
}

aclError settings_read(const HcclCommConfig *config, struct comm_settings *out)
{
    uint32_t buffer = HCCL_COMM_DEFAULT_BUFFSIZE, connect = DEFAULT_CONNECT_SECONDS,
             execute = DEFAULT_EXECUTE_SECONDS;
    HcclCommConfig copy;
    aclError err = copy_config(config, &copy);
    if (!err)
        err = read_variable("HCCL_BUFFSIZE", 1, INT32_MAX, &buffer);
    if (!err)
        err = read_variable("HCCL_CONNECT_TIMEOUT", 120, 7200, &connect);
    if (!err)
        err = read_variable("HCCL_EXEC_TIMEOUT", 0, INT32_MAX, &execute);
    if (!err)
        err = determinism_of_environment(&(int){0});
    if (copy.hcclExecTimeOut >= 0)
        execute = (uint32_t)copy.hcclExecTimeOut;
    *out = (struct comm_settings){
        .buffer_mebibytes = copy.hcclBufferSize == UNSET ? buffer : copy.hcclBufferSize,
        .expansion_mode = copy.hcclOpExpansionMode,
        .connect_timeout = connect * SECOND,
        .execute_timeout = execute ? execute * SECOND : FOREVER,
    };
    APPEND(out->name, "%.*s", (int)sizeof(out->name) - 1, copy.hcclCommName);
    return err;
}
