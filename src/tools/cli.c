#include "tools/cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void setup_read(struct setup *setup)
{
    char why[512];
    if (!options_read(&setup->options, why, sizeof why))
        die(EXIT_USAGE, "%s", why);
    setup->chip = chip_select(&setup->options, why, sizeof why);
    if (!setup->chip)
        die(EXIT_USAGE, "%s", why);
    setup->memory = chip_memory(setup->chip, &setup->options);
}

noreturn void die(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        die(EXIT_FAILURE, "out of memory");
    return text;
}

void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true) != 0)
        die(EXIT_FAILURE, "cannot set %s: %s", name, strerror(errno));
}

int finish_output(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        die(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
    return EXIT_SUCCESS;
}
