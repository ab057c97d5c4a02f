/*
 * Keeps the check of loads and stores to device code. A compiler instruments a whole file or none
 * of it, so every other function is given an attribute that exempts it: the host's code, the C++
 * library, and the kernel library, which reports its own accesses.
 */
#include "tools/cc/rewrite.h"

#include <stdlib.h>

/* What can stand before a parenthesis and a brace, and yet names no function. */
#define NOT_NAMES                                                                                  \
    "if for while switch catch constexpr requires sizeof alignof noexcept return void "            \
    "__typeof__ " ARITHMETIC_WORDS

struct definition {
    const struct declaration *function;
    const struct token *name;
    bool is_device_code;
    bool is_settled; /* by its qualifiers or its file, and not by who calls it */
};

struct definitions {
    struct definition *items;
    size_t count;
};

static struct span head_of(const struct declaration *function)
{
    return (struct span){function->specifiers, function->body};
}

static bool mentions(const struct source *source, struct span span, const char *spellings)
{
    while (span.begin < span.end && !token_is(source, span.begin, spellings))
        span.begin++;
    return span.begin < span.end;
}

/* The outline guesses. A wrong guess here would not compile, while a miss costs only speed. */
static bool is_function_definition(const struct source *source, const struct declaration *each)
{
    if (!each->name || token_is(source, each->name, NOT_NAMES) ||
        token_is(source, each->parameter_list + 1, "* &") ||
        token_is(source, each->specifiers, "requires & | typedef using"))
        return false;
    if (!each->body)
        return token_is(source, each->tokens.end - 2, "default");
    struct span type = {each->specifiers, each->name}, tail = {each->parameter_list, each->body};
    return token_find(source, type, ":") == type.end && token_find(source, tail, "=") == tail.end;
}

static bool is_in_kernel_library(const struct token *token)
{
    const char *path = token->origin->quoted_path;
    return strstr(path, "/tikcfw/library/") || strstr(path, "/ascendc/library/");
}

static int by_name(const void *left, const void *right)
{
    const struct token *a = ((const struct definition *)left)->name;
    const struct token *b = ((const struct definition *)right)->name;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : memcmp(a->text, b->text, a->size);
}

/* The vendor's compiler wants __aicore__ on all that a kernel calls, but Belay does not insist. */
static void adopt_callees(const struct source *source, const struct definitions *all,
                          const struct declaration *caller, struct outline *device_code)
{
    for (size_t at = caller->parameter_list; at < caller->tokens.end; at++) {
        if (!token_is_word(source, at) || !token_is(source, at + 1, "( <"))
            continue;
        struct definition key = {.name = token_at(source, at)};
        struct definition *first = bsearch(&key, all->items, all->count, sizeof key, by_name);
        if (!first)
            continue;
        while (first > all->items && by_name(first - 1, &key) == 0)
            first--;
        struct definition *end = first;
        bool is_settled = false;
        for (; end < all->items + all->count && by_name(end, &key) == 0; end++)
            is_settled |= end->is_settled;
        for (; !is_settled && first < end; first++) {
            if (first->is_device_code || first->name->origin->is_system)
                continue;
            first->is_device_code = true;
            APPEND(device_code, *first->function);
        }
    }
}

/* A compiler leaves these to a sanitizer's own versions, or expands them unseen. */
static void route_copies(struct source *source, const struct declaration *function)
{
    for (size_t at = function->parameter_list; at < function->tokens.end; at++) {
        bool fills = token_is(source, at, "memset __builtin_memset");
        if ((!fills &&
             !token_is(source, at, "memcpy memmove __builtin_memcpy __builtin_memmove")) ||
            !token_is(source, at + 1, "(") || token_is(source, at - 1, ". ->") ||
            token_at(source, at)->erased)
            continue;
        size_t begin = at;
        if (token_is(source, at - 1, "::")) {
            begin -= token_is(source, at - 2, "std") ? 2 + token_is(source, at - 3, "::") : 1;
            if (begin == at - 1 && token_is_word(source, at - 2) &&
                !token_is(source, at - 2, "return else"))
                continue;
        }
        source_erase(source, (struct span){begin, at + 1});
        source_insert_before(source, at, fills ? "::belay_raw_fill" : "::belay_raw_copy");
    }
}

/* A lambda does not take after the function around it. */
static void exempt_lambdas(struct source *source, const struct declaration *function,
                           const struct exemption *exemption)
{
    for (size_t at = function->body; at && at < function->tokens.end; at++) {
        if (!token_is(source, at, "[") || token_is(source, at + 1, "[") ||
            !token_is(source, at - 1, "( , = { ; ? : return"))
            continue;
        size_t next = token_next(source, at);
        if (token_is(source, next, "{")) {
            source_insert_before(source, next, format("() %s", exemption->attribute));
        } else if (token_is(source, next, "(")) {
            next = token_next(source, next);
            while (exemption->follows_specifiers &&
                   token_is(source, next, "mutable constexpr consteval static noexcept ("))
                next = token_next(source, next);
            if (!token_is(source, next, "__aicore__"))
                source_insert_before(source, next, exemption->attribute);
        }
    }
}

static void exempt(struct source *source, const struct declaration *function,
                   const struct exemption *exemption)
{
    /* Such a function is checked or not as its caller is. */
    if (mentions(source, head_of(function), "always_inline __always_inline__"))
        return;
    size_t at = function->specifiers;
    while (token_pair_is(source, at, "[[") || token_is(source, at, "__extension__ extern") ||
           token_at(source, at)->kind == TOKEN_STRING)
        at = token_next(source, at);
    source_insert_before(source, at, exemption->attribute);
    exempt_lambdas(source, function, exemption);
}

bool rewrite_accesses(struct source *source, const struct outline *outline,
                      const struct exemption *exemption)
{
    struct definitions all = {0};
    struct outline device_code = {0};
    for (size_t i = 0; i < outline->count; i++) {
        const struct declaration *each = &outline->items[i];
        bool is_device_code = each->name && each->body &&
                              (runs_on_device(each) || mentions(source, head_of(each), "__gm__"));
        if (is_device_code)
            APPEND(&device_code, *each);
        else if (!is_function_definition(source, each))
            continue;
        const struct token *name = token_at(source, each->name);
        struct definition definition = {each, name, is_device_code,
                                        is_device_code || is_in_kernel_library(name)};
        APPEND(&all, definition);
    }
    if (!device_code.count)
        return false;

    qsort(all.items, all.count, sizeof *all.items, by_name);
    for (size_t i = 0; i < device_code.count; i++) {
        struct declaration function = device_code.items[i];
        adopt_callees(source, &all, &function, &device_code);
        route_copies(source, &function);
    }
    for (size_t i = 0; i < all.count; i++)
        if (!all.items[i].is_device_code)
            exempt(source, all.items[i].function, exemption);
    return true;
}
