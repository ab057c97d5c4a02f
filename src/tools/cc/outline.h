/* The declarations of a source, as far as tokens alone can tell them. */
#pragma once

#include "tools/cc/source.h"

enum qualifier {
    QUALIFIER_KERNEL = 1 << 0,
    QUALIFIER_DEVICE = 1 << 1,
    QUALIFIER_HOST = 1 << 2,
    QUALIFIER_GM = 1 << 3,
};

struct scope {
    const char *path; /* "a::b", or "" at the top */
    bool is_class;
    bool is_unnamed; /* inside an unnamed namespace */
};

/* A token index of 0 means that the declaration has no such part. */
struct declaration {
    struct span tokens;
    struct scope scope;
    unsigned qualifiers;   /* a set of enum qualifier, from before the parameters */
    size_t template_list;  /* the "<" after `template` */
    size_t specifiers;     /* what follows the template head */
    size_t name;           /* of a function */
    size_t parameter_list; /* its "(" */
    size_t body;           /* the "{" of a function, class or enumeration */
};

struct outline {
    struct declaration *items; /* of namespaces and classes, in source order */
    size_t count;
};

struct parameter {
    struct span type; /* without name, dots, array bounds or default */
    size_t name;
    const char *spelling; /* of the name, which is made up if there is none */
    size_t last;          /* an unnamed parameter's name would follow this token */
    bool is_pack, is_array;
};

struct parameters {
    struct parameter *items;
    size_t count;
};

/* The source must be balanced. */
struct outline outline_read(const struct source *source);

struct parameters function_parameters(const struct source *source,
                                      const struct declaration *function);
struct parameters template_parameters(const struct source *source,
                                      const struct declaration *declaration);

/* The qualifier that starts at this token, or 0. `end` gets the token after it. */
enum qualifier qualifier_at(const struct source *source, size_t at, size_t *end);

/* Words that take an operand in parentheses and declare nothing. */
#define ATTRIBUTE_WORDS "__attribute__ __attribute __belay_trait__ alignas __declspec"
#define ARITHMETIC_WORDS "bool char short int long signed unsigned float double"
