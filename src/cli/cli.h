/* What the `belay` and `npu-smi` commands share. */
#pragma once

#include "base/options.h"
#include "core/chip.h"

#include <stdnoreturn.h>

enum {
    EXIT_USAGE = 2
};

/* The virtual machine that the BELAY_* variables describe. */
struct setup {
    struct options options;
    const struct chip *chip;
    uint64_t memory;
};

/* Exits with EXIT_USAGE if a variable has a bad value. */
void setup_read(struct setup *setup);

/* Prints "command: message" to stderr, and exits. */
noreturn void die(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A new string, which the caller frees. Exits if there is no memory for it. */
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

void set_variable(const char *name, const char *value);

/* The exit status of a command that has printed its answer: failure if that was not written. */
int finish_output(void);
