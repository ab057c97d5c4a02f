/* The "dump" object of a config file. */
#pragma once

#include <jansson.h>
#include <limits.h>

#include "acl/acl_base.h"

/* All zeros dumps nothing. */
struct dump_config {
    char path[PATH_MAX]; /* as written; empty if not given */
    bool operators;      /* every one */
    bool overflows;      /* those whose results are not finite */
    bool exceptions;
    bool skips_inputs, skips_outputs;
    bool statistics; /* in place of the elements */
};

/* `dump` may be NULL. */
aclError dump_config_parse(const json_t *dump, struct dump_config *out);

/* Whether a value of "dump_scene" or ASCEND_DUMP_SCENE asks for exception dumps. */
bool dump_scene_is_exception(const char *scene);
