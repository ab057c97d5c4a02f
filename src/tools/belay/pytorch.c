#include "tools/belay/pytorch.h"

#include "tools/cli.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The directory in which execvp would find the command, or NULL. */
static char *directory_of(const char *command)
{
    const char *slash = strrchr(command, '/'), *path = getenv("PATH");
    if (slash)
        return format_text("%.*s", (int)(slash - command), command);
    char *list = format_text("%s", path ? path : ""), *found = NULL;
    for (char *rest = list, *entry; !found && (entry = strsep(&rest, ":"));) {
        char *file = format_text("%s/%s", entry, command);
        if (access(file, X_OK) == 0)
            found = format_text("%s", entry);
        free(file);
    }
    free(list);
    return found;
}

static void look_in(const char *bin, const char *python)
{
    char *packages = format_text("%s/../lib/%s/site-packages", bin, python);
    char *cuda = format_text("%s/torch/lib/libtorch_cuda.so", packages);
    DIR *listing = access(cuda, F_OK) == 0 ? opendir(packages) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char major[8], minor[8], patch[8];
        if (sscanf(entry->d_name, "torch_npu-%7[0-9].%7[0-9].%7[0-9]", major, minor, patch) == 3)
            fprintf(
                stderr,
                "belay: torch_npu refuses the CUDA build of PyTorch that is installed beside it. "
                "For the CPU build, run:\n  \"%s/python\" -m pip install torch==%s.%s.%s+cpu "
                "--index-url https://download.pytorch.org/whl/cpu\n",
                bin, major, minor, patch);
    }
    if (listing)
        closedir(listing);
    free(cuda);
    free(packages);
}

void pytorch_warn_of_cuda_build(const char *command)
{
    char *bin = directory_of(command);
    if (!bin)
        return;
    char *lib = format_text("%s/../lib", bin);
    DIR *listing = opendir(lib);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (entry->d_type != DT_LNK && strncmp(entry->d_name, "python3.", 8) == 0)
            look_in(bin, entry->d_name);
    }
    if (listing)
        closedir(listing);
    free(lib);
    free(bin);
}
