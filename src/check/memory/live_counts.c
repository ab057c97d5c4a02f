#include "check/memory/live_counts.h"

#include "check/frameworks/torch_npu.h"
#include "check/own_heap.h"
#include "check/table.h"
#include "core/process/thread.h"

enum {
    MOST_CITED = 5
};

static struct table by_place;
static struct live_count *first, **end = &first;

struct live_count *live_count_add(const struct object_type *type, size_t bytes)
{
    /* It leaves its caches to the end of the process, and its users can do nothing about that. */
    bool is_torchs = torch_npu_contains(call_site());
    const struct stack *stack = is_torchs && type && type->can_leak ? NULL : stack_of_call();
    uint64_t key = digest_add_pointer(digest_add_pointer(stack_key(stack), type), call_name());
    struct live_count *live_count = table_get(&by_place, key);
    if (!live_count) {
        live_count = *end = own_heap_new(struct live_count);
        *live_count = (struct live_count){
            .noun = type ? type->name : NULL,
            .call = call_name() ? call_name() : "the runtime",
            .stack = stack,
            .can_leak = !is_torchs && (!type || type->can_leak),
        };
        end = &live_count->next;
        table_add(&by_place, key, live_count);
    }
    live_count->count++;
    live_count->bytes += bytes;
    return live_count;
}

void live_count_remove(struct live_count *live_count, size_t bytes)
{
    live_count->count--;
    live_count->bytes -= bytes;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void cite(struct finding *finding, const struct live_count *live_count)
{
    struct site *site =
        live_count->noun
            ? finding_site(finding, live_count->stack, "%zu live %s%s, made by %s",
                           live_count->count, live_count->noun, plural(live_count->count),
                           live_count->call)
            : finding_site(finding, live_count->stack, "%zu bytes in %zu block%s, allocated by %s",
                           live_count->bytes, live_count->count, plural(live_count->count),
                           live_count->call);
    site->call = live_count->call;
}

static size_t weight(const struct live_count *live_count)
{
    return !live_count ? 0 : live_count->noun ? live_count->count : live_count->bytes;
}

void live_counts_cite(struct finding *finding, const char *noun)
{
    const struct live_count *heaviest[MOST_CITED + 1] = {0};
    for (const struct live_count *live_count = first; live_count; live_count = live_count->next) {
        if (live_count->noun != noun)
            continue;
        size_t at = MOST_CITED;
        for (; at > 0 && weight(heaviest[at - 1]) < weight(live_count); at--)
            heaviest[at] = heaviest[at - 1];
        heaviest[at] = live_count;
    }
    for (size_t i = 0; i < MOST_CITED && heaviest[i]; i++)
        cite(finding, heaviest[i]);
}

void live_counts_report_leaks(void)
{
    for (const struct live_count *live_count = first; live_count; live_count = live_count->next) {
        if (!live_count->can_leak || !live_count->count)
            continue;
        struct finding *finding = finding_open(FINDING_LEAK, digest_add_pointer(0, live_count));
        if (!finding)
            continue;
        cite(finding, live_count);
        if (live_count->noun) {
            finding_say(finding, "%zu %s%s from %s %s never destroyed", live_count->count,
                        live_count->noun, plural(live_count->count), live_count->call,
                        live_count->count == 1 ? "was" : "were");
            finding_fix(finding, "destroy each one after its last use; they take host memory");
        } else {
            finding_say(finding, "%zu bytes in %zu block%s from %s were never freed",
                        live_count->bytes, live_count->count, plural(live_count->count),
                        live_count->call);
            finding_fix(finding, "free each block once the work that uses it has finished");
        }
    }
}

void live_counts_report_exhaustion(void)
{
    size_t count = 0, bytes = 0;
    for (const struct live_count *live_count = first; live_count; live_count = live_count->next) {
        count += live_count->noun ? 0 : live_count->count;
        bytes += live_count->bytes;
    }
    uint64_t key = stack_key(stack_of_call());
    struct finding *finding = count ? finding_open(FINDING_LEAK, key) : NULL;
    if (!finding)
        return;
    finding_say(finding, "%s ran out of memory while the program held %zu bytes in %zu block%s",
                call_name(), bytes, count, plural(count));
    live_counts_cite(finding, NULL);
    finding_fix(finding, "free the blocks that are no longer needed, or reuse them");
}
