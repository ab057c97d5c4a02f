/* Runs the toolkit's own bisheng on sources that are in memory. */
#pragma once

#include <stddef.h>

#include "acl/acl_base.h"

struct source_file {
    char *name; /* a relative path that does not go up */
    char *text;
};

/* The caller frees both. Either may be NULL after a failure. */
struct compiled {
    char *binary, *log;
    size_t binary_size;
};

/* The first file is compiled, with `epilogue` after it, and may include the others. */
aclError compiler_run(const struct source_file *files, size_t file_count, const char *epilogue,
                      const char *const *options, size_t option_count, struct compiled *out);
