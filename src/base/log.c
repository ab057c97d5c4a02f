#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"

enum {
    LINE_MAX_BYTES = 2048,
    MAX_OVERRIDES = 64,
};

static struct {
    bool configured, to_stdout, events;
    enum log_level level;
    struct {
        char module[24];
        enum log_level level;
    } overrides[MAX_OVERRIDES];
    size_t override_count;
    char *directory; /* NULL if there is nowhere to write */
    char started[24];
} settings;

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    if (!value || !*value)
        return NULL;
    settings.configured = true;
    return value;
}

static int digit_or(const char *text, int highest, int fallback)
{
    return text && text[0] >= '0' && text[0] <= '0' + highest && !text[1] ? *text - '0' : fallback;
}

/* "RUNTIME=0:ASCENDCL=1". Returns how many there are; one bad item voids them all. */
static size_t parse_overrides(const char *text)
{
    for (size_t count = 0; text && count < MAX_OVERRIDES; count++) {
        char digit[2];
        int used = 0;
        sscanf(text, "%23[A-Z0-9_]=%1[0-4]%n", settings.overrides[count].module, digit, &used);
        if (!used || (text[used] && text[used] != ':'))
            break;
        settings.overrides[count].level = (enum log_level)(digit[0] - '0');
        if (!text[used] || !text[used + 1])
            return count + 1;
        text += used + 1;
    }
    return 0;
}

static char *choose_directory(void)
{
    const char *own = variable("ASCEND_PROCESS_LOG_PATH");
    const char *work = getenv("ASCEND_WORK_PATH");
    const char *home = getenv("HOME");
    if (own)
        return path_absolute("%s", own);
    if (work && *work)
        return path_absolute("%s/log", work);
    return home && *home ? path_absolute("%s/ascend/log", home) : NULL;
}

static void read_variables(void)
{
    const char *to_stdout = variable("ASCEND_LOG_PRINT_TO_STDOUT");
    if (!to_stdout)
        to_stdout = variable("ASCEND_SLOG_PRINT_TO_STDOUT");
    settings.to_stdout = digit_or(to_stdout, 1, 0);
    settings.events = digit_or(variable("ASCEND_GLOBAL_EVENT_ENABLE"), 1, 1);
    settings.level = digit_or(variable("ASCEND_GLOBAL_LOG_LEVEL"), LOG_LEVEL_NONE, LOG_LEVEL_ERROR);
    settings.override_count = parse_overrides(variable("ASCEND_MODULE_LOG_LEVEL"));
    settings.directory = choose_directory();
    path_timestamp(settings.started);
}

static void load_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_variables);
}

bool log_is_configured(void)
{
    load_settings();
    return settings.configured;
}

static bool is_enabled(const char *module, enum log_level level)
{
    if (level == LOG_LEVEL_EVENT)
        return settings.events;
    enum log_level lowest = settings.level;
    for (size_t i = 0; i < settings.override_count; i++)
        if (strcmp(settings.overrides[i].module, module) == 0)
            lowest = settings.overrides[i].level;
    return level >= lowest && level < LOG_LEVEL_NONE;
}

/* Opening the file for each line keeps no descriptor, and gives a forked child its own file. */
static void append_to_file(const char *kind, const char *line, size_t size)
{
    char path[PATH_MAX];
    if (!settings.directory ||
        snprintf(path, sizeof(path), "%s/%s/plog/plog-%d_%s.log", settings.directory, kind,
                 getpid(), settings.started) >= (int)sizeof(path))
        return;
    int fd = file_create(path, O_APPEND);
    if (fd >= 0) {
        file_write(fd, line, size);
        close(fd);
    }
}

void log_write(const char *module, enum log_level level, const char *format, ...)
{
    static const char *const names[] = {"DEBUG", "INFO", "WARNING", "ERROR", "", "EVENT"};
    load_settings();
    if (!is_enabled(module, level))
        return;

    char line[LINE_MAX_BYTES], date[24];
    struct timespec now;
    struct tm local;
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof(date), "%F-%T", localtime_r(&now.tv_sec, &local));
    int used = snprintf(line, sizeof(line), "[%s] %s(%d,%.64s):%s.%03ld.%03ld ", names[level],
                        module, getpid(), program_invocation_short_name, date,
                        now.tv_nsec / 1000000, now.tv_nsec / 1000 % 1000);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof(line) - (size_t)used, format, arguments);
    va_end(arguments);
    size_t size = strlen(line);
    line[size++] = '\n';

    if (settings.to_stdout) {
        fwrite(line, 1, size, stdout);
        fflush(stdout);
    } else {
        append_to_file(level == LOG_LEVEL_EVENT ? "run" : "debug", line, size);
    }
}
