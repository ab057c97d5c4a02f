/*
 * Profiling sessions. Each stretch of collection writes one timeline, of all that the process does:
 * a CPU has none of the counters that the data types and settings choose between.
 */
#include "acl/profiling/profiler.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "acl/acl_prof.h"
#include "acl/handle.h"
#include "base/files.h"
#include "base/options.h"
#include "core/process/error.h"
#include "core/stream/epoch.h"
#include "trace/trace.h"

#define KNOWN_TYPES                                                                                \
    (ACL_PROF_ACL_API | ACL_PROF_TASK_TIME | ACL_PROF_AICORE_METRICS | ACL_PROF_AICPU |            \
     ACL_PROF_L2CACHE | ACL_PROF_HCCL_TRACE | ACL_PROF_TRAINING_TRACE | ACL_PROF_MSPROFTX |        \
     ACL_PROF_RUNTIME_API | ACL_PROF_GE_API_L0 | ACL_PROF_TASK_TIME_L0 | ACL_PROF_TASK_MEMORY |    \
     ACL_PROF_GE_API_L1 | ACL_PROF_TASK_TIME_L2 | ACL_PROF_OP_ATTR | ACL_PROF_TASK_TIME_L3 |       \
     ACL_PROF_API_STATS | ACL_PROF_AICORE_SHAPE)

enum {
    HOST_TARGET = OPTIONS_MAX_DEVICES, /* of a config with no devices */
    TARGETS,
    SETTING_MAX = 256,
};

struct selection {
    bool targets[TARGETS];
    uint64_t types;
};

struct profiler_config {
    struct object object;
    struct selection selection;
};

static const struct object_type config_type = {.name = "profiling config"};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool takes_marks;

static struct {
    char *directory; /* NULL outside a session */
    bool configured; /* the session is aclInit's */
    bool collecting;
    struct {
        bool running;
        uint64_t types;
    } targets[TARGETS];
    unsigned subscriptions, outputs;
    char default_path[SETTING_MAX + 1];
} profiler;

bool profiler_takes_marks(void)
{
    return takes_marks;
}

static aclError check_no_conflict_locked(void)
{
    if (profiler.configured)
        return fail(ACL_ERROR_PROF_ALREADY_RUN, "aclInit's config file has started profiling");
    if (profiler.subscriptions)
        return fail(ACL_ERROR_PROF_API_CONFLICT, "a model is subscribed; unsubscribe it first");
    return ACL_SUCCESS;
}

static aclError open_session_locked(const char *path, aclError code)
{
    if (!*path)
        path = ".";
    if (directory_create(path))
        profiler.directory = realpath(path, NULL);
    if (!profiler.directory)
        return fail(code, "cannot write profiles into \"%s\": %s", path, strerror(errno));
    return ACL_SUCCESS;
}

static aclError start_collecting_locked(void)
{
    char now[24];
    path_timestamp(now);
    char *directory = path_absolute("%s/PROF_%06u_%s_%dBELAY", profiler.directory,
                                    ++profiler.outputs, now, getpid());
    char *file = directory ? path_absolute("%s/timeline.json", directory) : NULL;
    profiler.collecting =
        file && directory_create(directory) && timeline_open(TIMELINE_PROFILER, file);
    aclError err = ACL_SUCCESS;
    if (profiler.collecting)
        trace_observe();
    else
        err = fail(ACL_ERROR_PROFILING_FAILURE, "cannot write a profile into %s: %s",
                   profiler.directory, strerror(errno));
    free(file);
    free(directory);
    return err;
}

/* After a change to the targets. */
static void settle_locked(void)
{
    bool any = false, marks = false;
    for (size_t i = 0; i < TARGETS; i++) {
        any |= profiler.targets[i].running;
        marks |= profiler.targets[i].running && profiler.targets[i].types & ACL_PROF_MSPROFTX;
    }
    takes_marks = marks;
    if (!any && profiler.collecting) {
        epoch_settle(UINT64_MAX); /* tasks are written as they end */
        timeline_close(TIMELINE_PROFILER);
        profiler.collecting = false;
    }
}

static void stop_all_locked(void)
{
    memset(profiler.targets, 0, sizeof(profiler.targets));
    settle_locked();
}

static void close_session_locked(void)
{
    stop_all_locked();
    free(profiler.directory);
    profiler.directory = NULL;
    profiler.configured = false;
}

static aclError switch_locked(const struct selection *selection, bool on)
{
    for (size_t i = 0; i < TARGETS; i++)
        if (selection->targets[i] && profiler.targets[i].running &&
            profiler.targets[i].types != selection->types)
            return fail(ACL_ERROR_INVALID_PROFILING_CONFIG,
                        "profiling was started with data types %#" PRIx64 ", not %#" PRIx64,
                        profiler.targets[i].types, selection->types);
    aclError err = on && !profiler.collecting ? start_collecting_locked() : ACL_SUCCESS;
    for (size_t i = 0; i < TARGETS && !err; i++) {
        if (selection->targets[i]) {
            profiler.targets[i].running = on;
            profiler.targets[i].types = selection->types;
        }
    }
    settle_locked();
    return err;
}

aclError profiler_start_configured(const char *path)
{
    static const struct selection all = {.targets[HOST_TARGET] = true, .types = KNOWN_TYPES};
    pthread_mutex_lock(&mutex);
    aclError err = profiler.directory || profiler.subscriptions
                       ? fail(ACL_ERROR_INVALID_PARAM, "the config file has a \"profiler\" object, "
                                                       "but aclprof calls are already in use")
                       : open_session_locked(path, ACL_ERROR_INVALID_PARAM);
    if (!err) {
        profiler.configured = true;
        err = switch_locked(&all, true);
    }
    pthread_mutex_unlock(&mutex);
    return err;
}

void profiler_stop_configured(void)
{
    pthread_mutex_lock(&mutex);
    if (profiler.configured)
        close_session_locked();
    pthread_mutex_unlock(&mutex);
}

aclError profiler_add_subscription(void)
{
    aclError err = ACL_SUCCESS;
    pthread_mutex_lock(&mutex);
    if (profiler.directory)
        err = fail(profiler.configured ? ACL_ERROR_PROF_ALREADY_RUN : ACL_ERROR_PROF_API_CONFLICT,
                   "a model cannot be subscribed while a profiling session is open");
    profiler.subscriptions += !err;
    pthread_mutex_unlock(&mutex);
    return err;
}

void profiler_remove_subscription(void)
{
    pthread_mutex_lock(&mutex);
    profiler.subscriptions--;
    pthread_mutex_unlock(&mutex);
}

static aclError check_length(const char *text, size_t length, size_t longest)
{
    if (length > longest || strnlen(text, length + 1) != length)
        return fail(ACL_ERROR_INVALID_PARAM,
                    "the length, %zu, must equal strlen of the text and be at most %zu", length,
                    longest);
    return ACL_SUCCESS;
}

aclError aclprofInit(const char *profilerResultPath, size_t length)
{
    if (!profilerResultPath)
        return fail_null(profilerResultPath);
    if (length == 0)
        return fail(ACL_ERROR_INVALID_PARAM, "the length is 0");
    aclError err = check_length(profilerResultPath, length, PATH_MAX - 1);
    if (err)
        return err;
    const char *unusable = strpbrk(profilerResultPath, "\n\f\r\b\t\v\x7f\"'\\%<>|&$;`");
    if (unusable)
        return fail(ACL_ERROR_INVALID_FILE, "the profiler accepts no character %#x in a path: %s",
                    *unusable, profilerResultPath);

    pthread_mutex_lock(&mutex);
    err = check_no_conflict_locked();
    if (!err && profiler.directory)
        err = fail(ACL_ERROR_REPEAT_INITIALIZE, "call aclprofFinalize before calling it again");
    if (!err)
        err = open_session_locked(profilerResultPath, ACL_ERROR_INVALID_FILE);
    pthread_mutex_unlock(&mutex);
    return err;
}

aclError aclprofFinalize(void)
{
    pthread_mutex_lock(&mutex);
    aclError err = check_no_conflict_locked();
    if (!err)
        close_session_locked();
    pthread_mutex_unlock(&mutex);
    return err;
}

static aclError select_devices(const uint32_t *deviceIdList, uint32_t count, struct selection *out)
{
    if (count && !deviceIdList)
        return fail_null(deviceIdList);
    if (!count && !(out->types & ACL_PROF_MSPROFTX))
        return fail(ACL_ERROR_INVALID_PARAM, "a config with no devices needs ACL_PROF_MSPROFTX");
    out->targets[HOST_TARGET] = count == 0;
    for (uint32_t i = 0; i < count; i++) {
        struct device *device;
        aclError err = device_lookup(deviceIdList[i], &device);
        if (err)
            return err;
        if (out->targets[device->id])
            return fail(ACL_ERROR_INVALID_PARAM, "device %d is listed twice", device->id);
        out->targets[device->id] = true;
    }
    return ACL_SUCCESS;
}

aclprofConfig *aclprofCreateConfig(uint32_t *deviceIdList, uint32_t deviceNums,
                                   aclprofAicoreMetrics aicoreMetrics,
                                   const aclprofAicoreEvents *aicoreEvents, uint64_t dataTypeConfig)
{
    (void)aicoreMetrics;
    struct selection selection = {.types = dataTypeConfig};
    if (aicoreEvents)
        return fail_as_null(ACL_ERROR_INVALID_PARAM, "aicoreEvents is reserved, and must be NULL");
    if (select_devices(deviceIdList, deviceNums, &selection))
        return NULL;
    struct profiler_config *config = object_create(&config_type, sizeof(*config));
    if (config)
        config->selection = selection;
    return handle_or_null(config);
}

aclError aclprofDestroyConfig(const aclprofConfig *profilerConfig)
{
    return handle_destroy(&config_type, profilerConfig);
}

static aclError read_config(const aclprofConfig *handle, struct selection *out)
{
    if (!handle) {
        *out = (struct selection){.types = ACL_PROF_ACL_API | ACL_PROF_TASK_TIME};
        for (int id = 0; id < device_count; id++)
            out->targets[id] = true;
        return ACL_SUCCESS;
    }
    const struct profiler_config *config;
    aclError err = object_lookup(&config_type, handle, &config);
    if (!err)
        *out = config->selection;
    return err;
}

aclError aclprofStart(const aclprofConfig *profilerConfig)
{
    struct selection selection;
    aclError err = read_config(profilerConfig, &selection);
    if (err)
        return err;
    if (selection.types & ~KNOWN_TYPES)
        return fail(ACL_ERROR_PROF_MODULES_UNSUPPORTED, "the data types %#llx are unknown",
                    selection.types & ~KNOWN_TYPES);
    pthread_mutex_lock(&mutex);
    err = check_no_conflict_locked();
    if (!err && !profiler.directory)
        err = open_session_locked(profiler.default_path, ACL_ERROR_INVALID_FILE);
    if (!err)
        err = switch_locked(&selection, true);
    pthread_mutex_unlock(&mutex);
    return err;
}

aclError aclprofStop(const aclprofConfig *profilerConfig)
{
    struct selection selection;
    aclError err = read_config(profilerConfig, &selection);
    if (err)
        return err;
    pthread_mutex_lock(&mutex);
    err = check_no_conflict_locked();
    if (!err && profilerConfig)
        err = switch_locked(&selection, false);
    else if (!err)
        stop_all_locked();
    pthread_mutex_unlock(&mutex);
    return err;
}

/* A number in a range, followed by `unit`; or some of `words`, separated by commas. */
static const struct setting {
    unsigned long lowest, highest;
    const char *unit, *words;
} settings[ACL_PROF_ARGS_MAX] = {
    [ACL_PROF_STORAGE_LIMIT] = {200, UINT32_MAX, "MB", NULL},
    [ACL_PROF_SYS_HARDWARE_MEM_FREQ] = {1, 10000, "", NULL},
    [ACL_PROF_LLC_MODE] = {.words = ",read,write,"},
    [ACL_PROF_SYS_IO_FREQ] = {1, 100, "", NULL},
    [ACL_PROF_SYS_INTERCONNECTION_FREQ] = {1, 50, "", NULL},
    [ACL_PROF_DVPP_FREQ] = {1, 100, "", NULL},
    [ACL_PROF_HOST_SYS] = {.words = ",cpu,mem,disk,network,osrt,numa,"},
    [ACL_PROF_HOST_SYS_USAGE] = {.words = ",cpu,mem,"},
    [ACL_PROF_HOST_SYS_USAGE_FREQ] = {1, 50, "", NULL},
    [ACL_PROF_LOW_POWER_FREQ] = {1, 100, "", NULL},
    [ACL_PROF_SYS_CPU_FREQ] = {1, 50, "", NULL},
};

static aclError check_setting(const struct setting *setting, const char *value)
{
    const aclError code = ACL_ERROR_INVALID_PROFILING_CONFIG;
    if (!*value)
        return fail(code, "the value is empty");
    if (setting->unit) {
        char *end;
        unsigned long number = strtoul(value, &end, 10);
        if (number < setting->lowest || number > setting->highest ||
            strcmp(end, setting->unit) != 0)
            return fail(code, "that setting takes %lu%s to %lu%s, not \"%s\"", setting->lowest,
                        setting->unit, setting->highest, setting->unit, value);
    }
    for (const char *at = value; setting->words && *at;) {
        char word[SETTING_MAX + 3];
        int length = (int)strcspn(at, ",");
        snprintf(word, sizeof(word), ",%.*s,", length, at);
        if (!strstr(setting->words, word))
            return fail(code, "that setting takes any of %s not \"%s\"", setting->words + 1, value);
        at += length + (at[length] == ',');
    }
    return ACL_SUCCESS;
}

aclError aclprofSetConfig(aclprofConfigType configType, const char *config, size_t configLength)
{
    if (!config)
        return fail_null(config);
    if (configType <= ACL_PROF_ARGS_MIN || configType >= ACL_PROF_ARGS_MAX)
        return fail(ACL_ERROR_INVALID_PARAM, "%d is not an aclprofConfigType", configType);
    aclError err = check_length(config, configLength, SETTING_MAX);
    if (!err && configType == ACL_PROF_STORAGE_LIMIT + 1)
        err = fail(ACL_ERROR_INVALID_PROFILING_CONFIG, "no setting has type %d", configType);
    if (!err)
        err = check_setting(&settings[configType], config);
    if (!err && configType == ACL_PROF_PATH) {
        pthread_mutex_lock(&mutex);
        memcpy(profiler.default_path, config, configLength + 1);
        pthread_mutex_unlock(&mutex);
    }
    return err;
}

int32_t MsprofRegisterCallback(uint32_t moduleId,
                               int32_t (*handle)(uint32_t type, void *data, uint32_t length))
{
    (void)moduleId;
    return handle ? ACL_SUCCESS : fail_null(handle);
}
