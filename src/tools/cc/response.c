#include "tools/cc/response.h"

#include "tools/cc/system.h"

#include <ctype.h>

static void add_quoted_words(struct words *words, const char *at)
{
    while (*at) {
        if (isspace((unsigned char)*at)) {
            at++;
            continue;
        }
        struct text word = {0};
        for (char quote = '\0'; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (*at == '\\' && at[1])
                text_append(&word, ++at, 1);
            else if (*at == quote)
                quote = '\0';
            else if (!quote && (*at == '"' || *at == '\''))
                quote = *at;
            else
                text_append(&word, at, 1);
        }
        words_add(words, text_string(&word));
    }
}

static void add_lines(struct words *words, const char *at)
{
    for (; *at; at += *at == '\n') {
        int size = (int)strcspn(at, "\n");
        const char *line = format("%.*s", size, at);
        if (starts_with(line, "SHELL:"))
            add_quoted_words(words, strchr(line, ':') + 1);
        else if (*line)
            words_add(words, line);
        at += size;
    }
}

struct words expand_response_files(int argc, char **argv)
{
    struct words words = {0};
    for (int i = 1; i < argc; i++) {
        if (argv[i][0] == '@') {
            struct text file = file_read(argv[i] + 1);
            add_quoted_words(&words, text_string(&file));
        } else if (starts_with(argv[i], "--belay-lines=")) {
            struct text file = file_read(strchr(argv[i], '=') + 1);
            add_lines(&words, text_string(&file));
        } else {
            words_add(&words, argv[i]);
        }
    }
    return words;
}
