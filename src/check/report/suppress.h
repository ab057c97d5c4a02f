/* Suppression files: lines of `kind: pattern` that excuse findings. See docs/checker.md. */
#pragma once

#include "check/report/kind.h"
#include "check/report/symbols.h"

enum {
    SUPPRESSIONS_VERSION = 1,
    SUPPRESSIONS_MAX_BYTES = 1 << 20,
    SUPPRESSIONS_MAX_PATTERN = 1024,
};

/* All zeros is empty. */
struct suppressions {
    char *text; /* which the rules point into */
    struct suppression *rules;
    size_t count;
};

/* On failure both leave `out` empty, and a sentence in `why`. */
bool suppressions_parse(const void *bytes, size_t size, struct suppressions *out, char *why,
                        size_t why_size);
bool suppressions_load(const char *path, struct suppressions *out, char *why, size_t why_size);

void suppressions_free(struct suppressions *suppressions);

/* Whether a finding of this kind is excused by having this frame in one of its stacks. */
bool suppressions_match(const struct suppressions *suppressions, enum finding_kind kind,
                        const struct frame *frame);
