/* The JSON file that aclInit and aclmdlSetDump take. Reading one changes nothing. */
#pragma once

#include <jansson.h>

#include "acl/device/device_limit.h"
#include "acl/profiling/dump_config.h"

struct config_text {
    char *bytes; /* ends in a NUL; the caller frees it */
    size_t size;
};

struct config {
    bool shared_error_text;
    struct dump_config dump;
    struct limits limits; /* those in force, with the file's changes */
    int default_device;   /* or -1 */
    bool profiles;
    char profile_path[PATH_MAX];
};

/* NULL and "" read as an empty file. */
aclError config_read(const char *path, struct config_text *out);

/* `*root` is NULL for an empty file, and otherwise the caller's. Bad JSON fails with `code`. */
aclError config_load(const struct config_text *text, aclError code, json_t **root);

aclError config_parse(const struct config_text *text, struct config *out);

/*
 * Sets `*index` to the position of the member's value among `choices`, which are separated by '|'.
 * An absent member leaves it alone; any other value fails with `code`.
 */
aclError config_choice(const json_t *object, const char *key, const char *choices, aclError code,
                       int *index);

/* The same for a member that names a directory. */
aclError config_path(const json_t *object, const char *key, aclError code, char out[PATH_MAX]);
