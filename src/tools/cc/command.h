/* A command line, sorted by the steps that need each part. */
#pragma once

#include "tools/cc/text.h"

enum goal {
    GOAL_PROGRAM, /* or shared library */
    GOAL_ARCHIVE,
    GOAL_OBJECT,
    GOAL_ASSEMBLY,
    GOAL_SYNTAX,
    GOAL_PREPROCESSED,
    /* Steps that the CMake files ask for. */
    GOAL_LAUNCH_HEADERS,
    GOAL_PACKED_BINARY,
    GOAL_ARCH_NUMBER,
};

struct input {
    const char *path;
    const char *language; /* as after -x */
    size_t link_position; /* where its object goes in `link` */
};

struct command {
    enum goal goal;
    const char *output;
    struct {
        struct input *items;
        size_t count;
    } sources;

    struct words host;       /* the C++ compiler, if the command line names it */
    struct words preprocess; /* for the preprocessor alone */
    struct words depend;     /* -MD and its relatives */
    struct words common;     /* for every step */
    struct words link;       /* objects, libraries and linker options, in order */
    const char *standard;    /* the last -std= for C++ */
    const char *c_standard;

    unsigned arch; /* 0 if none was given */
    bool has_files;
    bool device_only;   /* the result is a kernel binary */
    bool relocatable;   /* -dc: an object, even so */
    bool in_library;    /* part of an ascendc_library or ascendc_fatbin_library */
    bool check_kernels; /* their raw loads and stores */
    bool manual_sync;   /* --cce-auto-sync=off */
    bool verbose;
};

struct command command_parse(int argc, char **argv);

static inline bool is_ascend_c(const struct input *input)
{
    return equal(input->language, "asc");
}

/* The last option that starts with `prefix`, or NULL. */
const char *find_option(const struct words *options, const char *prefix);

static inline bool wants_coverage(const struct command *command)
{
    return find_option(&command->common, "--coverage") ||
           find_option(&command->common, "-ftest-coverage");
}
