#include "acl/kernel/compiler.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "acl/acl_rt_compile.h"
#include "base/files.h"
#include "core/process/error.h"

struct workshop {
    char *directory, *sources, *main, *binary, *log, *driver;
};

static bool write_source(const char *directory, const struct source_file *file,
                         const char *epilogue)
{
    char *path = path_absolute("%s/%s", directory, file->name);
    int fd = path ? file_create(path, O_TRUNC) : -1;
    bool is_written = fd >= 0 && file_write(fd, file->text, strlen(file->text)) &&
                      file_write(fd, epilogue, strlen(epilogue));
    if (fd >= 0)
        close(fd);
    free(path);
    return is_written;
}

/* The driver is in the `bin` beside this library's folder. */
static char *find_driver(void)
{
    static const char anchor = 0;
    Dl_info library;
    char real[PATH_MAX];
    if (!dladdr(&anchor, &library) || !realpath(library.dli_fname, real))
        return NULL;
    return path_absolute("%.*s/../bin/bisheng", (int)(strrchr(real, '/') - real), real);
}

/* Returns an errno. Whether the compiler succeeded shows in its output, since the program may
 * collect every child's status itself. */
static int spawn_and_wait(const char *const *words, const char *log)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int error = posix_spawn(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return error;
}

static aclError compile(const struct workshop *shop, const char *const *options,
                        size_t option_count, struct compiled *out)
{
    const char *own[] = {"--aicore-only", "-I",       shop->sources, "-x",
                         "asc",           shop->main, "-o",          shop->binary};
    const char **words = calloc(1 + option_count + countof(own) + 1, sizeof *words);
    if (!words)
        return fail_no_memory();
    words[0] = shop->driver;
    for (size_t i = 0; i < option_count; i++)
        words[1 + i] = options[i];
    memcpy(words + 1 + option_count, own, sizeof own);
    int error = spawn_and_wait(words, shop->log);
    free(words);
    if (error)
        return fail(ACL_ERROR_RTC_COMPILATION, "cannot run %s: %s", shop->driver, strerror(error));
    size_t log_size;
    out->log = file_read(shop->log, INT_MAX, &log_size);
    out->binary = file_read(shop->binary, INT_MAX, &out->binary_size);
    return out->binary ? ACL_SUCCESS
                       : fail(ACL_ERROR_RTC_COMPILATION,
                              "the compiler made no binary; aclrtcGetCompileLog has its messages");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    remove(path);
    return 0;
}

aclError compiler_run(const struct source_file *files, size_t file_count, const char *epilogue,
                      const char *const *options, size_t option_count, struct compiled *out)
{
    *out = (struct compiled){0};
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    struct workshop shop = {.directory = path_absolute("%s/belay-rtc-XXXXXX", temporary)};
    if (!shop.directory || !mkdtemp(shop.directory)) {
        free(shop.directory);
        return fail(ACL_ERROR_RTC_COMPILATION, "cannot make a folder in %s: %s", temporary,
                    strerror(errno));
    }
    shop.sources = path_absolute("%s/src", shop.directory);
    shop.main = path_absolute("%s/src/%s", shop.directory, files[0].name);
    shop.binary = path_absolute("%s/kernels.o", shop.directory);
    shop.log = path_absolute("%s/log", shop.directory);
    shop.driver = find_driver();
    aclError err = shop.sources && shop.main && shop.binary && shop.log && shop.driver
                       ? ACL_SUCCESS
                       : fail_no_memory();
    for (size_t i = 0; !err && i < file_count; i++)
        if (!write_source(shop.sources, &files[i], i ? "" : epilogue))
            err = fail(ACL_ERROR_RTC_COMPILATION, "cannot write %s in %s: %s", files[i].name,
                       shop.sources, strerror(errno));
    if (!err)
        err = compile(&shop, options, option_count, out);
    nftw(shop.directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    char *paths[] = {shop.directory, shop.sources, shop.main, shop.binary, shop.log, shop.driver};
    for (size_t i = 0; i < countof(paths); i++)
        free(paths[i]);
    return err;
}
