#include "acl/profiling/dump_config.h"

#include <string.h>

#include "acl/device/config.h"
#include "core/process/error.h"

#define refuse(...) fail(ACL_ERROR_INVALID_DUMP_CONFIG, __VA_ARGS__)

enum {
    SCENE_NONE = -1,
    SCENE_WATCHER
};

enum {
    MODE_ALL,
    MODE_INPUT,
    MODE_OUTPUT
};

/* An entry that names a model or its layers selects from .om models, and so matches nothing. */
static aclError parse_list(const json_t *list, bool *selects_all)
{
    if (list && !json_is_array(list))
        return refuse("\"dump_list\" must be an array");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        if (!json_is_object(entry))
            return refuse("entry %zu of \"dump_list\" must be an object", i);
        if (!json_object_get(entry, "model_name") && !json_object_get(entry, "layer"))
            *selects_all = true;
    }
    return ACL_SUCCESS;
}

aclError dump_config_parse(const json_t *dump, struct dump_config *out)
{
    if (dump && !json_is_object(dump))
        return refuse("\"dump\" in the config file must be an object");

    int mode = MODE_ALL, op_switch = 0, data = 0, debug = 0, scene = SCENE_NONE;
    const struct {
        const char *key, *choices;
        int *index;
    } members[] = {
        {"dump_mode", "all|input|output", &mode},
        {"dump_op_switch", "off|on", &op_switch},
        {"dump_data", "tensor|stats", &data},
        {"dump_debug", "off|on", &debug},
        {"dump_scene", "watcher|" EXCEPTION_SCENES, &scene},
    };
    const json_t *list = json_object_get(dump, "dump_list");
    bool selects_all = false;
    *out = (struct dump_config){0};
    aclError err = config_path(dump, "dump_path", ACL_ERROR_INVALID_DUMP_CONFIG, out->path);
    for (size_t i = 0; i < countof(members) && !err; i++)
        err = config_choice(dump, members[i].key, members[i].choices, ACL_ERROR_INVALID_DUMP_CONFIG,
                            members[i].index);
    if (!err)
        err = parse_list(list, &selects_all);
    if (err)
        return err;

    out->operators = scene == SCENE_NONE && (op_switch || selects_all);
    out->overflows = debug;
    out->exceptions = scene > SCENE_WATCHER;
    out->skips_inputs = mode == MODE_OUTPUT;
    out->skips_outputs = mode == MODE_INPUT;
    out->statistics = data;

    bool needs_path = out->operators || out->overflows || scene == SCENE_WATCHER ||
                      json_object_get(dump, "dump_kernel_data") ||
                      (json_array_size(list) && !out->exceptions);
    if (needs_path && !*out->path)
        return refuse("that kind of dump needs \"dump_path\"");
    if (out->overflows && out->operators)
        return refuse("\"dump_debug\" cannot be combined with a dump of operators");
    if (list && !needs_path && !out->exceptions)
        return refuse(
            "\"dump_list\" is empty and \"dump_op_switch\" is off, which selects nothing");
    return ACL_SUCCESS;
}
