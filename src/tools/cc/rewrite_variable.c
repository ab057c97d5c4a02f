/* `__gm__` variables at namespace scope. The variable as written is the symbol that host code
 * names and holds the initial value; each device has an instance of its own. */
#include "tools/cc/rewrite.h"

struct names {
    size_t *items;
    size_t count;
};

static bool declares_variables(const struct source *source, const struct declaration *declaration)
{
    struct span tokens = declaration->tokens;
    struct span head = {tokens.begin, token_find(source, tokens, "=")};
    /* After `__gm__ T *`, the qualifier describes what is pointed at. */
    return declaration->qualifiers == QUALIFIER_GM && !declaration->name &&
           !declaration->scope.is_class && token_is(source, tokens.end - 1, ";") &&
           token_find(source, head, "* & typedef using constexpr template") == head.end;
}

static void register_variables(struct source *source, const struct declaration *declaration,
                               struct names *names)
{
    struct span tokens = declaration->tokens;
    bool is_defined = token_find(source, tokens, "extern") == tokens.end ||
                      token_find(source, tokens, "= {") < tokens.end;
    size_t name = 0;
    bool in_value = false;
    for (size_t at = tokens.begin; at < tokens.end;
         at = token_next_outside_angles(source, at, tokens.end)) {
        in_value |= token_is(source, at, "=");
        if (!in_value && token_is_word(source, at) && !token_is(source, at, ATTRIBUTE_WORDS))
            name = at;
        if (!token_is(source, at, ", ;") || !name)
            continue;
        APPEND(names, name);
        const char *spelling = token_spell(source, name);
        if (is_defined)
            source_insert_after(
                source, tokens.end - 1,
                format("static const ::belay::variable belay_variable_%zu{\"%s\", %s};", name,
                       spelling, spelling));
        name = 0;
        in_value = false;
    }
}

/* Unqualified uses are caught by a reference of the same name, which leaves the body's own
 * declarations free to hide it. belay::on_device returns anything but a device variable as it is,
 * so a member or parameter of that name is unharmed. */
static void redirect_uses(struct source *source, const struct declaration *function, size_t name)
{
    size_t close = token_at(source, function->body)->partner;
    bool is_used_unqualified = false;
    for (size_t at = function->body; at < close; at++) {
        if (!tokens_equal(source, at, name) || token_is(source, at - 1, ". ->") ||
            token_is(source, at + 1, "( ::"))
            continue;
        size_t begin = at;
        while (token_is(source, begin - 1, "::"))
            begin -=
                token_is_word(source, begin - 2) && !token_is(source, begin - 2, "return") ? 2 : 1;
        if (begin == at) {
            is_used_unqualified = true;
        } else if (!token_is(source, begin - 1, "> . ->") || !token_is(source, begin, "::")) {
            source_insert_before(source, begin, "::belay::on_device(");
            source_insert_after(source, at, ")");
        }
    }
    if (is_used_unqualified) {
        const char *spelling = token_spell(source, name);
        source_insert_after(source, function->body,
                            format("auto &belay_instance_%zu = ::belay::on_device(%s); "
                                   "{ auto &%s = belay_instance_%zu; {",
                                   name, spelling, spelling, name));
        source_insert_before(source, close, "}}");
    }
}

void rewrite_variables(struct source *source, const struct outline *outline)
{
    struct names names = {0};
    for (size_t i = 0; i < outline->count; i++) {
        const struct declaration *declaration = &outline->items[i];
        if (declares_variables(source, declaration))
            register_variables(source, declaration, &names);
        if (!runs_on_device(declaration) || !declaration->body)
            continue;
        for (size_t n = 0; n < names.count; n++)
            redirect_uses(source, declaration, names.items[n]);
    }
}
