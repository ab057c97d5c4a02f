#include "base/options.h"

#include "base/compiler.h"
#include "base/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#define BILLION UINT64_C(1000000000)
#define MIN_MEMORY (UINT64_C(1) << 20)
#define MAX_MEMORY (UINT64_C(1) << 40)
#define MAX_HANG_SECONDS 1000000
#define BLANKS " \t\r\n"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/*
 * Each take_* skips blanks and, if what it wants comes next, moves `*text` past it. They stand in
 * for strtoul and strtod, which accept signs, wrap around and follow the program's locale.
 */

static bool at_end(const char *text)
{
    return text[strspn(text, BLANKS)] == '\0';
}

static bool take_word(const char **text, const char *word)
{
    const char *start = *text + strspn(*text, BLANKS);
    if (strncasecmp(start, word, strlen(word)) != 0)
        return false;
    *text = start + strlen(word);
    return true;
}

static bool is_word(const char *text, const char *word)
{
    return take_word(&text, word) && at_end(text);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take_integer(const char **text, uint64_t min, uint64_t max, uint64_t *value)
{
    const char *next = *text + strspn(*text, BLANKS);
    if (!is_digit(*next))
        return false;
    for (*value = 0; is_digit(*next); next++) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *next - '0', value))
            return false;
    }
    *text = next;
    return *value >= min && *value <= max;
}

/* A number with up to nine decimals. */
static bool take_decimal(const char **text, uint64_t max, uint64_t *whole, uint64_t *billionths)
{
    *billionths = 0;
    if (!take_integer(text, 0, max, whole))
        return false;
    if (**text != '.')
        return true;
    ++*text;
    for (uint64_t weight = BILLION / 10; weight && is_digit(**text); weight /= 10, ++*text)
        *billionths += weight * (uint64_t)(**text - '0');
    return true;
}

/* K, M, G or T, with an optional B or iB: all are powers of 1024. */
static uint64_t take_size_unit(const char **text)
{
    static const char *const prefixes[] = {"K", "M", "G", "T"};
    for (size_t i = 0; i < countof(prefixes); i++) {
        if (take_word(text, prefixes[i])) {
            (void)(take_word(text, "iB") || take_word(text, "B"));
            return UINT64_C(1024) << (10 * i);
        }
    }
    return 1;
}

static bool take_fail_rule(const char **text, struct fail_rule *rule)
{
    *text += strspn(*text, BLANKS);
    size_t length = strspn(*text, NAME_CHARACTERS);
    if (length == 0 || length >= sizeof rule->call)
        return false;
    memcpy(rule->call, *text, length);
    rule->call[length] = '\0';
    *text += length;

    if (!take_word(text, ":") || !take_integer(text, 1, UINT64_MAX, &rule->nth) ||
        !take_word(text, "="))
        return false;
    bool negative = take_word(text, "-");
    uint64_t magnitude;
    if (!take_integer(text, 1, INT32_MAX, &magnitude))
        return false;
    rule->code = negative ? -(int32_t)magnitude : (int32_t)magnitude;
    return true;
}

static bool parse_count(const char *text, unsigned max, unsigned *count)
{
    uint64_t value;
    if (!take_integer(&text, 1, max, &value) || !at_end(text))
        return false;
    *count = (unsigned)value;
    return true;
}

static bool parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < countof(words); i++) {
        if (is_word(text, words[i])) {
            *on = i % 2;
            return true;
        }
    }
    return false;
}

static bool parse_text(const char *text, const char **field)
{
    if (at_end(text))
        return false;
    *field = text;
    return true;
}

static bool parse_memory(struct options *options, const char *text)
{
    uint64_t whole, billionths;
    if (!take_decimal(&text, MAX_MEMORY, &whole, &billionths))
        return false;
    double bytes = ((double)whole + (double)billionths / BILLION) * (double)take_size_unit(&text);
    if (!at_end(text) || bytes < MIN_MEMORY || bytes > MAX_MEMORY)
        return false;
    options->memory = (uint64_t)bytes;
    return true;
}

static uint64_t fresh_seed(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    /* Short, because the user types it to repeat a run. */
    return ((uint64_t)now.tv_nsec ^ (uint64_t)getpid() << 8) % BILLION;
}

static bool parse_random_schedule(struct options *options, const char *text)
{
    uint64_t seed = fresh_seed();
    bool seed_given = take_word(&text, ":");
    if ((seed_given && !take_integer(&text, 0, UINT64_MAX, &seed)) || !at_end(text))
        return false;
    options->schedule = SCHEDULE_RANDOM;
    options->seed = seed;
    options->seed_given = seed_given;
    return true;
}

static bool parse_schedule(struct options *options, const char *text)
{
    if (take_word(&text, "random"))
        return parse_random_schedule(options, text);
    if (!is_word(text, "eager") && !is_word(text, "lazy"))
        return false;
    options->schedule = is_word(text, "lazy") ? SCHEDULE_LAZY : SCHEDULE_EAGER;
    return true;
}

static bool parse_fail(struct options *options, const char *text)
{
    size_t count = 0;
    do {
        if (count == OPTIONS_MAX_FAIL_RULES || !take_fail_rule(&text, &options->fail_rules[count]))
            return false;
        count++;
    } while (take_word(&text, ","));
    if (!at_end(text))
        return false;
    options->fail_rule_count = count;
    return true;
}

static bool parse_hang_timeout(struct options *options, const char *text)
{
    uint64_t seconds, nanoseconds;
    if (!take_decimal(&text, MAX_HANG_SECONDS, &seconds, &nanoseconds))
        return false;
    (void)take_word(&text, "s");
    if (!at_end(text) || seconds + nanoseconds == 0)
        return false;
    options->hang_timeout_ns = seconds * BILLION + nanoseconds;
    return true;
}

/* The parser of an option whose whole value goes to the field of the same name. */
#define FIELD_PARSER(field, parser, ...)                                                           \
    static bool parse_##field(struct options *options, const char *text)                           \
    {                                                                                              \
        return parser(__VA_ARGS__, &options->field);                                               \
    }

FIELD_PARSER(devices, parse_count, text, OPTIONS_MAX_DEVICES)
FIELD_PARSER(threads, parse_count, text, OPTIONS_MAX_THREADS)
FIELD_PARSER(chip, parse_text, text)
FIELD_PARSER(trace, parse_text, text)
FIELD_PARSER(report, parse_text, text)
FIELD_PARSER(suppress, parse_text, text)
FIELD_PARSER(summary, parse_switch, text)
FIELD_PARSER(strict, parse_switch, text)
FIELD_PARSER(check, parse_switch, text)

#define SWITCH_VALUES "1 or 0 (also true/false, yes/no, on/off)"

const struct option_spec option_specs[] = {
    {"devices", "BELAY_DEVICES", "N", "number of virtual NPUs (default 8)", "a number from 1 to 64",
     parse_devices},
    {"chip", "BELAY_CHIP", "NAME", "chip profile (default Ascend910B3)",
     "a name that `belay info` lists", parse_chip},
    {"memory", "BELAY_MEMORY", "SIZE", "memory per device, such as 512M or 64G",
     "a size from 1M to 1T, such as 512M or 1.5G", parse_memory},
    {"threads", "BELAY_THREADS", "N", "worker threads (default: the usable CPUs)",
     "a number from 1 to 1024", parse_threads},
    {"schedule", "BELAY_SCHEDULE", "MODE", "eager (default), lazy or random[:SEED]",
     "eager, lazy, random or random:SEED, where SEED is a whole number", parse_schedule},
    {"fail", "BELAY_FAIL", "CALL:N=CODE,...", "make the Nth CALL, or kernel, fail with CODE",
     "up to 32 rules CALL:N=CODE between commas, with N from 1 and CODE not 0, such as "
     "aclrtMalloc:3=207001,kernel:1=507035",
     parse_fail},
    {"hang-timeout", "BELAY_HANG_TIMEOUT", "SECONDS", "describe and fail any longer wait",
     "seconds above 0 and up to 1000000, such as 30 or 0.5", parse_hang_timeout},
    {"trace", "BELAY_TRACE", "FILE", "write a timeline that Perfetto opens", "a file name",
     parse_trace},
    {"summary", "BELAY_SUMMARY", NULL, "print totals at exit", SWITCH_VALUES, parse_summary},
    {"check", "BELAY_CHECK", NULL, "turn the checker on, as `belay check` does", SWITCH_VALUES,
     parse_check},
    {"report", "BELAY_REPORT", "FILE", "append findings as JSON Lines", "a file name",
     parse_report},
    {"suppress", "BELAY_SUPPRESS", "FILE", "excuse the findings listed in FILE", "a file name",
     parse_suppress},
    {"strict", "BELAY_STRICT", NULL, "treat warnings as errors", SWITCH_VALUES, parse_strict},
};
const size_t option_spec_count = countof(option_specs);

bool option_apply(const struct option_spec *spec, const char *label, const char *text,
                  struct options *options, char *why, size_t why_size)
{
    enum {
        SHOWN = 80
    }; /* So that a long value leaves room for the advice. */
    if (spec->parse(options, text))
        return true;
    snprintf(why, why_size, "%s cannot be \"%.*s%s\": it takes %s", label, SHOWN, text,
             strnlen(text, SHOWN + 1) > SHOWN ? "..." : "", spec->accepted);
    return false;
}

static const char *variable_value(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

bool options_read(struct options *options, char *why, size_t why_size)
{
    *options = (struct options){
        .devices = 8,
        .chip = "Ascend910B3",
        .findings = variable_value(OPTIONS_FINDINGS_VARIABLE),
    };
    bool good = true;
    for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
         spec++) {
        const char *text = variable_value(spec->variable);
        if (text && !option_apply(spec, spec->variable, text, options, why, good ? why_size : 0))
            good = false;
    }
    if (options->threads == 0) {
        unsigned cpus = machine_cpus();
        options->threads = cpus < OPTIONS_MAX_THREADS ? cpus : OPTIONS_MAX_THREADS;
    }
    return good;
}
