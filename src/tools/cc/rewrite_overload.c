/* Ascend C lets a device function and a host function share a signature. C++ does not. */
#include "tools/cc/rewrite.h"

static const char *signature(const struct source *source, const struct declaration *function)
{
    struct text text = {0};
    struct parameters parameters = function_parameters(source, function);
    struct span head = {function->tokens.begin, function->specifiers};
    for (size_t i = 0; i <= parameters.count; i++) {
        struct span span = i < parameters.count ? parameters.items[i].type : head;
        for (size_t at = span.begin; at < span.end; at++) {
            if (!token_at(source, at)->erased)
                text_printf(&text, "%s ", token_spell(source, at));
        }
        text_append(&text, ",", 1);
    }
    return text_string(&text);
}

static bool is_plain_definition(const struct source *source, const struct declaration *function)
{
    return function->name && function->body && !token_is(source, function->name, "operator") &&
           !token_is(source, function->name - 1, ":: ~") &&
           function->parameter_list == function->name + 1;
}

static bool has_host_twin(const struct source *source, const struct outline *outline,
                          const struct declaration *device)
{
    for (size_t i = 0; i < outline->count; i++) {
        const struct declaration *host = &outline->items[i];
        if (tokens_equal(source, host->name, device->name) && !runs_on_device(host) &&
            is_plain_definition(source, host) && equal(host->scope.path, device->scope.path) &&
            equal(signature(source, host), signature(source, device)))
            return true;
    }
    return false;
}

static void rename_in_device_code(struct source *source, const struct outline *outline, size_t name)
{
    const char *renamed = format("%s_on_device", token_spell(source, name));
    for (size_t i = 0; i < outline->count; i++) {
        const struct declaration *function = &outline->items[i];
        if (!runs_on_device(function) || function->qualifiers & QUALIFIER_HOST)
            continue;
        for (size_t at = function->tokens.begin; at < function->tokens.end; at++) {
            if (tokens_equal(source, at, name) && token_is(source, at + 1, "( <") &&
                !token_at(source, at)->erased && !token_is(source, at - 2, "std AscendC")) {
                source_erase(source, (struct span){at, at + 1});
                source_insert_before(source, at, renamed);
            }
        }
    }
}

void rewrite_overloads(struct source *source, const struct outline *outline)
{
    for (size_t i = 0; i < outline->count; i++) {
        const struct declaration *function = &outline->items[i];
        if ((function->qualifiers & ~(unsigned)QUALIFIER_GM) == QUALIFIER_DEVICE &&
            is_plain_definition(source, function) && !token_at(source, function->name)->erased &&
            has_host_twin(source, outline, function))
            rename_in_device_code(source, outline, function->name);
    }
}
