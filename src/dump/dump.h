/* Dumps: what is switched on, and where the bytes go. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <sys/uio.h>

#include "acl/acl_dump.h"

/* The values of "dump_scene" and ASCEND_DUMP_SCENE that ask for exception dumps. */
#define EXCEPTION_SCENES "aic_err_brief_dump|lite_exception|aic_err_norm_dump|aic_err_detail_dump"

/* All zeros dumps nothing. */
struct dump_config {
    char path[PATH_MAX]; /* as written; empty if not given */
    bool operators;      /* every one */
    bool overflows;      /* those whose results are not finite */
    bool exceptions;
    bool skips_inputs, skips_outputs;
    bool statistics; /* in place of the elements */
};

/* For aclInit and aclFinalize. */
aclError dump_start(const struct dump_config *config);
void dump_stop(void);

aclError dump_configure(const struct dump_config *given);

/* Switches off all that the environment does not ask for. */
void dump_reset(void);

aclError dump_start_arguments(const char *path);
void dump_stop_arguments(void);

/* With a callback, it gets the dumps of operators, and no file does. */
typedef int32_t chunk_callback(const acldumpChunk *chunk, int32_t size);
void dump_set_callback(chunk_callback *deliver);

/* The directory of that kind of dump, or NULL. */
const char *dump_path_of(acldumpType type);

/* Whether any dump of operators is on. */
extern atomic_bool dump_wants_operators;

/* The settings as of now, with absolute paths. */
struct dump_settings {
    struct dump_config config;
    char started[24];              /* names the directory of this dump */
    char arguments_path[PATH_MAX]; /* empty unless aclopStartDumpArgs is in force */
};
void dump_get_settings(struct dump_settings *out);

/* Appends the parts to the file at `path`. On failure errno has the cause. */
bool dump_append(const char *path, const struct iovec *parts, size_t count);

/*
 * The same, unless the program's callback takes them. Nothing waits for the result, so a failure is
 * told on stderr, once.
 */
void dump_emit(const char *path, const struct iovec *parts, size_t count);

/* <root>/extra-info/data-dump, then /<device> unless that is -1. Created; the caller frees it. */
char *dump_exception_directory(int device);
bool dump_wants_exceptions(void);
