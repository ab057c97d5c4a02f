/*
 * The user's options. Each is a flag of the `belay` command and a BELAY_* variable; the command
 * only sets the variables, so the library behaves the same however it was started.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    OPTIONS_MAX_DEVICES = 64,
    OPTIONS_MAX_THREADS = 1024,
    OPTIONS_MAX_FAIL_RULES = 32,
    OPTIONS_MAX_CALL_NAME = 96,
};

enum schedule {
    SCHEDULE_EAGER,
    SCHEDULE_LAZY,
    SCHEDULE_RANDOM
};

/* The `nth` call (from 1) of the function `call` returns `code`. "kernel" counts launches. */
struct fail_rule {
    char call[OPTIONS_MAX_CALL_NAME];
    uint64_t nth;
    int32_t code;
};

/* Strings point into the environment. Paths are NULL when not given. */
struct options {
    unsigned devices;
    const char *chip; /* Only a name here: chip_select checks it. */
    uint64_t memory;  /* Bytes per device; 0 leaves it to chip_memory. */
    unsigned threads;
    enum schedule schedule;
    uint64_t seed; /* Of SCHEDULE_RANDOM; differs from run to run unless `seed_given`. */
    bool seed_given;
    struct fail_rule fail_rules[OPTIONS_MAX_FAIL_RULES];
    size_t fail_rule_count;
    uint64_t hang_timeout_ns; /* 0 for none. */
    const char *trace;
    bool summary;
    const char *report;
    const char *suppress;
    bool strict;
    bool check;
    /* Set by `belay check`: a file to append a line to at each error, whichever process has it. */
    const char *findings;
};

struct option_spec {
    const char *flag; /* Without its dashes. */
    const char *variable;
    const char *placeholder; /* NULL for a switch, which takes no value on the command line. */
    const char *help;
    const char *accepted;
    bool (*parse)(struct options *options, const char *text);
};

#define OPTIONS_FINDINGS_VARIABLE "BELAY_FINDINGS"

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;

/*
 * Fills `options` from the environment; an empty variable counts as unset. On a bad value it
 * returns false, with a sentence in `why` that names the accepted ones. The other options are
 * still read, and the bad one holds its default.
 */
bool options_read(struct options *options, char *why, size_t why_size);

/* Parses one value. `label` is what the user typed, flag or variable, for the sentence in `why`. */
bool option_apply(const struct option_spec *spec, const char *label, const char *text,
                  struct options *options, char *why, size_t why_size);
