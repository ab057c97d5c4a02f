#include "core/stream/extension.h"

#include <assert.h>

const struct extension *extensions[MAX_EXTENSIONS];
_Atomic unsigned extension_count;
const struct stream_sink *stream_sink;

void extension_add(const struct extension *extension)
{
    static struct spinlock lock;
    spin_lock(&lock);
    assert(extension_count < MAX_EXTENSIONS);
    extensions[extension_count] = extension;
    extension_count++;
    spin_unlock(&lock);
}

bool extensions_are_working(void)
{
    for_each_extension (extension, is_working)
        if (extension->is_working())
            return true;
    return false;
}

unsigned extensions_busy_threads(void)
{
    unsigned count = 0;
    for_each_extension (extension, busy_threads)
        count += extension->busy_threads();
    return count;
}
