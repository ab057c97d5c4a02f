/* Dumps: what is switched on, and where the bytes go. */
#pragma once

#include <stdatomic.h>
#include <sys/uio.h>

#include "acl/profiling/dump_config.h"

/* For aclInit and aclFinalize. */
aclError dump_start(const struct dump_config *config);
void dump_stop(void);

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
