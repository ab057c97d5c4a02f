/* The rewriter takes any text. What it keeps of the user's code stays on its line, in its order. */
#include "tools/cc/rewrite.h"

#include <assert.h>

/* Generated code is marked as a system header's, so all else must come from the input. */
static void check_lines_are_kept(const char *text, const struct text *code)
{
    struct source before = source_read(text, strlen(text));
    struct source after = source_read(text_string(code), code->size);
    size_t original = 1;
    for (const struct token *kept = after.items + 1; kept < after.items + after.count; kept++) {
        if (kept->origin->is_system)
            continue;
        for (;; original++) {
            assert(original < before.count);
            const struct token *token = &before.items[original];
            if (token->line == kept->line && token->size == kept->size &&
                memcmp(token->text, kept->text, kept->size) == 0)
                break;
        }
        original++;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text input = {0};
    text_append(&input, (const char *)data, size);
    const char *text = input.bytes;

    struct rewritten result =
        rewrite(text, size, true, &(struct exemption){"__attribute__((cold))", true});
    if (result.error)
        assert(strstr(result.error, ": error: "));
    else if (strlen(text) == size && !strpbrk(text, "#\"'/"))
        check_lines_are_kept(text, &result.code);

    if (!result.error && !memmem(text, size, "<<", 2) && !memmem(text, size, "__", 2) &&
        !memmem(text, size, "aicore", 6) && !memmem(text, size, "asm", 3))
        assert(result.code.size == size && memcmp(text_string(&result.code), text, size) == 0);
    memory_release();
    return 0;
}
