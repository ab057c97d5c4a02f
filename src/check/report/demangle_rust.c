#include "check/report/demangle_rust.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

enum {
    MAX_STEPS = 1000, /* back-references can make a short name enormous, or endless */
    HASH_LENGTH = 17,
};

struct reader {
    const char *start, *at;
    char *out;
    size_t room;
    unsigned muted, steps;
    bool failed;
};

static void put_part(struct reader *reader, const char *text, size_t length)
{
    length = reader->muted ? 0 : MIN(length, reader->room - 1);
    memcpy(reader->out, text, length);
    reader->out += length;
    reader->room -= length;
    *reader->out = '\0';
}

static void put(struct reader *reader, const char *text)
{
    put_part(reader, text, strlen(text));
}

static char take(struct reader *reader)
{
    reader->failed |= !*reader->at;
    return (char)(reader->failed ? '\0' : *reader->at++);
}

static bool take_if(struct reader *reader, char c)
{
    return *reader->at == c && take(reader);
}

/* Of the identifier that follows. */
static size_t take_length(struct reader *reader)
{
    size_t length = 0;
    reader->failed |= !isdigit((unsigned char)*reader->at);
    if (!take_if(reader, '0'))
        while (!reader->failed && isdigit((unsigned char)*reader->at))
            length = length * 10 + (size_t)(take(reader) - '0');
    reader->failed |= length > strlen(reader->at);
    return reader->failed ? 0 : length;
}

/* The legacy scheme: a C++ nested name with escapes, whose last part is a hash. */

static void put_escaped(struct reader *reader, const char *end)
{
    static const char *const escapes[][2] = {
        {"$LT$", "<"}, {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"}, {"$RF$", "&"},
        {"$BP$", "*"}, {"$SP$", "@"}, {"$C$", ","},  {"..", "::"},
    };
    reader->at += strncmp(reader->at, "_$", 2) == 0;
    while (reader->at < end) {
        size_t i = 0;
        while (i < countof(escapes) &&
               strncmp(reader->at, escapes[i][0], strlen(escapes[i][0])) != 0)
            i++;
        if (i < countof(escapes)) {
            put(reader, escapes[i][1]);
            reader->at += strlen(escapes[i][0]);
        } else if (end - reader->at >= 5 && reader->at[0] == '$' && reader->at[4] == '$') {
            put_part(reader, &(char){(char)strtol(reader->at + 2, NULL, 16)}, 1);
            reader->at += 5;
        } else {
            put_part(reader, reader->at++, 1);
        }
    }
    reader->at = end;
}

static bool read_legacy(struct reader *reader)
{
    for (const char *separator = ""; !reader->failed; separator = "::") {
        size_t length = take_length(reader);
        if (length == HASH_LENGTH && reader->at[0] == 'h' && reader->at[length] == 'E' &&
            strspn(reader->at + 1, "0123456789abcdef") == length - 1)
            return true;
        put(reader, separator);
        put_escaped(reader, reader->at + length);
    }
    return false;
}

/* The v0 scheme. Paths, types and constants begin with different letters, but for a few. */

static size_t take_base62(struct reader *reader)
{
    if (take_if(reader, '_'))
        return 0;
    size_t number = 0;
    for (int c; (c = (unsigned char)take(reader)) && c != '_';)
        number = number * 62 + (size_t)(isdigit(c) ? c - '0' : c - (islower(c) ? 87 : 29));
    return number + 1;
}

static void skip_tagged_number(struct reader *reader, char tag)
{
    if (take_if(reader, tag))
        take_base62(reader);
}

static void read_identifier(struct reader *reader)
{
    skip_tagged_number(reader, 's');
    take_if(reader, 'u');
    size_t length = take_length(reader);
    take_if(reader, '_');
    length = MIN(length, strlen(reader->at));
    put_part(reader, reader->at, length);
    reader->at += length;
}

static void skip_constant(struct reader *reader)
{
    if (!take_if(reader, 'p'))
        for (take(reader); !reader->failed && take(reader) != '_';)
            continue;
}

static void read_item(struct reader *reader);

static void skip_item(struct reader *reader)
{
    reader->muted++;
    read_item(reader);
    reader->muted--;
}

static void skip_list(struct reader *reader)
{
    while (!reader->failed && !take_if(reader, 'E'))
        skip_item(reader);
}

static void follow_reference(struct reader *reader)
{
    size_t offset = take_base62(reader);
    const char *resume = reader->at;
    reader->failed |= offset >= (size_t)(resume - reader->start);
    if (reader->failed || reader->muted)
        return;
    reader->at = reader->start + offset;
    read_item(reader);
    reader->at = resume;
}

static void read_nested(struct reader *reader)
{
    char space = take(reader);
    read_item(reader);
    put(reader, space == 'C' ? "::{closure}" : isupper((unsigned char)space) ? "::{shim}" : "::");
    read_identifier(reader);
}

/* `M` is a type's own method, `X` is its method for a trait, and `Y` is the trait's default. */
static void read_method_owner(struct reader *reader, char tag)
{
    if (tag != 'Y') {
        skip_tagged_number(reader, 's');
        skip_item(reader);
    }
    put(reader, tag == 'M' ? "" : "<");
    read_item(reader);
    if (tag == 'M')
        return;
    put(reader, " as ");
    read_item(reader);
    put(reader, ">");
}

static void skip_function_type(struct reader *reader)
{
    skip_tagged_number(reader, 'G');
    take_if(reader, 'U');
    if (take_if(reader, 'K') && !take_if(reader, 'C'))
        read_identifier(reader);
    skip_list(reader);
    read_item(reader);
}

static void skip_trait_object(struct reader *reader)
{
    skip_tagged_number(reader, 'G');
    while (!reader->failed && !take_if(reader, 'E')) {
        if (take_if(reader, 'p'))
            read_identifier(reader);
        read_item(reader);
    }
    skip_tagged_number(reader, 'L');
}

/* Only a named type is spelt out. Any other is `_`. */
static void read_unnamed_type(struct reader *reader, char tag)
{
    put(reader, "_");
    reader->muted++;
    if (tag == 'T')
        skip_list(reader);
    if (tag == 'F')
        skip_function_type(reader);
    if (tag == 'D')
        skip_trait_object(reader);
    if (tag == 'R' || tag == 'Q')
        skip_tagged_number(reader, 'L');
    if (strchr("ASRQPO", tag))
        read_item(reader);
    if (tag == 'A' || tag == 'K')
        skip_constant(reader);
    reader->muted--;
}

static void read_item(struct reader *reader)
{
    reader->failed |= ++reader->steps > MAX_STEPS;
    char tag = take(reader);
    switch (tag) {
    case '\0': break;
    case 'B': follow_reference(reader); break;
    case 'C': read_identifier(reader); break;
    case 'N': read_nested(reader); break;
    case 'M':
    case 'X':
    case 'Y': read_method_owner(reader, tag); break;
    case 'L': take_base62(reader); break;
    case 'I':
        read_item(reader);
        skip_list(reader);
        break;
    default: read_unnamed_type(reader, tag); break;
    }
}

bool demangle_rust(const char *name, char *out, size_t size)
{
    bool is_legacy = strncmp(name, "_ZN", 3) == 0;
    if (!is_legacy && (strncmp(name, "_R", 2) != 0 || !name[2] || !strchr("NI", name[2])))
        return false;
    const char *start = name + 2 + is_legacy;
    struct reader reader = {.start = start, .at = start, .out = out, .room = size};
    if (is_legacy)
        return read_legacy(&reader);
    read_item(&reader);
    return !reader.failed;
}
