/* Splits preprocessed C++ into tokens, following line markers and pairing brackets. */
#include "tools/cc/source.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MAX_NESTING = 1024,     /* bounds recursion; compilers give up sooner */
    MAX_RAW_DELIMITER = 16, /* the language's own limit */
};

struct lexer {
    const char *at, *end, *line_start;
    uint32_t line;
    const struct origin *origin;
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

static const char *line_end(const struct lexer *lexer, const char *from)
{
    const char *newline = memchr(from, '\n', (size_t)(lexer->end - from));
    return newline ? newline : lexer->end;
}

static const char *past(const struct lexer *lexer, const char *from, const char *closer)
{
    const char *found = memmem(from, (size_t)(lexer->end - from), closer, strlen(closer));
    return found ? found + strlen(closer) : lexer->end;
}

/* An unterminated literal ends with its line; the compiler will object to it. */
static const char *quoted_end(const struct lexer *lexer, const char *quote)
{
    const char *end = line_end(lexer, quote);
    for (const char *at = quote + 1; at < end; at++) {
        if (*at == *quote)
            return at + 1;
        at += *at == '\\' && at + 1 < end;
    }
    return end;
}

static const char *raw_string_end(const struct lexer *lexer, const char *quote)
{
    size_t size = strcspn(quote + 1, "() \\\n");
    if (size > MAX_RAW_DELIMITER || quote[1 + size] != '(')
        return quoted_end(lexer, quote);
    return past(lexer, quote + size + 2, format(")%.*s\"", (int)size, quote + 1));
}

static const char *number_end(const char *at)
{
    for (at++;; at++) {
        bool is_sign = (*at == '+' || *at == '-') && strchr("eEpP", at[-1]);
        bool is_separator = *at == '\'' && is_word_byte(at[1]);
        if (!is_word_byte(*at) && *at != '.' && !is_sign && !is_separator)
            return at;
    }
}

static const char *token_end(const struct lexer *lexer, enum token_kind *kind)
{
    const char *at = lexer->at;
    if (isdigit((unsigned char)at[*at == '.'])) {
        *kind = TOKEN_NUMBER;
        return number_end(at);
    }
    while (is_word_byte(*at))
        at++;
    *kind = TOKEN_STRING;
    if (*at == '"' && is_listed(lexer->at, (size_t)(at - lexer->at), "R LR uR UR u8R"))
        return raw_string_end(lexer, at);
    if (at > lexer->at) {
        *kind = TOKEN_WORD;
        return at;
    }
    if (*at == '"' || *at == '\'')
        return quoted_end(lexer, at);
    *kind = TOKEN_PUNCTUATOR;
    if (starts_with(at, "..."))
        return at + 3;
    return at + (starts_with(at, "::") || starts_with(at, "->") ? 2 : 1);
}

/* Takes note of `# 12 "path" flags`; any other directive, such as a pragma, is passed over. */
static const char *read_directive(struct lexer *lexer)
{
    const char *end = line_end(lexer, lexer->at);
    if (lexer->at[1] != ' ' || !isdigit((unsigned char)lexer->at[2]))
        return end;

    char *rest;
    lexer->line = (uint32_t)strtoul(lexer->at + 2, &rest, 10) - 1;
    if (starts_with(rest, " \"")) {
        const char *flags = quoted_end(lexer, rest + 1);
        struct origin *origin = memory_allocate(sizeof *origin);
        origin->quoted_path = format("%.*s", (int)(flags - rest - 1), rest + 1);
        origin->is_system = memchr(flags, '3', (size_t)(end - flags)) != NULL;
        lexer->origin = origin;
    }
    return end;
}

static void advance(struct lexer *lexer, const char *to)
{
    for (; lexer->at < to; lexer->at++) {
        if (*lexer->at == '\n') {
            lexer->line++;
            lexer->line_start = lexer->at + 1;
        }
    }
}

static bool pair_brackets(struct source *source)
{
    uint32_t open[MAX_NESTING];
    size_t depth = 0;
    for (uint32_t at = 1; at < source->count; at++) {
        struct token *token = &source->items[at];
        if (token->kind != TOKEN_PUNCTUATOR)
            continue;
        char bracket = token->text[0];
        if (bracket == '(' || bracket == '[' || bracket == '{') {
            if (depth == MAX_NESTING) {
                source_fail(source, at, "brackets are nested too deeply");
                return false;
            }
            open[depth++] = at;
        } else if (bracket == ')' || bracket == ']' || bracket == '}') {
            int opener = bracket == ')' ? '(' : bracket == ']' ? '[' : '{';
            if (depth == 0 || source->items[open[depth - 1]].text[0] != opener)
                return false;
            token->partner = open[--depth];
            source->items[token->partner].partner = at;
        }
    }
    return depth == 0;
}

struct source source_read(const char *text, size_t size)
{
    static const struct origin unnamed = {.quoted_path = "\"<input>\""};
    if (size > UINT32_MAX)
        die("the preprocessed source is larger than 4 GiB");

    struct source source = {.text = text, .size = size};
    struct lexer lexer = {
        .at = text, .end = text + size, .line_start = text, .line = 1, .origin = &unnamed};
    APPEND(&source, ((struct token){.kind = TOKEN_EDGE, .text = "", .origin = &unnamed}));

    while (lexer.at < lexer.end) {
        const char *at = lexer.at;
        const char *end = at + 1;
        if (*at == '#') {
            end = read_directive(&lexer);
        } else if (starts_with(at, "//")) {
            end = line_end(&lexer, at);
        } else if (starts_with(at, "/*")) {
            end = past(&lexer, at + 2, "*/");
        } else if (*at && !isspace((unsigned char)*at)) {
            struct token token = {.text = at,
                                  .line = lexer.line,
                                  .column = (uint32_t)(at - lexer.line_start),
                                  .origin = lexer.origin};
            end = token_end(&lexer, &token.kind);
            token.size = (uint32_t)(end - at);
            APPEND(&source, token);
        }
        advance(&lexer, end);
    }
    source.balanced = pair_brackets(&source);
    return source;
}
