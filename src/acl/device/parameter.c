/* System parameters. Belay's operators are always deterministic, so none changes a result. */
#include <inttypes.h>

#include "core/process/error.h"
#include "core/stream/context.h"

enum {
    CONTEXT_PARAMETERS = ACL_OPT_ENABLE_KERNEL_EARLY_START /* that one is the process's only */
};

static _Atomic int64_t process_values[SYSTEM_PARAMETERS];

static aclError check_parameter(aclSysParamOpt option, unsigned option_count, int64_t value)
{
    if ((unsigned)option >= option_count)
        return fail(ACL_ERROR_INVALID_PARAM, "this call knows no option %d", option);
    int highest = option == ACL_OPT_DETERMINISTIC ? 3 : 1;
    if (value < 0 || value > highest)
        return fail(ACL_ERROR_RT_PARAM_INVALID, "option %d takes 0 to %d, not %" PRId64, option,
                    highest, value);
    return ACL_SUCCESS;
}

aclError aclrtSetSysParamOpt(aclSysParamOpt opt, int64_t value)
{
    aclError err = check_parameter(opt, SYSTEM_PARAMETERS, value);
    if (!err)
        process_values[opt] = value;
    return err;
}

aclError aclrtGetSysParamOpt(aclSysParamOpt opt, int64_t *value)
{
    if (!value)
        return fail_null(value);
    aclError err = check_parameter(opt, SYSTEM_PARAMETERS, 0);
    if (!err)
        *value = process_values[opt];
    return err;
}

aclError aclrtCtxSetSysParamOpt(aclSysParamOpt opt, int64_t value)
{
    struct context *context;
    aclError err = check_parameter(opt, CONTEXT_PARAMETERS, value);
    if (!err)
        err = context_current(&context);
    if (err)
        return err;
    context->parameters[opt] = value;
    context->parameters_set |= 1U << opt;
    process_values[opt] = value;
    return ACL_SUCCESS;
}

aclError aclrtCtxGetSysParamOpt(aclSysParamOpt opt, int64_t *value)
{
    if (!value)
        return fail_null(value);
    struct context *context;
    aclError err = check_parameter(opt, CONTEXT_PARAMETERS, 0);
    if (!err)
        err = context_current(&context);
    if (err)
        return err;
    if (!(context->parameters_set >> opt & 1))
        return unrecorded(fail(ACL_ERROR_RT_SYSPARAMOPT_NOT_SET,
                               "option %d has not been set on this context", opt));
    *value = context->parameters[opt];
    return ACL_SUCCESS;
}
