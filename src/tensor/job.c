#include "tensor/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tensor/elements.h"

enum {
    /* The cost of a share of work: some microseconds, which is what it takes to get help. */
    SHARE = 32768,
    /* Most scratch memory fits on the stack. */
    SMALL_SCRATCH = 16384,
    HUGE_PAGE = 2 << 20,
    /* malloc reuses smaller blocks itself, and takes these fresh from the kernel every time. */
    MIN_SPARE = 16 << 20,
    MAX_SPARE = 256 << 20,
};

void job_fail(struct job *job, const char *format, ...)
{
    if (atomic_exchange(&job->failed, true))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->failure, sizeof(job->failure), format, arguments);
    va_end(arguments);
}

static void fail_for_memory(struct job *job)
{
    job_fail(job, "the host has no memory for the operator's intermediate results");
}

static void advise_huge_pages(char *bytes, size_t size, int advice)
{
    const size_t before = -(uintptr_t)bytes % HUGE_PAGE;
    madvise(bytes + before, (size - before) / HUGE_PAGE * HUGE_PAGE, advice);
}

/* The page faults of fresh memory would take longer than most operators, unless pages are huge. */
static void *allocate(size_t size)
{
    char *bytes = malloc(size);
    if (bytes && size >= 2 * (size_t)HUGE_PAGE)
        advise_huge_pages(bytes, size, MADV_HUGEPAGE);
    return bytes;
}

struct spread {
    struct job *job;
    job_work *work;
    const void *context;
    int64_t count, share, threads;
    size_t scratch_size;
    _Atomic int64_t next;
};

/* Shares start long, which suits the prefetcher, and shrink, so that the workers end together. */
static int64_t share_at(const struct spread *spread, int64_t begin)
{
    const int64_t left = spread->count - begin;
    return min64(left, clamp64(left / (4 * spread->threads), spread->share, 32 * spread->share));
}

static void take_shares(void *argument, size_t index)
{
    (void)index;
    struct spread *spread = argument;
    _Alignas(CACHE_LINE) char small[SMALL_SCRATCH];
    int64_t begin = spread->next;
    if (begin == spread->count)
        return;
    char *large = NULL;
    if (spread->scratch_size > sizeof(small) &&
        !(large = allocate(spread->scratch_size + CACHE_LINE)))
        return;
    void *scratch = large ? large + -(uintptr_t)large % CACHE_LINE : small;
    while ((begin = spread->next) < spread->count && !spread->job->failed) {
        const int64_t end = begin + share_at(spread, begin);
        if (atomic_compare_exchange_strong(&spread->next, &begin, end))
            spread->work(spread->context, begin, end, scratch);
    }
    free(large);
}

void job_spread(struct job *job, int64_t count, int64_t cost, size_t scratch_size, job_work *work,
                const void *context)
{
    struct spread spread = {.job = job,
                            .work = work,
                            .context = context,
                            .count = count,
                            .share = max64(1, SHARE / max64(1, cost)),
                            .scratch_size = scratch_size};
    spread.threads = clamp64(count / spread.share, 1, job->threads);
    job->run_parallel(spread.threads, take_shares, &spread);
    if (spread.next < count)
        fail_for_memory(job);
}

struct job_block {
    struct job_block *next;
    size_t size;
    max_align_t bytes[];
};

/* The last large block is kept for the next job, though the kernel may take its pages back. */
static struct job_block *_Atomic spare;

static struct job_block *take_block(size_t size)
{
    struct job_block *block = size >= MIN_SPARE ? atomic_exchange(&spare, NULL) : NULL;
    if (block && block->size >= size)
        return block;
    free(block);
    if ((block = allocate(sizeof(*block) + size)))
        block->size = size;
    return block;
}

static void give_back(struct job_block *block)
{
    if (block->size >= MIN_SPARE && block->size <= MAX_SPARE) {
        advise_huge_pages((char *)block->bytes, block->size, MADV_FREE);
        block = atomic_exchange(&spare, block);
    }
    free(block);
}

void *job_allocate(struct job *job, int64_t count, size_t size)
{
    struct job_block *block = NULL;
    if (!__builtin_mul_overflow(count, size, &size) && size < PTRDIFF_MAX / 2)
        block = take_block(size);
    if (!block) {
        fail_for_memory(job);
        return NULL;
    }
    block->next = job->blocks;
    job->blocks = block;
    return block->bytes;
}

void job_release(struct job *job)
{
    for (struct job_block *block; (block = job->blocks); give_back(block))
        job->blocks = block->next;
}

void job_touch(struct job *job, const struct view *view, enum touch touch)
{
    if (job->observer && view_present(view) && view_count(view))
        job->observer(view, touch);
}

void job_touch_range(struct job *job, const struct view *view, int64_t first, int64_t count,
                     enum touch touch)
{
    struct view part = view_inner(*view, 1, 0);
    struct cursor run;
    for (cursor_start(&run, view, first, count); cursor_next(&run);) {
        part.offset = run.offset;
        part.dims[0] = run.length;
        job_touch(job, &part, touch);
    }
}
