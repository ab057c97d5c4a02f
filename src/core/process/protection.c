#include "core/process/protection.h"

#include <pthread.h>
#include <sys/mman.h>

static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static int device_key = -1;

static void allocate_key(void)
{
    device_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
}

int protection_key(void)
{
    pthread_once(&key_once, allocate_key);
    return device_key;
}

bool set_device_access(bool open)
{
    if (protection_key() < 0)
        return true;
    bool was_open = pkey_get(device_key) == 0;
    if (open != was_open)
        pkey_set(device_key, open ? 0 : PKEY_DISABLE_ACCESS);
    return was_open;
}
