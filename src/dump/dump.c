#include "dump/dump.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "core/process/error.h"
#include "core/stream/epoch.h"
#include "dump/exceptions.h"
#include "dump/operators.h"

enum {
    CHUNK_BYTES = 512 << 10
};

atomic_bool dump_wants_operators;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct dump_settings settings;
static bool scene_from_environment;
static chunk_callback *_Atomic callback;

static void publish_locked(void)
{
    dump_wants_operators =
        settings.config.operators || settings.config.overflows || *settings.arguments_path;
    if (dump_wants_operators)
        dump_operators_listen();
}

/* Makes the directory, and gives its absolute path. */
static aclError prepare_directory(const char *path, aclError code, char out[PATH_MAX])
{
    if (directory_create(path) && realpath(path, out))
        return ACL_SUCCESS;
    return fail(code, "cannot dump into the directory \"%s\": %s", path, strerror(errno));
}

aclError dump_configure(const struct dump_config *given)
{
    struct dump_config config = *given;
    aclError err = ACL_SUCCESS;
    if (*given->path)
        err = prepare_directory(given->path, ACL_ERROR_INVALID_DUMP_CONFIG, config.path);
    if (err)
        return err;
    pthread_mutex_lock(&mutex);
    settings.config = config;
    if (*config.path)
        path_timestamp(settings.started);
    publish_locked();
    pthread_mutex_unlock(&mutex);
    if (dump_wants_exceptions())
        dump_exceptions_listen();
    return ACL_SUCCESS;
}

/* Operators are dumped as they run, so those already queued get the chance to. */
static void let_operators_finish(void)
{
    if (dump_wants_operators)
        epoch_settle(UINT64_MAX);
}

static void reset(bool from_environment)
{
    let_operators_finish();
    pthread_mutex_lock(&mutex);
    settings.config = (struct dump_config){0};
    scene_from_environment = from_environment;
    publish_locked();
    pthread_mutex_unlock(&mutex);
}

static bool environment_has_scene(void)
{
    const char *scene = getenv("ASCEND_DUMP_SCENE");
    char word[64];
    snprintf(word, sizeof(word), "|%s|", scene ? scene : "");
    return strstr("|" EXCEPTION_SCENES "|", word);
}

void dump_reset(void)
{
    reset(environment_has_scene());
}

aclError dump_start(const struct dump_config *config)
{
    dump_reset();
    return dump_configure(config);
}

void dump_stop(void)
{
    reset(false);
}

void dump_get_settings(struct dump_settings *out)
{
    pthread_mutex_lock(&mutex);
    *out = settings;
    pthread_mutex_unlock(&mutex);
}

bool dump_wants_exceptions(void)
{
    pthread_mutex_lock(&mutex);
    bool wanted = settings.config.exceptions || scene_from_environment;
    pthread_mutex_unlock(&mutex);
    return wanted;
}

char *dump_exception_directory(int device)
{
    struct dump_settings now;
    dump_get_settings(&now);
    const char *roots[] = {getenv("NPU_COLLECT_PATH"), getenv("ASCEND_WORK_PATH"), now.config.path};
    const char *root = ".";
    for (size_t i = countof(roots); i-- > 0;)
        if (roots[i] && *roots[i])
            root = roots[i];
    char *path = device < 0 ? path_absolute("%s/extra-info/data-dump", root)
                            : path_absolute("%s/extra-info/data-dump/%d", root, device);
    if (path && directory_create(path))
        return path;
    fail(ACL_ERROR_FAILURE, "cannot create extra-info/data-dump in %s: %s", root, strerror(errno));
    free(path);
    return NULL;
}

static bool emit_chunks(chunk_callback *deliver, const char *path, const struct iovec *parts,
                        size_t count)
{
    acldumpChunk *chunk = calloc(1, sizeof(*chunk) + CHUNK_BYTES);
    if (!chunk)
        return false;
    snprintf(chunk->fileName, sizeof(chunk->fileName), "%s", path);
    chunk->offset = -1;
    for (size_t part = 0, done = 0; part < count;) {
        size_t size = MIN(parts[part].iov_len - done, CHUNK_BYTES - chunk->bufLen);
        if (size)
            memcpy(chunk->dataBuf + chunk->bufLen, (char *)parts[part].iov_base + done, size);
        chunk->bufLen += size;
        done += size;
        if (done == parts[part].iov_len) {
            part++;
            done = 0;
        }
        chunk->isLastChunk = part == count;
        if (chunk->isLastChunk || chunk->bufLen == CHUNK_BYTES) {
            deliver(chunk, (int32_t)(sizeof(*chunk) + chunk->bufLen));
            chunk->bufLen = 0;
        }
    }
    free(chunk);
    return true;
}

bool dump_append(const char *path, const struct iovec *parts, size_t count)
{
    int fd = file_create(path, O_APPEND);
    if (fd < 0)
        return false;
    bool written = true;
    for (size_t i = 0; i < count && written; i++)
        written = file_write(fd, parts[i].iov_base, parts[i].iov_len);
    return close(fd) == 0 && written;
}

void dump_emit(const char *path, const struct iovec *parts, size_t count)
{
    /* The chunks of two streams' files must not interleave. */
    static pthread_mutex_t emitting = PTHREAD_MUTEX_INITIALIZER;
    static bool complained;
    pthread_mutex_lock(&emitting);
    chunk_callback *deliver = callback;
    bool done =
        deliver ? emit_chunks(deliver, path, parts, count) : dump_append(path, parts, count);
    if (!done && !complained)
        fprintf(stderr, "belay: cannot write the dump %s: %s\n", path, strerror(errno));
    complained |= !done;
    pthread_mutex_unlock(&emitting);
}

void dump_set_callback(chunk_callback *deliver)
{
    callback = deliver;
}

const char *dump_path_of(acldumpType type)
{
    static char exception_path[PATH_MAX];
    const char *answer = NULL;
    char *directory = NULL;
    if (type >= AIC_ERR_BRIEF_DUMP && type <= AIC_ERR_DETAIL_DUMP)
        directory = dump_exception_directory(-1);

    pthread_mutex_lock(&mutex);
    if ((type == DATA_DUMP || type == OVERFLOW_DUMP) && *settings.config.path)
        answer = settings.config.path;
    /* Another thread may be reading an earlier answer, so an unchanged one is left alone. */
    if (directory && strcmp(directory, exception_path) != 0)
        snprintf(exception_path, sizeof(exception_path), "%s", directory);
    if (directory)
        answer = exception_path;
    pthread_mutex_unlock(&mutex);
    free(directory);
    return answer;
}

aclError dump_start_arguments(const char *path)
{
    char absolute[PATH_MAX];
    pthread_mutex_lock(&mutex);
    aclError err = *settings.arguments_path
                       ? fail(ACL_ERROR_FAILURE, "call aclopStopDumpArgs before calling it again")
                       : prepare_directory(path, ACL_ERROR_FAILURE, absolute);
    if (!err)
        memcpy(settings.arguments_path, absolute, strlen(absolute) + 1);
    publish_locked();
    pthread_mutex_unlock(&mutex);
    return err;
}

void dump_stop_arguments(void)
{
    let_operators_finish();
    pthread_mutex_lock(&mutex);
    *settings.arguments_path = '\0';
    publish_locked();
    pthread_mutex_unlock(&mutex);
}
