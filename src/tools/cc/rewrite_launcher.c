/* aclrtlaunch_<kernel>, through which plain C++ launches a kernel of an ascendc_library. */
#include "tools/cc/rewrite.h"

#define SCALAR_WORDS                                                                               \
    ARITHMETIC_WORDS " int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t size_t "  \
                     "ptrdiff_t intptr_t uintptr_t half bfloat16_t"

/* How host code passes one parameter. */
struct host_type {
    enum {
        PASS_VALUE,
        PASS_ADDRESS,
        PASS_STRUCT
    } passing;
    const char *spelling;   /* with aliases resolved */
    const char *struct_key; /* "struct" or the like, if the header can declare the type */
};

static size_t last_word(const struct source *source, struct span type)
{
    size_t word = 0;
    for (size_t at = type.begin; at < type.end;
         at = token_next_outside_angles(source, at, type.end)) {
        if (token_is_word(source, at) &&
            !token_is(source, at, "const volatile __gm__ __kfc_workspace__"))
            word = at;
    }
    return word;
}

/* The type that `declaration` makes `name` an alias of; empty if it does not. */
static struct span aliased_type(const struct source *source, const struct declaration *declaration,
                                size_t name)
{
    size_t first = declaration->specifiers;
    size_t semicolon = declaration->tokens.end - 1;
    if (token_is(source, first, "using") && tokens_equal(source, first + 1, name) &&
        token_is(source, first + 2, "="))
        return (struct span){first + 3, semicolon};
    if (token_is(source, first, "typedef") && !declaration->body &&
        tokens_equal(source, semicolon - 1, name) && !tokens_equal(source, semicolon - 2, name))
        return (struct span){first + 1, semicolon - 1};
    return (struct span){0};
}

/* Whether `declaration` defines a class or enumeration called `name`. */
static bool defines_type(const struct source *source, const struct declaration *declaration,
                         size_t name)
{
    if (!declaration->body || declaration->name)
        return false;
    if (token_is(source, declaration->specifiers, "typedef"))
        return tokens_equal(source, declaration->tokens.end, name);
    struct span head = {declaration->specifiers, declaration->body};
    return tokens_equal(source, token_find(source, head, ": final") - 1, name);
}

static bool encloses(const char *outer, const char *inner)
{
    return !*outer || equal(outer, inner) || starts_with(inner, format("%s::", outer));
}

/* The nearest declaration of the type `name` before `user`, as name lookup would find it: in the
 * scope that qualifies the name, or else in one around `user`, or else in any namespace, since that
 * may have been opened by `using`. NULL if there is none. */
static const struct declaration *find_type(const struct source *source,
                                           const struct outline *outline,
                                           const struct declaration *user, size_t name)
{
    bool is_qualified =
        token_is(source, name - 1, "::") && !token_is(source, name - 2, "( , const");
    const struct declaration *elsewhere = NULL;
    for (const struct declaration *each = user; each > outline->items;) {
        each--;
        if (each->scope.is_class ||
            !(aliased_type(source, each, name).end || defines_type(source, each, name)))
            continue;
        const char *path = each->scope.path;
        const char *innermost = strrchr(path, ':') ? strrchr(path, ':') + 1 : path;
        if (is_qualified ? token_is(source, name - 2, innermost) : encloses(path, user->scope.path))
            return each;
        if (!is_qualified && !elsewhere)
            elsewhere = each;
    }
    return elsewhere;
}

/* Whatever cannot be told to be a pointer or a scalar is passed as a struct is. */
static struct host_type host_type(const struct source *source, const struct outline *outline,
                                  const struct declaration *user, struct span type)
{
    for (;;) {
        size_t name = last_word(source, type);
        const char *spelling = source_spell(source, type);
        if (token_find(source, type, "*") < type.end)
            return (struct host_type){PASS_ADDRESS, "void *", NULL};
        if (token_is(source, name, SCALAR_WORDS))
            return (struct host_type){PASS_VALUE, spelling, NULL};

        user = find_type(source, outline, user, name);
        if (!user || user->template_list)
            return (struct host_type){PASS_STRUCT, spelling, NULL};
        type = aliased_type(source, user, name);
        if (type.end)
            continue;

        size_t key = user->specifiers;
        if (token_is(source, key + token_is(source, key, "typedef"), "enum"))
            return (struct host_type){PASS_VALUE, spelling, NULL};
        if (*user->scope.path || !token_is(source, key, "struct class union"))
            return (struct host_type){PASS_STRUCT, spelling, NULL};
        return (struct host_type){PASS_STRUCT, token_spell(source, name), token_spell(source, key)};
    }
}

static bool names_template_parameter(const struct source *source, const struct declaration *kernel,
                                     struct span type)
{
    struct parameters generics = template_parameters(source, kernel);
    for (size_t i = 0; i < generics.count; i++) {
        if (tokens_equal(source, generics.items[i].name, last_word(source, type)))
            return true;
    }
    return false;
}

/* The pieces of a launcher, each list with a comma before every item. */
struct launcher {
    struct text types; /* forward declarations */
    struct text
        header_parameters;  /* in terms that need none of the kernel's file, where possible */
    struct text parameters; /* the same, in the terms of that file */
    struct text kernel_types;
    struct text arguments;
};

/* A template's launcher is all in the header. */
static void add_template_parameter(struct launcher *launcher, struct host_type host,
                                   const char *declared, const char *name, const char *dots)
{
    const char *type = host.passing == PASS_ADDRESS ? declared : host.spelling;
    text_printf(&launcher->kernel_types, ", %s%s", type, dots);
    if (host.passing == PASS_STRUCT)
        host.spelling = format("%s%s &", starts_with(type, "const ") ? "" : "const ", type);
    text_printf(&launcher->header_parameters, ", %s %s%s", host.spelling, dots, name);
    if (host.passing == PASS_ADDRESS)
        text_printf(&launcher->arguments, ", (%s)%s%s", declared, name, dots);
    else
        text_printf(&launcher->arguments, ", %s%s", name, dots);
}

static void add_plain_parameter(struct launcher *launcher, struct host_type host,
                                const char *declared, const char *name)
{
    text_printf(&launcher->kernel_types, ", %s", declared);
    if (host.passing == PASS_STRUCT) {
        text_printf(&launcher->header_parameters, ", const %s *%s",
                    host.struct_key ? host.spelling : "void", name);
        text_printf(&launcher->parameters, ", void *%s", name);
        text_printf(&launcher->arguments, ", *static_cast<::std::add_pointer_t<%s>>(%s)", declared,
                    name);
    } else {
        text_printf(&launcher->header_parameters, ", %s %s", host.spelling, name);
        text_printf(&launcher->parameters, ", %s %s",
                    host.passing == PASS_VALUE ? declared : "void *", name);
        text_printf(&launcher->arguments, ", %s", name);
    }
}

static void add_parameter(struct launcher *launcher, const struct source *source,
                          const struct outline *outline, const struct declaration *kernel,
                          const struct parameter *parameter)
{
    const char *name = parameter->spelling;
    if (token_is(source, parameter->name, "numBlocks stream"))
        name = format("kernel_%s", name);
    const char *declared = source_spell(source, parameter->type);
    struct host_type host = host_type(source, outline, kernel, parameter->type);
    if (parameter->is_array) {
        host = (struct host_type){PASS_ADDRESS, "void *", NULL};
        declared = format("%s *", declared);
    } else if (host.passing != PASS_ADDRESS &&
               names_template_parameter(source, kernel, parameter->type)) {
        host = (struct host_type){PASS_VALUE, declared, NULL};
    }

    if (host.struct_key)
        text_printf(&launcher->types, "%s %s;\n", host.struct_key, host.spelling);
    if (kernel->template_list)
        add_template_parameter(launcher, host, declared, name, parameter->is_pack ? "..." : "");
    else
        add_plain_parameter(launcher, host, declared, name);
}

static const char *without_first_comma(const struct text *list)
{
    return list->size ? list->bytes + 2 : "";
}

/* "template <...>" with every parameter named. */
static const char *template_head(const struct source *source, const struct declaration *kernel)
{
    struct text head = {0};
    for (size_t at = kernel->template_list, begin = at - 1; at < kernel->specifiers; at++) {
        const char *name = token_at(source, at)->after;
        if (name || at + 1 == kernel->specifiers) {
            text_printf(&head, "%s %s", source_spell(source, (struct span){begin, at + 1}),
                        name ? name : "");
            begin = at + 1;
        }
    }
    return text_string(&head);
}

/* The header calls the instances that the kernel's own file has made. It needs no C++17. */
static const char *template_launcher(const struct source *source, const struct declaration *kernel,
                                     const struct launcher *launcher)
{
    const char *name = token_spell(source, kernel->name);
    const char *head = template_head(source, kernel);
    const char *scope = kernel->scope.path;
    struct text text = {0};

    text_printf(&text, "#include <belay/launch_abi.h>\n\n%s", text_string(&launcher->types));
    if (*scope)
        text_printf(&text, "namespace %s {\n", scope);
    text_printf(&text,
                "%s\nvoid %s(%s);\n\n"
                "%s\nuint32_t aclrtlaunch_%s(uint32_t numBlocks, aclrtStream stream%s)\n{\n"
                "    belay_staged_launch staged_launch;\n"
                "    belay_stage_begin(&staged_launch);\n"
                "    %s<%s>(%s);\n"
                "    return belay_stage_launch(&staged_launch, numBlocks, stream);\n}\n",
                head, name, without_first_comma(&launcher->kernel_types), head, name,
                text_string(&launcher->header_parameters), kernel_reference(source, kernel),
                parameter_names(template_parameters(source, kernel), "", ""),
                without_first_comma(&launcher->arguments));
    if (*scope)
        text_printf(&text, "}\nusing %s::aclrtlaunch_%s;\n", scope, name);
    return text_string(&text);
}

/* Named by its symbol alone, so that it agrees with however this file declares it; and weak, since
 * kernels of one name in different namespaces are legal while only <<<>>> launches them. */
static void define_launcher(struct source *source, const struct declaration *kernel,
                            const struct launcher *launcher)
{

    const char *name = token_spell(source, kernel->name);
    const char *head =
        format("uint32_t belay_launcher_%s(uint32_t belay_blocks, void *belay_stream%s)", name,
               text_string(&launcher->parameters));
    source_insert_after(
        source, kernel->tokens.end - 1,
        format(
            "__attribute__((weak, visibility(\"default\"))) %s __asm__(\"aclrtlaunch_%s\"); %s "
            "{ return ::belay::launch_function<void(%s)>(&%s, belay_blocks, belay_stream)(%s); }",
            head, name, head, without_first_comma(&launcher->kernel_types),
            kernel_reference(source, kernel), without_first_comma(&launcher->arguments)));
}

static bool is_private(const struct source *source, const struct declaration *kernel)
{
    struct span head = {kernel->specifiers, kernel->name};
    return kernel->scope.is_unnamed || token_find(source, head, "static") < head.end;
}

static bool has_launcher(const struct launch_headers *headers, const char *kernel)
{
    for (size_t i = 0; i < headers->count; i++) {
        if (equal(headers->items[i].kernel, kernel))
            return true;
    }
    return false;
}

void rewrite_launcher(struct source *source, const struct outline *outline,
                      const struct declaration *kernel, struct launch_headers *headers)
{
    bool is_specialization = kernel->template_list && !template_parameters(source, kernel).count;
    if (is_specialization || is_private(source, kernel))
        return;

    struct launcher launcher = {0};
    struct parameters parameters = function_parameters(source, kernel);
    for (size_t i = 0; i < parameters.count; i++)
        add_parameter(&launcher, source, outline, kernel, &parameters.items[i]);

    struct launch_header header = {.kernel = token_spell(source, kernel->name),
                                   .scope = kernel->scope.path,
                                   .is_template = kernel->template_list != 0};
    if (kernel->template_list) {
        header.declaration = template_launcher(source, kernel, &launcher);
        APPEND(headers, header);
        return;
    }

    header.declaration = format(
        "%sextern \"C\" uint32_t aclrtlaunch_%s(uint32_t numBlocks, aclrtStream stream%s);\n",
        text_string(&launcher.types), header.kernel, text_string(&launcher.header_parameters));
    if (!has_launcher(headers, header.kernel))
        define_launcher(source, kernel, &launcher);
    APPEND(headers, header);
}
