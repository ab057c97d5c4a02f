#include "check/report/suppress.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/own_heap.h"

enum {
    ANY_KIND = KIND_COUNT
};

struct suppression {
    unsigned kind;
    const char *pattern;
};

struct complaint {
    char *text;
    size_t size;
};

PRINTF_LIKE(2, 3) static bool refuse(struct complaint why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why.text, why.size, format, arguments);
    va_end(arguments);
    return false;
}

/* A copy in UTF-8, or NULL if the bytes are not text. PowerShell's `>` writes UTF-16. */
static char *decode(const char *bytes, size_t size)
{
    char *text = own_heap_zeroed(2 * size + 1);
    size_t length = size;
    bool ok = true;
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        char *from = (char *)bytes, *to = text;
        size_t room = 2 * size;
        ok = (intptr_t)converter != -1;
        if (ok) {
            ok = iconv(converter, &from, &size, &to, &room) != (size_t)-1;
            iconv_close(converter);
        }
        length = (size_t)(to - text);
    } else if (size) {
        memcpy(text, bytes, size);
    }
    if (ok && strlen(text) == length)
        return text;
    free(text);
    return NULL;
}

/* Editors and Chinese input methods leave characters that look like plain ones, or like nothing. */
static void replace_lookalikes(char *text)
{
    static const struct {
        const char *written;
        char meant;
    } lookalikes[] = {
        {"\r\n", '\n'},  {"\r", '\n'},    {"\ufeff", ' '}, {"\u00a0", ' '},
        {"\u200b", ' '}, {"\u3000", ' '}, {"\uff1a", ':'}, {"\x1a", ' '},
    };
    char *to = text;
    for (size_t length; *text; text += length, to++) {
        char c = *text;
        length = 1;
        for (size_t i = 0; i < countof(lookalikes) && !isprint((unsigned char)c); i++) {
            if (strncmp(text, lookalikes[i].written, strlen(lookalikes[i].written)) == 0) {
                length = strlen(lookalikes[i].written);
                c = lookalikes[i].meant;
                break;
            }
        }
        *to = c;
    }
    *to = '\0';
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t n = strlen(text); n && isspace((unsigned char)text[n - 1]); n--)
        text[n - 1] = '\0';
    return text;
}

/* A '#' inside a word belongs to it, as in "{lambda()#1}". */
static char *without_comment(char *line)
{
    for (char *c = line; *c; c++) {
        if (*c == '#' && (c == line || isspace((unsigned char)c[-1]))) {
            *c = '\0';
            break;
        }
    }
    return trim(line);
}

static bool parse_version(char *text, struct complaint why)
{
    text = trim(text + strspn(text, " \t:="));
    char *end;
    if (strtol(text, &end, 10) == SUPPRESSIONS_VERSION && !*end)
        return true;
    return refuse(why, "the file is of version \"%.20s\", and this Belay reads version %d", text,
                  SUPPRESSIONS_VERSION);
}

static bool parse_kind(const char *name, unsigned *kind, struct complaint why)
{
    char accepted[200] = "";
    for (*kind = 0; *kind < KIND_COUNT; ++*kind) {
        if (strcasecmp(name, kind_name(*kind)) == 0)
            return true;
        size_t used = strlen(accepted);
        snprintf(accepted + used, sizeof(accepted) - used, "%s, ", kind_name(*kind));
    }
    return strcmp(name, "*") == 0 ||
           refuse(why, "\"%.40s\" is no kind of finding; the kinds are %sor * for any", name,
                  accepted);
}

static bool parse_line(char *line, struct suppressions *out, struct complaint why)
{
    line = without_comment(line);
    if (!*line)
        return true;
    if (strncasecmp(line, "version", strlen("version")) == 0)
        return parse_version(line + strlen("version"), why);

    char *colon = strchr(line, ':');
    if (!colon)
        return refuse(why, "expected \"kind: pattern\", not \"%.60s\"", line);
    *colon = '\0';
    struct suppression rule = {.pattern = trim(colon + 1)};
    if (!parse_kind(trim(line), &rule.kind, why))
        return false;
    if (!*rule.pattern)
        return refuse(why, "the pattern is missing; write * to match every stack");
    if (strlen(rule.pattern) > SUPPRESSIONS_MAX_PATTERN)
        return refuse(why, "the pattern is over the limit of %d bytes", SUPPRESSIONS_MAX_PATTERN);

    if ((out->count & (out->count + 1)) == 0)
        out->rules = own_heap_resize(out->rules, 2 * (out->count + 1) * sizeof(rule));
    out->rules[out->count++] = rule;
    return true;
}

bool suppressions_parse(const void *bytes, size_t size, struct suppressions *out, char *why,
                        size_t why_size)
{
    struct complaint whole = {why, why_size};
    *out = (struct suppressions){0};
    if (size > SUPPRESSIONS_MAX_BYTES)
        return refuse(whole, "it is over the limit of %d bytes", SUPPRESSIONS_MAX_BYTES);
    out->text = decode(bytes, size);
    if (!out->text)
        return refuse(whole, "it is not text in UTF-8, or in UTF-16 with a byte-order mark");
    replace_lookalikes(out->text);

    char *rest = out->text;
    for (size_t number = 1; rest; number++) {
        char problem[400];
        if (!parse_line(strsep(&rest, "\n"), out, (struct complaint){problem, sizeof(problem)})) {
            suppressions_free(out);
            return refuse(whole, "line %zu: %s", number, problem);
        }
    }
    return true;
}

bool suppressions_load(const char *path, struct suppressions *out, char *why, size_t why_size)
{
    *out = (struct suppressions){0};
    char *bytes = own_heap_resize(NULL, SUPPRESSIONS_MAX_BYTES + 1);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(bytes, 1, SUPPRESSIONS_MAX_BYTES + 1, file) : 0;

    char problem[450];
    bool ok = file && !ferror(file);
    if (ok)
        ok = suppressions_parse(bytes, size, out, problem, sizeof(problem));
    else
        snprintf(problem, sizeof(problem), "%s", strerror(errno));
    if (file)
        fclose(file);
    free(bytes);
    return ok || refuse((struct complaint){why, why_size},
                        "cannot use the suppression file \"%s\": %s", path, problem);
}

void suppressions_free(struct suppressions *suppressions)
{
    free(suppressions->text);
    free(suppressions->rules);
    *suppressions = (struct suppressions){0};
}

/* Only '*' is special: fnmatch would misread "operator[]". */
static bool matches(const char *pattern, const char *text)
{
    const char *star = NULL, *resume = NULL;
    while (*text) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (star) {
            pattern = star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

/* Leading directories may be left out. */
static bool matches_path(const char *pattern, const char *path)
{
    while (!matches(pattern, path)) {
        path = strchr(path, '/');
        if (!path)
            return false;
        path++;
    }
    return true;
}

bool suppressions_match(const struct suppressions *suppressions, enum finding_kind kind,
                        const struct frame *frame)
{
    char line[sizeof(frame->file) + 16];
    snprintf(line, sizeof(line), "%s:%d", frame->file, frame->line);
    for (size_t i = 0; i < suppressions->count; i++) {
        const struct suppression *rule = &suppressions->rules[i];
        if ((rule->kind == ANY_KIND || rule->kind == kind) &&
            (matches(rule->pattern, frame->function) || matches(rule->pattern, frame->module) ||
             matches_path(rule->pattern, frame->file) || matches_path(rule->pattern, line)))
            return true;
    }
    return false;
}
