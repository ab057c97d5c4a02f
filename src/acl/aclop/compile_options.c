/* Options of the aclop compiler. PyTorch reads one back, to choose between aclop and aclnn. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl_op_compiler.h"
#include "core/process/error.h"

enum {
    OPTION_COUNT = 17
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char *values[OPTION_COUNT];

static aclError check_option(aclCompileOpt option)
{
    if ((unsigned)option >= OPTION_COUNT)
        return fail(ACL_ERROR_INVALID_PARAM, "there is no option %d", option);
    return ACL_SUCCESS;
}

/* Copies the value if it fits in `length`. Returns its size, or 0 if there is none. */
static size_t read_option(aclCompileOpt option, char *out, size_t length)
{
    pthread_mutex_lock(&mutex);
    const char *value =
        !values[option] && option == ACL_OP_JIT_COMPILE ? "disable" : values[option];
    const size_t size = value ? strlen(value) + 1 : 0;
    if (value && size <= length)
        memcpy(out, value, size);
    pthread_mutex_unlock(&mutex);
    return size;
}

aclError aclSetCompileopt(aclCompileOpt opt, const char *value)
{
    aclError err = value ? check_option(opt) : fail_null(value);
    if (err)
        return err;
    char *copy = strdup(value);
    if (!copy)
        return fail_no_memory();
    pthread_mutex_lock(&mutex);
    free(values[opt]);
    values[opt] = copy;
    pthread_mutex_unlock(&mutex);
    return ACL_SUCCESS;
}

size_t aclGetCompileoptSize(aclCompileOpt opt)
{
    return check_option(opt) ? 0 : read_option(opt, NULL, 0);
}

aclError aclGetCompileopt(aclCompileOpt opt, char *value, size_t length)
{
    aclError err = value ? check_option(opt) : fail_null(value);
    if (err)
        return err;
    const size_t size = read_option(opt, value, length);
    if (!size)
        return fail(ACL_ERROR_API_NOT_SUPPORT, "option %d has not been set", opt);
    if (size > length)
        return fail(ACL_ERROR_INVALID_PARAM, "length is %zu, but the value takes %zu bytes", length,
                    size);
    return ACL_SUCCESS;
}
