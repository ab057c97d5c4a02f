#include "check/report/demangle.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/report/demangle_rust.h"
#include "check/report/python.h"

static char *(*_Atomic demangle_cpp)(const char *name, char *buffer, size_t *size, int *status);

void demangle_load(void)
{
    if (demangle_cpp || (demangle_cpp = dlsym(RTLD_DEFAULT, "__cxa_demangle")))
        return;
    /* A module that Python imports later may need a newer library than the system's. */
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | (python_is_present() ? RTLD_NOLOAD : 0));
    if (!library)
        library = dlopen("libc++abi.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        demangle_cpp = dlsym(library, "__cxa_demangle");
}

/* Parameter lists make C++ names too long to read, and the line tells overloads apart. */
static void drop_parameters(char *name)
{
    char *end = strrchr(name, ')');
    for (int depth = 0; end && end > name; end--) {
        depth += (*end == ')') - (*end == '(');
        if (depth == 0) {
            *end = '\0';
            return;
        }
    }
}

bool demangle(const char *name, char *out, size_t size)
{
    if (demangle_rust(name, out, size))
        return true;
    int status;
    char *plain =
        demangle_cpp && strncmp(name, "_Z", 2) == 0 ? demangle_cpp(name, 0, 0, &status) : NULL;
    if (!plain)
        return false;
    drop_parameters(plain);
    snprintf(out, size, "%s", plain);
    free(plain);
    return true;
}
