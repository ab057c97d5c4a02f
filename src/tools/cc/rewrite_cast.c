/* Casts that mean something else in Ascend C. As a number, an address in UB counts from 0; as a
 * pointer, it must lead to the running core's UB in the host's memory. And not every number may
 * become a float. */
#include "tools/cc/rewrite.h"

#define POINTER_QUALIFIERS "const volatile __restrict __restrict__"

/* The names that `using` and `typedef` have given to types in UB. */
struct aliases {
    struct alias {
        size_t name;
        bool is_pointer;
    } *items;
    size_t count;
};

static const struct alias *alias_at(const struct source *source, const struct aliases *aliases,
                                    size_t at)
{
    for (size_t i = 0; i < aliases->count; i++)
        if (tokens_equal(source, aliases->items[i].name, at))
            return &aliases->items[i];
    return NULL;
}

static bool is_in_ub(const struct source *source, const struct aliases *aliases, struct span type)
{
    for (size_t at = type.begin; at < type.end;
         at = token_next_outside_angles(source, at, type.end))
        if (token_is(source, at, "__ubuf__") || alias_at(source, aliases, at))
            return true;
    return false;
}

static bool is_pointer(const struct source *source, const struct aliases *aliases, struct span type)
{
    size_t last = type.end - 1;
    while (last > type.begin && token_is(source, last, POINTER_QUALIFIERS))
        last--;
    const struct alias *alias = alias_at(source, aliases, last);
    return token_is(source, last, "*") || (alias && alias->is_pointer);
}

static bool is_ub_pointer(const struct source *source, const struct aliases *aliases,
                          struct span type)
{
    return is_pointer(source, aliases, type) && is_in_ub(source, aliases, type);
}

static void note_alias(const struct source *source, struct aliases *aliases, size_t at)
{
    size_t end = token_find(source, (struct span){at, source->count}, "; { }");
    bool is_typedef = token_is(source, at, "typedef");
    struct span type = is_typedef ? (struct span){at + 1, end - 1} : (struct span){at + 3, end};
    size_t name = is_typedef ? end - 1 : at + 1;
    if (token_is_word(source, name) && (is_typedef || token_is(source, at + 2, "=")) &&
        is_in_ub(source, aliases, type)) {
        struct alias alias = {name, is_pointer(source, aliases, type)};
        APPEND(aliases, alias);
    }
}

/* What follows tells a cast from a list of one unnamed parameter. */
static bool begins_operand(const struct source *source, size_t at)
{
    if (token_is_word(source, at))
        return !token_is(source, at, "const noexcept override final mutable " ATTRIBUTE_WORDS);
    return token_at(source, at)->kind == TOKEN_NUMBER || token_is(source, at, "( * :: +");
}

void rewrite_casts(struct source *source)
{
    struct aliases aliases = {0};
    size_t at = 1;
    while (at < source->count && !token_is(source, at, "__ubuf__"))
        at++;
    while (at > 1 && at < source->count && !token_is(source, at, "; }"))
        at--;
    for (; at < source->count; at++) {
        if (token_is(source, at, "using typedef")) {
            note_alias(source, &aliases, at);
        } else if (token_is(source, at, "reinterpret_cast") && token_is(source, at + 1, "<")) {
            size_t open = token_next_outside_angles(source, at + 1, source->count);
            if (token_is(source, open, "(") &&
                is_ub_pointer(source, &aliases, (struct span){at + 2, open - 1})) {
                source_insert_after(source, open, "::belay::ub_pointer(");
                source_insert_before(source, token_at(source, open)->partner, ").address");
            }
        } else if (token_is(source, at, "(") && !token_is(source, at - 1, "sizeof alignof")) {
            size_t close = token_at(source, at)->partner;
            if (begins_operand(source, close + 1) &&
                is_ub_pointer(source, &aliases, (struct span){at + 1, close}))
                source_insert_after(source, close, "(::belay::ub_pointer)");
        }
    }
}

static void watch_float_casts(struct source *source, struct span body)
{
    for (size_t at = body.begin; at < body.end; at++) {
        if (!token_is(source, at, "float"))
            continue;
        if (token_is(source, at - 2, "static_cast") && token_is(source, at + 1, ">") &&
            token_is(source, at + 2, "(")) {
            source_insert_after(source, at + 2, "(::belay::to_float)(");
            source_insert_before(source, token_at(source, at + 2)->partner, ")");
        } else if (token_is(source, at - 1, "(") && token_is(source, at + 1, ")") &&
                   token_is(source, at - 2, "= ( { , + - * / < > ? : return") &&
                   begins_operand(source, at + 2)) {
            source_insert_after(source, at + 1, "(::belay::to_float)");
        }
    }
}

void rewrite_float_casts(struct source *source, const struct outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        const struct declaration *each = &outline->items[i];
        struct span head = {each->specifiers, each->name};
        if (runs_on_device(each) && each->body && !(each->qualifiers & QUALIFIER_HOST) &&
            token_find(source, head, "constexpr") == head.end)
            watch_float_casts(source, (struct span){each->body, each->tokens.end});
    }
}
