/* `kernel<<<blocks, second, stream>>>(args)`. */
#include "tools/cc/rewrite.h"

/* Words that may stand just before an expression. */
#define STATEMENT_WORDS "return co_return else do case throw if while for switch constexpr"

/* In C++ itself only `operator<< <T>` puts three of these in a row. */
static bool opens_launch(const struct source *source, size_t at)
{
    return token_pair_is(source, at, "<<") && token_is(source, at + 2, "<") &&
           !token_is(source, at - 1, "operator");
}

static bool is_name(const struct source *source, size_t at)
{
    return token_is_word(source, at) && !token_is(source, at, STATEMENT_WORDS);
}

/* The "<" that the ">" at `at` closes, or 0. */
static size_t opening_angle(const struct source *source, size_t at)
{
    for (size_t depth = 0; at > 0 && !token_is(source, at, "; { ( ["); at--) {
        if (token_is(source, at, ") ] }"))
            at = token_at(source, at)->partner;
        else if (token_pair_is(source, at - 1, "<<"))
            at--;
        else if (token_is(source, at, ">"))
            depth++;
        else if (token_is(source, at, "<") && --depth == 0)
            return at;
    }
    return 0;
}

/* The first token of the postfix expression that ends at `at`, or 0. */
static size_t callee_begin(const struct source *source, size_t at)
{
    for (;;) {
        if (token_is(source, at, ") ]")) {
            size_t open = token_at(source, at)->partner;
            if (token_is(source, at, ")") && !is_name(source, open - 1) &&
                !token_is(source, open - 1, "> ]"))
                return open;
            at = open - 1;
            continue;
        }
        if (token_is(source, at, ">"))
            at = opening_angle(source, at) - 1;
        if (!is_name(source, at))
            return 0;
        at -= token_is(source, at - 1, "template");
        if (!token_is(source, at - 1, ":: . ->"))
            return at;
        if (token_is(source, at - 1, "::") && !is_name(source, at - 2) &&
            !token_is(source, at - 2, ">"))
            return at - 1;
        at -= 2;
    }
}

/* The first ">" of the ">>>(" that ends the configuration, or 0. */
static size_t configuration_end(const struct source *source, size_t at)
{
    for (; at < source->count && !token_is(source, at, "; ) ] }") && !opens_launch(source, at);
         at = token_next(source, at)) {
        if (token_is(source, at, ">") && token_is(source, at + 1, ">") &&
            token_is(source, at + 2, ">") && token_is(source, at + 3, "("))
            return at;
    }
    return 0;
}

static void rewrite_launch(struct source *source, size_t open)
{
    struct span callee = {callee_begin(source, open - 1), open};
    size_t close = configuration_end(source, open + 3);
    if (!callee.begin || !close || close == open + 3) {
        source_fail(source, open,
                    "a launch has the form kernel<<<numBlocks, nullptr, stream>>>(arguments)");
        return;
    }

    /* The callee is named inside two lambdas, since it may be a set of overloads or a template
     * whose arguments are deduced. belay::launch explains them. */
    const char *kernel = source_spell(source, callee);
    source_erase(source, (struct span){callee.begin, open + 3});
    source_insert_before(
        source, callee.begin,
        format("::belay::launch("
               "[&](auto belay_tag) -> decltype(::belay::sole(belay_tag, %s)) { return %s; }, "
               "[&](auto &&...belay_args) -> decltype(%s(belay_args...)) { %s(belay_args...); },",
               kernel, kernel, kernel, kernel));
    source_erase(source, (struct span){close, close + 3});
    source_insert_before(source, close, ")");
}

void rewrite_launches(struct source *source)
{
    for (size_t at = 1; at < source->count && !source->error; at++) {
        if (opens_launch(source, at)) {
            rewrite_launch(source, at);
            at += 2;
        }
    }
}
