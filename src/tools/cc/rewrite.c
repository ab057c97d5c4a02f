#include "tools/cc/rewrite.h"

#include <strings.h>

static void erase_qualifiers(struct source *source)
{
    for (size_t at = 1, end; at < source->count; at++) {
        if (qualifier_at(source, at, &end) || token_is(source, at, "__ubuf__ __kfc_workspace__"))
            source_erase(source, (struct span){at, end});
    }
}

static void erase_traits(struct source *source)
{
    for (size_t at = 1; at < source->count; at++) {
        if (token_is(source, at, "__belay_trait__") && token_is(source, at + 1, "("))
            source_erase(source, (struct span){at, token_next(source, at + 1)});
    }
}

/* The host's compiler may have a __bf16 of its own, which its headers and vector types need. */
static void rewrite_bfloat16(struct source *source)
{
    bool is_declared = false;
    for (size_t at = 1; at < source->count; at++) {
        is_declared |= token_is(source, at, "bfloat16_t");
        if (is_declared && token_is(source, at, "__bf16") &&
            !token_at(source, at)->origin->is_system &&
            !(token_is(source, at - 1, "typedef") && token_is(source, at + 2, "__attribute__"))) {
            source_erase(source, (struct span){at, at + 1});
            source_insert_before(source, at, " ::bfloat16_t");
        }
    }
}

static bool is_trap_instruction(const struct token *string)
{
    if (string->kind != TOKEN_STRING)
        return false;
    const char *text = string->text + 1 + strspn(string->text + 1, " ");
    if (strncasecmp(text, "trap", 4) != 0)
        return false;
    text += 4;
    while (*text == ' ' || *text == ';' || starts_with(text, "\\n") || starts_with(text, "\\t"))
        text += *text == '\\' ? 2 : 1;
    return *text == '"';
}

static void rewrite_traps(struct source *source)
{
    for (size_t at = 1; at < source->count; at++) {
        if (!token_is(source, at, "asm __asm __asm__"))
            continue;
        size_t operands = at + 1 + token_is(source, at + 1, "volatile __volatile __volatile__");
        if (token_is(source, operands, "(") &&
            is_trap_instruction(token_at(source, operands + 1))) {
            source_erase(source, (struct span){at, token_next(source, operands)});
            source_insert_before(source, at, "::belay_trap(__builtin_FILE(), __builtin_LINE())");
        }
    }
}

/* `if ASCEND_IS_AIC` discards its other branch, yet the macro must still serve as an expression. */
static void rewrite_side_tests(struct source *source)
{
    for (size_t at = 1; at < source->count; at++) {
        if (token_is(source, at, "if") && token_is(source, at + 1, "(") &&
            token_is(source, at + 2, "belay_on_cube_side"))
            source_insert_after(source, at, " constexpr ");
    }
}

static void rewrite_kernels(struct source *source, const struct outline *outline,
                            struct launch_headers *headers)
{
    for (size_t i = 0; i < outline->count; i++) {
        const struct declaration *kernel = &outline->items[i];
        if (!(kernel->qualifiers & QUALIFIER_KERNEL) || !kernel->name || !kernel->body)
            continue;
        rewrite_kernel(source, kernel);
        if (headers)
            rewrite_launcher(source, outline, kernel, headers);
    }
}

struct rewritten rewrite(const char *text, size_t size, bool launchers,
                         const struct exemption *exemption)
{
    struct rewritten result = {0};
    struct source source = source_read(text, size);

    erase_qualifiers(&source);
    if (source.balanced) {
        struct outline outline = outline_read(&source);
        rewrite_kernels(&source, &outline, launchers ? &result.headers : NULL);
        rewrite_variables(&source, &outline);
        rewrite_overloads(&source, &outline);
        rewrite_launches(&source);
        rewrite_traps(&source);
        rewrite_bfloat16(&source);
        rewrite_side_tests(&source);
        rewrite_casts(&source);
        rewrite_float_casts(&source, &outline);
        result.wants_instrumenting = exemption && rewrite_accesses(&source, &outline, exemption);
    }
    erase_traits(&source);

    result.error = source.error;
    result.code = source_write(&source);
    return result;
}
