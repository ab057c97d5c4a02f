#include "check/memory/live_counts.h"

#include "check/own_heap.h"
#include "check/table.h"
#include "core/process/thread.h"

enum {
    MOST_CITED = 5
};

static struct table by_place;
static struct tally *first, **end = &first;

struct tally *census_add(const char *noun, size_t bytes)
{
    const struct stack *stack = stack_of_call();
    uint64_t key = digest_add_pointer(digest_add_pointer(0, noun), stack);
    struct tally *tally = table_get(&by_place, key);
    if (!tally) {
        tally = *end = own_heap_new(struct tally);
        *tally = (struct tally){noun, call_name() ? call_name() : "the runtime", .stack = stack};
        end = &tally->next;
        table_add(&by_place, key, tally);
    }
    tally->count++;
    tally->bytes += bytes;
    return tally;
}

void census_remove(struct tally *tally, size_t bytes)
{
    tally->count--;
    tally->bytes -= bytes;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void cite(struct finding *finding, const struct tally *tally)
{
    struct site *site =
        tally->noun
            ? finding_site(finding, tally->stack, "%zu live %s%s, made by %s", tally->count,
                           tally->noun, plural(tally->count), tally->call)
            : finding_site(finding, tally->stack, "%zu bytes in %zu block%s, allocated by %s",
                           tally->bytes, tally->count, plural(tally->count), tally->call);
    site->call = tally->call;
}

static size_t weight(const struct tally *tally)
{
    return !tally ? 0 : tally->noun ? tally->count : tally->bytes;
}

void census_cite(struct finding *finding, const char *noun)
{
    const struct tally *heaviest[MOST_CITED + 1] = {0};
    for (const struct tally *tally = first; tally; tally = tally->next) {
        if (tally->noun != noun)
            continue;
        size_t at = MOST_CITED;
        for (; at > 0 && weight(heaviest[at - 1]) < weight(tally); at--)
            heaviest[at] = heaviest[at - 1];
        heaviest[at] = tally;
    }
    for (size_t i = 0; i < MOST_CITED && heaviest[i]; i++)
        cite(finding, heaviest[i]);
}

void census_report_leaks(void)
{
    for (const struct tally *tally = first; tally; tally = tally->next) {
        if (tally->noun || !tally->count)
            continue;
        struct finding *finding = finding_open(FINDING_LEAK, digest_add_pointer(0, tally));
        if (!finding)
            continue;
        finding_say(finding, "%zu bytes in %zu block%s from %s were never freed", tally->bytes,
                    tally->count, plural(tally->count), tally->call);
        cite(finding, tally);
        finding_fix(finding, "free each block once the work that uses it has finished");
    }
}

void census_report_exhaustion(void)
{
    size_t count = 0, bytes = 0;
    for (const struct tally *tally = first; tally; tally = tally->next) {
        count += tally->noun ? 0 : tally->count;
        bytes += tally->bytes;
    }
    uint64_t key = digest_add_pointer(0, stack_of_call());
    struct finding *finding = count ? finding_open(FINDING_LEAK, key) : NULL;
    if (!finding)
        return;
    finding_say(finding, "%s ran out of memory while the program held %zu bytes in %zu block%s",
                call_name(), bytes, count, plural(count));
    census_cite(finding, NULL);
    finding_fix(finding, "free the blocks that are no longer needed, or reuse them");
}
