#include "tools/cc/outline.h"

#define CV_WORDS "const volatile __restrict __restrict__ __gm__ __kfc_workspace__"

enum qualifier qualifier_at(const struct source *source, size_t at, size_t *end)
{
    static const struct {
        const char *spelling;
        enum qualifier qualifier;
    } qualifiers[] = {
        {"__global__", QUALIFIER_KERNEL},
        {"__aicore__", QUALIFIER_DEVICE},
        {"__host__", QUALIFIER_HOST},
        {"__gm__", QUALIFIER_GM},
    };
    const char *text = token_at(source, at)->text;
    *end = at + 1;
    for (size_t i = 0; text[0] == '_' && i < countof(qualifiers); i++) {
        if (token_is(source, at, qualifiers[i].spelling))
            return qualifiers[i].qualifier;
    }
    /* What __aicore__ and __host__ stand for in the vendor's compiler; some sources spell it. */
    if (text[0] == '[' && token_is(source, at + 1, "host") && token_is(source, at + 2, ",") &&
        token_is(source, at + 3, "aicore") && token_is(source, at + 4, "]") &&
        token_is_word(source, at + 5)) {
        *end = at + 5;
        return QUALIFIER_HOST | QUALIFIER_DEVICE;
    }
    if (text[0] == '[' && token_is(source, at + 1, "aicore") && token_is(source, at + 2, "]") &&
        token_is_word(source, at + 3)) {
        *end = at + 3;
        return QUALIFIER_DEVICE;
    }
    return 0;
}

static bool is_attribute(const struct source *source, size_t at)
{
    return token_is(source, at, ATTRIBUTE_WORDS) && token_is(source, at + 1, "(");
}

/* Reads up to and including the parameter list, if there is one, and returns what follows. */
static size_t read_head(const struct source *source, struct declaration *declaration, size_t end)
{
    size_t at = declaration->tokens.begin;
    while (token_is(source, at, "template") && token_is(source, at + 1, "<")) {
        declaration->template_list = at + 1;
        at = token_next_outside_angles(source, at + 1, end);
    }
    declaration->specifiers = at;

    size_t word = 0;
    for (; at < end && !token_is(source, at, "; { =");
         at = token_next_outside_angles(source, at, end)) {
        size_t ignored;
        declaration->qualifiers |= qualifier_at(source, at, &ignored);
        if (token_is(source, at, "operator")) {
            word = at;
            at = token_find(source, (struct span){token_next(source, at + 1), end}, "( ;") - 1;
        } else if (is_attribute(source, at) || token_is(source, at, "decltype")) {
            word = 0;
        } else if (token_is_word(source, at)) {
            word = at;
        } else if (token_is(source, at, "(") && word) {
            declaration->name = word;
            declaration->parameter_list = at;
            return token_next(source, at);
        }
    }
    return at;
}

static struct declaration read_declaration(const struct source *source, struct span rest,
                                           struct scope scope)
{
    struct declaration declaration = {.tokens = rest, .scope = scope};
    bool in_value = false;
    bool in_member_initializers = false;
    size_t at = read_head(source, &declaration, rest.end);
    for (; at < rest.end && !token_is(source, at, ";"); at = token_next(source, at)) {
        if (token_is(source, at, "=")) {
            in_value |= !declaration.name;
        } else if (token_is(source, at, ":")) {
            in_member_initializers = true;
        } else if (token_is(source, at, "{") && !in_value &&
                   (!in_member_initializers || token_is(source, at - 1, ") } ..."))) {
            declaration.body = at;
            at = token_next(source, at) - 1;
            at += token_is(source, at + 1, ";");
            break;
        }
    }
    declaration.tokens.end = at < rest.end ? at + 1 : rest.end;
    return declaration;
}

static struct scope nested_scope(struct scope outer, const char *name)
{
    outer.is_unnamed |= !*name;
    outer.path = format("%s%s%s", outer.path, *outer.path && *name ? "::" : "", name);
    return outer;
}

static struct span inside(const struct source *source, size_t bracket)
{
    return (struct span){bracket + 1, token_at(source, bracket)->partner};
}

/* Whether a namespace or an `extern "C"` block starts the span; if so, gives its brace and scope.
 */
static bool opens_block(const struct source *source, struct span rest, size_t *brace,
                        struct scope *scope)
{
    size_t at = rest.begin + token_is(source, rest.begin, "inline");
    if (token_is(source, at, "extern") && token_at(source, at + 1)->kind == TOKEN_STRING) {
        *brace = at + 2;
    } else if (token_is(source, at, "namespace")) {
        *brace = token_find(source, (struct span){at, rest.end}, "{ ;");
        size_t name_end = token_find(source, (struct span){at, *brace}, ATTRIBUTE_WORDS);
        *scope = nested_scope(*scope, source_spell(source, (struct span){at + 1, name_end}));
    } else {
        return false;
    }
    return *brace < rest.end && token_is(source, *brace, "{");
}

/* NOLINTNEXTLINE(misc-no-recursion): the lexer bounds the nesting. */
static void read_scope(const struct source *source, struct span rest, struct scope scope,
                       struct outline *outline)
{
    while (rest.begin < rest.end) {
        size_t brace;
        struct scope inner = scope;
        if (token_is(source, rest.begin + 1, ":") &&
            token_is(source, rest.begin, "public protected private")) {
            rest.begin += 2;
        } else if (opens_block(source, rest, &brace, &inner)) {
            read_scope(source, inside(source, brace), inner, outline);
            rest.begin = token_next(source, brace);
        } else {
            struct declaration declaration = read_declaration(source, rest, scope);
            APPEND(outline, declaration);
            if (declaration.body && !declaration.name) {
                inner = (struct scope){format("<class %zu>", declaration.body), .is_class = true};
                read_scope(source, inside(source, declaration.body), inner, outline);
            }
            rest.begin = declaration.tokens.end;
        }
    }
}

struct outline outline_read(const struct source *source)
{
    struct outline outline = {0};
    read_scope(source, (struct span){1, source->count}, (struct scope){.path = ""}, &outline);
    return outline;
}

/* A parameter's last word is its name if a type came before it. In a template list `class` and
 * `typename` are such types. */
static struct parameter read_parameter(const struct source *source, struct span span,
                                       bool in_template_list)
{
    struct parameter parameter = {.type = {span.begin, span.begin}, .last = span.end - 1};
    bool has_type = false;
    for (size_t at = span.begin, next; at < span.end; at = next) {
        next = token_next_outside_angles(source, at, span.end);
        if (is_attribute(source, at) || token_pair_is(source, at, "[[")) {
            next = token_next(source, at + is_attribute(source, at));
            if (parameter.type.begin == at)
                parameter.type = (struct span){next, next};
        } else if (token_is(source, at, "=")) {
            break;
        } else if (token_is(source, at, "[")) {
            parameter.is_array = true;
        } else if (token_is(source, at, "...")) {
            parameter.is_pack = true;
            parameter.last = at;
        } else if (has_type && token_is_word(source, at) && !token_is(source, at - 1, "::") &&
                   !token_is(source, at, ARITHMETIC_WORDS " " CV_WORDS " class typename") &&
                   !token_is(source, at + 1, ":: <")) {
            parameter.name = at;
        } else if (!parameter.name) {
            parameter.type.end = next;
            parameter.last = next - 1;
            has_type |= !token_is(source, at, CV_WORDS " struct union enum") &&
                        (in_template_list || !token_is(source, at, "class typename"));
        }
    }
    return parameter;
}

static struct parameters read_parameters(const struct source *source, struct span list,
                                         bool in_template_list)
{
    struct parameters parameters = {0};
    while (list.begin < list.end) {
        size_t comma = list.begin;
        while (comma < list.end && !token_is(source, comma, ","))
            comma = token_next_outside_angles(source, comma, list.end);
        struct span span = {list.begin, comma};
        struct parameter parameter = read_parameter(source, span, in_template_list);
        parameter.spelling =
            parameter.name ? token_spell(source, parameter.name)
                           : format("belay_%s_%zu", in_template_list ? "generic" : "parameter",
                                    parameters.count);
        APPEND(&parameters, parameter);
        list.begin = comma + 1;
    }
    return parameters;
}

struct parameters function_parameters(const struct source *source,
                                      const struct declaration *function)
{
    struct span list = inside(source, function->parameter_list);
    if (list.end == list.begin + 1 && token_is(source, list.begin, "void"))
        return (struct parameters){0};
    return read_parameters(source, list, false);
}

struct parameters template_parameters(const struct source *source,
                                      const struct declaration *declaration)
{
    if (!declaration->template_list)
        return (struct parameters){0};
    struct span list = {declaration->template_list + 1, declaration->specifiers - 1};
    return read_parameters(source, list, true);
}
