/* A kernel's definition. The function stays what the user wrote, so that overloading, deduction
 * and debuggers work on it, but when a launch calls it, it hands over its arguments and returns. */
#include "tools/cc/rewrite.h"

const char *parameter_names(struct parameters parameters, const char *before, const char *after)
{
    struct text names = {0};
    for (size_t i = 0; i < parameters.count; i++) {
        const struct parameter *parameter = &parameters.items[i];
        text_printf(&names, "%s%s%s%s%s", i ? ", " : "", before, parameter->spelling, after,
                    parameter->is_pack ? "..." : "");
    }
    return text_string(&names);
}

static void name_parameters(struct source *source, struct parameters parameters)
{
    for (size_t i = 0; i < parameters.count; i++) {
        const struct parameter *parameter = &parameters.items[i];
        if (!parameter->name)
            source_insert_after(source, parameter->last, parameter->spelling);
    }
}

/* The calls that the kernel's qualifiers and KERNEL_TASK_TYPE lines stand for, chained. */
static const char *traits(const struct source *source, const struct declaration *kernel)
{
    struct text calls = {0};
    for (size_t at = kernel->tokens.begin; at < kernel->tokens.end; at++) {
        if (token_is(source, at, "__belay_trait__") && token_is(source, at + 1, "(")) {
            struct span call = {at + 2, token_at(source, at + 1)->partner};
            text_printf(&calls, ".%s", source_spell(source, call));
            at = call.end;
        }
    }
    struct parameters parameters = function_parameters(source, kernel);
    for (size_t i = 0; i < parameters.count; i++) {
        struct span type = parameters.items[i].type;
        if (token_find(source, type, "__kfc_workspace__") < type.end)
            text_printf(&calls, ".with_workspace(%zu)", parameters.count - i);
    }
    return text_string(&calls);
}

const char *kernel_reference(const struct source *source, const struct declaration *kernel)
{
    struct span name = {kernel->name, kernel->parameter_list};
    while (token_is(source, name.begin - 1, "::") && token_is_word(source, name.begin - 2) &&
           !token_is(source, name.begin - 2, "void"))
        name.begin -= 2;

    const char *scope = kernel->scope.path;
    struct parameters parameters = function_parameters(source, kernel);
    for (size_t i = 0; i < parameters.count; i++) {
        if (tokens_equal(source, parameters.items[i].name, kernel->name))
            return format("::%s%s%s", scope, *scope ? "::" : "", source_spell(source, name));
    }
    return source_spell(source, name);
}

static bool returns_void(const struct source *source, const struct declaration *kernel)
{
    struct span head = {kernel->specifiers, kernel->name};
    return token_find(source, head, "*") == head.end &&
           token_find(source, head, ARITHMETIC_WORDS " int32_t uint32_t") == head.end;
}

void rewrite_kernel(struct source *source, const struct declaration *kernel)
{
    if (kernel->scope.is_class) {
        source_fail(source, kernel->name, "a __global__ kernel cannot be a member of a class");
        return;
    }
    if (!returns_void(source, kernel)) {
        source_fail(source, kernel->name, "a __global__ kernel must return void");
        return;
    }

    struct parameters parameters = function_parameters(source, kernel);
    struct parameters generics = template_parameters(source, kernel);
    name_parameters(source, parameters);
    name_parameters(source, generics);

    const char *self = kernel_reference(source, kernel);
    if (generics.count)
        self = format("%s<%s>", self, parameter_names(generics, "", ""));

    source_insert_after(
        source, kernel->body,
        format("struct belay_facts { static constexpr ::belay::kernel_traits traits() "
               "{ return ::belay::kernel_traits(\"%s\")%s; } }; "
               "using belay_self = ::belay::kernel<void(%s), &%s, belay_facts, "
               "::belay::key_of(__PRETTY_FUNCTION__, __builtin_FILE())>; "
               "if (void *belay_block = belay_self::staging()) "
               "return belay_self::pack(belay_block%s%s);",
               token_spell(source, kernel->name), traits(source, kernel),
               parameter_names(parameters, "::belay::unqualified<decltype(", ")>"), self,
               parameters.count ? ", " : "", parameter_names(parameters, "", "")));
}
