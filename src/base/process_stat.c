#include "base/process_stat.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Counted from the field after the name, which may itself hold spaces and brackets. */
enum {
    FIELD_STATE = 0,
    FIELD_PARENT = 1,
    FIELD_THREADS = 17,
    FIELD_START_TIME = 19
};

static const char *field(const char *text, int index)
{
    const char *at = strrchr(text, ')');
    for (int i = 0; at && i <= index; i++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

bool process_stat_read(int pid, struct process_stat *out)
{
    char text[1024];
    *out = (struct process_stat){0};
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    if (length <= 0)
        return false;
    text[length] = '\0';

    out->state = *field(text, FIELD_STATE);
    out->parent = (int)strtol(field(text, FIELD_PARENT), NULL, 10);
    out->threads = (unsigned)strtoul(field(text, FIELD_THREADS), NULL, 10);
    out->start_time = strtoull(field(text, FIELD_START_TIME), NULL, 10);
    return true;
}
