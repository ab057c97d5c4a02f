/* What the `belay` and `npu-smi` commands share. */
#pragma once

#include "base/compiler.h"
#include "base/options.h"
#include "core/process/chip.h"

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
PRINTF_LIKE(2, 3) noreturn void die(int status, const char *format, ...);

/* A new string, which the caller frees. Exits if there is no memory for it. */
PRINTF_LIKE(1, 2) char *format_text(const char *format, ...);

void set_variable(const char *name, const char *value);

/* The exit status of a command that has printed its answer: failure if that was not written. */
int finish_output(void);
