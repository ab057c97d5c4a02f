#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check/report/render.h"

enum {
    SHOWN_FRAMES = 12, /* the JSON has them all */
    SHOWN_LIBRARY_FRAMES = 4,
};

struct page {
    FILE *out;
    bool coloured;
    char *text;
    size_t size;
};

static const char plain[] = "0", bold[] = "0;1", faint[] = "0;2", red[] = "0;1;31",
                  green[] = "0;1;32", yellow[] = "0;1;33", cyan[] = "0;36";

static bool page_open(struct page *page, bool coloured)
{
    page->coloured = coloured;
    page->out = open_memstream(&page->text, &page->size);
    return page->out != NULL;
}

static char *page_close(struct page *page)
{
    if (fclose(page->out) == 0)
        return page->text;
    free(page->text);
    return NULL;
}

static void set_style(struct page *page, const char *style)
{
    if (page->coloured)
        fprintf(page->out, "\033[%sm", style);
}

static void end_line(struct page *page)
{
    set_style(page, plain);
    fputc('\n', page->out);
}

/* Names and paths are the user's, and must not drive the terminal. */
static void put_text(struct page *page, const char *text)
{
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        if (c == '\n')
            fputs(text[1] ? "\n  " : "", page->out);
        else if (c < ' ' || c == 0x7f)
            fprintf(page->out, "\\x%02x", c);
        else
            fputc(c, page->out);
    }
}

static const char *relative_path(const char *path)
{
    char directory[4096];
    size_t length = getcwd(directory, sizeof(directory)) ? strlen(directory) : 0;
    bool is_inside = length > 1 && strncmp(path, directory, length) == 0 && path[length] == '/';
    return is_inside ? path + length + 1 : path;
}

static void put_place(struct page *page, const struct frame *frame)
{
    if (frame->file[0]) {
        put_text(page, relative_path(frame->file));
        fprintf(page->out, ":%d", frame->line);
    } else {
        put_text(page, frame->module);
        fprintf(page->out, "+%#" PRIxPTR, frame->offset);
    }
}

static bool is_in_standard_template(const struct trace *trace, size_t i)
{
    return i < trace->count && strstr(trace->frames[i]->file, "/include/c++/");
}

/* Templates and Python's packages nest so deeply that they would crowd out the user's own lines. */
static bool is_left_out(const struct trace *trace, size_t i, size_t shown)
{
    if (trace->is_plumbing[i])
        return true;
    if (trace->frames[i]->language)
        return trace->frames[i]->is_library && shown >= SHOWN_LIBRARY_FRAMES;
    return is_in_standard_template(trace, i) && is_in_standard_template(trace, i + 1);
}

static void put_site(struct page *page, const struct site *site, const struct trace *trace)
{
    fputs("  ", page->out);
    put_text(page, site->role);
    end_line(page);
    for (size_t i = 0, shown = 0; i < trace->count && shown < SHOWN_FRAMES; i++) {
        if (is_left_out(trace, i, shown))
            continue;
        shown++;
        const struct frame *frame = trace->frames[i];
        fputs("    ", page->out);
        set_style(page, cyan);
        put_place(page, frame);
        set_style(page, faint);
        fputs(frame->function[0] ? " in " : "", page->out);
        put_text(page, frame->function);
        end_line(page);
    }
}

static void put_echo(struct page *page, const struct account *account)
{
    set_style(page, faint);
    fprintf(page->out, "  echo of [%u]: ", account->cause_number);
    put_text(page, account->finding->message);
    const struct trace *trace = &account->traces[0];
    size_t first = 0;
    while (first < trace->count && trace->is_plumbing[first])
        first++;
    if (first < trace->count) {
        fputs(" (", page->out);
        put_place(page, trace->frames[first]);
        fputc(')', page->out);
    }
    end_line(page);
}

static void put_finding(struct page *page, const struct account *account)
{
    const struct finding *finding = account->finding;
    set_style(page, account->is_error ? red : yellow);
    fprintf(page->out, "belay: %s [%u] %s: ", account->is_error ? "error" : "warning",
            finding->mistake->number, kind_name(finding->mistake->kind));
    set_style(page, bold);
    put_text(page, finding->message);
    end_line(page);

    for (size_t i = 0; i < finding->site_count; i++)
        put_site(page, &finding->sites[i], &account->traces[i]);
    if (finding->fix[0]) {
        set_style(page, green);
        fputs("  fix: ", page->out);
        set_style(page, plain);
        put_text(page, finding->fix);
        end_line(page);
    }
}

char *render_text(const struct account *account, bool coloured)
{
    struct page page;
    if (!page_open(&page, coloured))
        return NULL;
    (account->cause_number ? put_echo : put_finding)(&page, account);
    return page_close(&page);
}

static void put_count(struct page *page, const char **separator, uint64_t count, const char *one,
                      const char *many)
{
    if (count == 0)
        return;
    fprintf(page->out, "%s%" PRIu64 " %s", *separator, count, count == 1 ? one : many);
    *separator = ", ";
}

char *render_totals(const struct totals *totals, bool coloured)
{
    struct page page;
    if (!page_open(&page, coloured))
        return NULL;
    for (size_t i = 0; i < totals->unchecked_count; i++)
        fprintf(page.out, "belay: note: %s\n", totals->unchecked[i]);

    set_style(&page, totals->errors ? red : totals->warnings ? yellow : green);
    fputs(totals->errors || totals->warnings ? "belay: " : "belay: no findings", page.out);
    const char *separator = "";
    put_count(&page, &separator, totals->errors, "error", "errors");
    put_count(&page, &separator, totals->warnings, "warning", "warnings");
    set_style(&page, plain);
    separator = "; ";
    put_count(&page, &separator, totals->repeats, "repeat folded", "repeats folded");
    put_count(&page, &separator, totals->echoes, "echo", "echoes");
    put_count(&page, &separator, totals->suppressed, "suppressed", "suppressed");
    if (totals->unchecked_count)
        fprintf(page.out, "; not everything was checked (see the note%s above)",
                totals->unchecked_count == 1 ? "" : "s");
    end_line(&page);
    return page_close(&page);
}
