/* The settings that aclrtCreateStreamV2 takes. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "core/process/error.h"

/* The struct is public, so its handle is its address. The list keeps a bad one from being freed. */
struct stream_config {
    aclrtStreamConfigHandle settings;
    struct list link;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list configs = LIST_INIT(configs);

aclrtStreamConfigHandle *aclrtCreateStreamConfigHandle(void)
{
    struct stream_config *config = calloc(1, sizeof(*config));
    if (!config) {
        fail_no_memory();
        return NULL;
    }
    pthread_mutex_lock(&mutex);
    list_prepend(&configs, &config->link);
    pthread_mutex_unlock(&mutex);
    return &config->settings;
}

static aclError destroy_locked(const aclrtStreamConfigHandle *handle)
{
    list_for_each (struct stream_config, config, &configs, link) {
        if (&config->settings == handle) {
            list_remove(&config->link);
            free(config);
            return ACL_SUCCESS;
        }
    }
    return fail(ACL_ERROR_RT_INVALID_HANDLE,
                "%p has been destroyed, or did not come from aclrtCreateStreamConfigHandle",
                (const void *)handle);
}

aclError aclrtDestroyStreamConfigHandle(aclrtStreamConfigHandle *handle)
{
    if (!handle)
        return fail_null(handle);
    pthread_mutex_lock(&mutex);
    aclError err = destroy_locked(handle);
    pthread_mutex_unlock(&mutex);
    return err;
}

aclError aclrtSetStreamConfigOpt(aclrtStreamConfigHandle *handle, aclrtStreamConfigAttr attr,
                                 const void *attrValue, size_t valueSize)
{
    if (!handle || !attrValue)
        return handle ? fail_null(attrValue) : fail_null(handle);
    if (valueSize != sizeof(uint32_t) && valueSize != sizeof(uint64_t))
        return fail(ACL_ERROR_INVALID_PARAM, "valueSize is %zu; a value has 4 or 8 bytes",
                    valueSize);
    uint64_t value = 0;
    memcpy(&value, attrValue, valueSize);
    switch (attr) {
    case ACL_RT_STREAM_WORK_ADDR_PTR: memcpy(&handle->workptr, &value, sizeof(value)); break;
    case ACL_RT_STREAM_WORK_SIZE: handle->workSize = value; break;
    case ACL_RT_STREAM_FLAG: handle->flag = value; break;
    case ACL_RT_STREAM_PRIORITY: handle->priority = (uint32_t)value; break;
    default: return fail(ACL_ERROR_INVALID_PARAM, "%d is not an aclrtStreamConfigAttr", attr);
    }
    return ACL_SUCCESS;
}
