/* Loads the runtime as a plugin host does, and unloads it with a copy still queued. */
#include <dlfcn.h>
#include <stddef.h>
#include <stdio.h>

enum {
    ROUNDS = 500,
    BYTES = 1 << 20
};

static int use(void *library, void **buffer)
{
    int (*set_device)(int) = dlsym(library, "aclrtSetDevice");
    int (*allocate)(void **, size_t, int) = dlsym(library, "aclrtMalloc");
    int (*fill)(void *, size_t, int, size_t, void *) = dlsym(library, "aclrtMemsetAsync");
    return set_device(0) || (!*buffer && allocate(buffer, BYTES, 0)) ||
           fill(*buffer, BYTES, 1, BYTES, NULL);
}

int main(void)
{
    void *buffer = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        void *library = dlopen(round % 2 ? "libascendcl.so" : "libacl_rt.so", RTLD_NOW);
        if (!library || use(library, &buffer) || dlclose(library)) {
            printf("round %d failed: %s\n", round, dlerror());
            return 1;
        }
    }
    printf("%d rounds\n", ROUNDS);
    return 0;
}
