#include "check/host/watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check/host/page_tables.h"
#include "check/host/redirect.h"
#include "check/host/signal_guard.h"
#include "check/host/step.h"
#include "check/memory/freed_pages.h"
#include "check/own_heap.h"
#include "check/report/explain.h"
#include "check/report/finding.h"
#include "core/memory/fault.h"
#include "core/memory/release.h"
#include "core/stream/epoch.h"

/*
 * After a fault the page is opened for one instruction and closed again. That takes some ten
 * microseconds, so steps are rationed: with none left, the page stays open until its next watch.
 */
enum {
    MAX_STEPS = 8192,
    STEPS_PER_WATCH = 4,
};

enum guard {
    GUARD_NONE,
    GUARD_STORES,
    GUARD_ALL,
};

struct page {
    uint32_t readers, writers; /* watches on it */
    uint32_t keepers;          /* calls in progress that need it open */
    bool is_opened;
    uint8_t guard; /* in force */
};

/* What a stream's queued work may do to some pages. A later task of the same shape renews it. */
struct watch {
    uint64_t key;
    struct allocation *allocation;
    struct extent pages;
    struct extent bytes; /* from the first to the last that any of its tasks named */
    bool writes;
    struct stamp until;
    struct list actor_link, allocation_link;
};

static size_t page_size;
static bool is_enabled;
static unsigned steps_left = MAX_STEPS;
static uint64_t guard_changes;
static unsigned keepers_of_all;
static struct table watches;
static atomic_bool is_in_force;
static struct list watching_actors = LIST_INIT(watching_actors);

static _Thread_local const char *stepping[2]; /* one instruction may touch two pages */

/* A fault on a page that the handler found open. */
struct stray_fault {
    const void *address;
    uint64_t guard_changes;
};

static _Thread_local struct stray_fault last_stray;

static size_t page_count(const struct allocation *allocation)
{
    return (allocation->shadow.size + page_size - 1) / page_size;
}

static enum guard wanted_guard(const struct page *page)
{
    if (page->is_opened || page->keepers || keepers_of_all)
        return GUARD_NONE;
    return page->writers ? GUARD_ALL : page->readers ? GUARD_STORES : GUARD_NONE;
}

static bool protect(struct allocation *allocation, size_t first, size_t end, enum guard guard)
{
    static const int protections[] = {PROT_READ | PROT_WRITE, PROT_READ, PROT_NONE};
    struct extent bytes = {first * page_size, end * page_size};
    guard_changes++;
    if (guard == GUARD_NONE)
        page_tables_put_back(allocation, bytes);
    else if (allocation->pages[first].guard == GUARD_NONE)
        page_tables_set_aside(allocation, bytes);
    if (mprotect(allocation->base + bytes.begin, bytes.end - bytes.begin, protections[guard]))
        return false;
    while (first < end)
        allocation->pages[first++].guard = (uint8_t)guard;
    return true;
}

static void update_guards(struct allocation *allocation, struct extent pages)
{
    for (size_t first = pages.begin, end; first < pages.end; first = end) {
        enum guard guard = wanted_guard(&allocation->pages[first]);
        bool differs = false;
        for (end = first; end < pages.end && wanted_guard(&allocation->pages[end]) == guard; end++)
            differs |= allocation->pages[end].guard != guard;
        /* When the process is out of mappings, opening the whole block needs none. */
        if (differs && !protect(allocation, first, end, guard))
            protect(allocation, 0, page_count(allocation), GUARD_NONE);
    }
}

static void set_opened(struct allocation *allocation, struct extent pages, bool is_opened)
{
    for (size_t i = pages.begin; i < pages.end; i++)
        allocation->pages[i].is_opened = is_opened;
    update_guards(allocation, pages);
}

ptrdiff_t watch_view_offset(const void *address)
{
    const struct region *region = region_find(address);
    if (!region || !is_enabled || !region_contains(region, address, 1) ||
        region->flags & REGION_READ_ONLY)
        return 0;
    return region->live || freed_pages_can_close(region) ? region->view : 0;
}

bool watch_is_split(const void *address, size_t size)
{
    if (!watch_view_offset(address))
        return size && watch_view_offset((const void *)((uintptr_t)address + size - 1));
    /* A block's view goes on past its end, as its own addresses do. */
    const struct region *region = region_find(address);
    return region && !region_is_block(region) && !region_contains(region, address, size);
}

bool watch_is_in_force(void)
{
    return load_relaxed(&is_in_force);
}

/* Where system calls cannot be redirected, a page is guarded only if it holds nothing else. */
static struct extent pages_of(const struct allocation *allocation, size_t begin, size_t end)
{
    if (redirect_is_possible())
        return (struct extent){begin / page_size, (end + page_size - 1) / page_size};
    return (struct extent){(begin + page_size - 1) / page_size,
                           end < allocation->requested ? end / page_size : page_count(allocation)};
}

static void prepare_pages(struct allocation *allocation)
{
    if (!allocation->pages)
        allocation->pages = own_heap_zeroed(page_count(allocation) * sizeof(struct page));
}

static struct watch *watch_create(uint64_t key, struct allocation *allocation, struct extent pages,
                                  bool writes)
{
    struct watch *watch = own_heap_new(struct watch);
    *watch = (struct watch){.key = key, .allocation = allocation, .pages = pages, .writes = writes};
    list_init(&watch->actor_link);
    list_append(&allocation->watches, &watch->allocation_link);
    table_add(&watches, key, watch);
    store_relaxed(&is_in_force, true);
    prepare_pages(allocation);
    for (size_t i = pages.begin; i < pages.end; i++)
        ++*(writes ? &allocation->pages[i].writers : &allocation->pages[i].readers);
    return watch;
}

void watch_add(struct actor *actor, const void *address, size_t size, unsigned flags)
{
    struct allocation *allocation = allocation_find(&address);
    if (!allocation || !allocation_is_live(allocation) || !watch_view_offset(address))
        return;
    size_t offset = (size_t)((const char *)address - allocation->base);
    struct extent bytes = {offset, offset + MIN(size, allocation->shadow.size - offset)};
    struct extent pages = pages_of(allocation, bytes.begin, bytes.end);
    if (size == 0 || pages.begin >= pages.end)
        return;

    bool writes = flags & ACCESS_WRITE;
    uint64_t key = digest_add_pointer(digest_add_pointer(writes, actor), allocation);
    key = digest_add(digest_add(key, pages.begin), pages.end);
    struct watch *watch = table_get(&watches, key);
    if (!watch) {
        /* A fault must reach the checker, even if the program has since set its own handler. */
        fault_install();
        redirect_request();
        watch = watch_create(key, allocation, pages, writes);
        watch->bytes = bytes;
    }
    watch->bytes.begin = MIN(watch->bytes.begin, bytes.begin);
    watch->bytes.end = MAX(watch->bytes.end, bytes.end);
    watch->until = actor_stamp_of(actor, actor->stream->submitted + 1);
    list_remove(&watch->actor_link);
    list_append(&actor->watches, &watch->actor_link);
    if (list_is_empty(&actor->watching_link))
        list_append(&watching_actors, &actor->watching_link);

    steps_left = MIN(steps_left + STEPS_PER_WATCH, MAX_STEPS);
    set_opened(allocation, pages, false);
}

static void watch_end(struct watch *watch)
{
    struct page *pages = watch->allocation->pages;
    for (size_t i = watch->pages.begin; i < watch->pages.end; i++)
        --*(watch->writes ? &pages[i].writers : &pages[i].readers);
    update_guards(watch->allocation, watch->pages);
    table_remove(&watches, watch->key);
    store_relaxed(&is_in_force, watches.count > 0);
    list_remove(&watch->actor_link);
    list_remove(&watch->allocation_link);
    free(watch);
}

void watch_expire(void)
{
    list_for_each (struct actor, actor, &watching_actors, watching_link) {
        list_for_each (struct watch, watch, &actor->watches, actor_link) {
            if (!actor_knows(&host, watch->until))
                break;
            watch_end(watch);
        }
        if (list_is_empty(&actor->watches))
            list_remove(&actor->watching_link);
    }
}

void watch_end_task(struct actor *actor)
{
    if (!actor->has_opened_pages)
        return;
    actor->has_opened_pages = false;
    list_for_each (struct actor, watcher, &watching_actors, watching_link)
        list_for_each (struct watch, watch, &watcher->watches, actor_link)
            set_opened(watch->allocation, watch->pages, false);
}

void watch_end_for_actor(struct actor *actor)
{
    list_for_each (struct watch, watch, &actor->watches, actor_link)
        watch_end(watch);
    list_remove(&actor->watching_link);
}

void watch_end_for_allocation(struct allocation *allocation)
{
    list_for_each (struct watch, watch, &allocation->watches, allocation_link)
        watch_end(watch);
    page_tables_discard(allocation);
    free(allocation->pages);
    allocation->pages = NULL;
}

/* Accesses of the host. */

static void record(const char *call, const struct stack *stack, const struct access *access)
{
    struct origin *origin = origin_of_host(ORIGIN_HOST_CODE, call, stack);
    allocation_access(origin, access);
    origin_release(origin);
}

static bool has_rival(const void *address, bool writes)
{
    const struct allocation *allocation = allocation_find(&address);
    size_t offset = (size_t)((const char *)address - allocation->base);
    list_for_each (struct watch, watch, &allocation->watches, allocation_link)
        if ((writes || watch->writes) && watch->bytes.begin <= offset && offset < watch->bytes.end)
            return true;
    return false;
}

/* The rival must run for the race to be reported, and a program that saw stale data may not last.
 */
static void let_rivals_run(const void *address)
{
    const struct region *region = region_find(address);
    if (region && this_thread && !this_thread->call)
        epoch_settle(region->streams);
}

void watch_note_system_call(const char *call, const void *site, const void *address, size_t size,
                            unsigned flags)
{
    const struct thread *thread = thread_self();
    if (check_lock_is_mine() || own_heap_is_exhausted() || !thread || thread->running)
        return;
    check_lock();
    for (size_t done = 0, part; done < size; done += part) {
        const void *start = (const char *)address + done;
        const struct allocation *allocation = allocation_find(&start);
        part = allocation
                   ? allocation->shadow.size - (size_t)((const char *)start - allocation->base)
                   : page_size - (uintptr_t)start % page_size;
        part = MIN(part, size - done);
        if (allocation && (!list_is_empty(&allocation->watches) || !allocation_is_live(allocation)))
            record(call, stack_from(site),
                   &(struct access){.address = start, .size = part, .flags = flags});
    }
    check_unlock();
}

static void count_keeper(struct allocation *allocation, struct extent pages, int change)
{
    prepare_pages(allocation);
    for (size_t i = pages.begin; i < pages.end; i++)
        allocation->pages[i].keepers += (uint32_t)change;
    update_guards(allocation, pages);
}

struct opening watch_keep_open(const void *address, size_t size)
{
    struct opening opening = {0};
    if (!watch_view_offset(address) || check_lock_is_mine())
        return opening;
    int saved_errno = errno;
    check_lock();
    struct allocation *allocation = allocation_find(&address);
    if (allocation && allocation_is_live(allocation)) {
        size_t offset = (size_t)((const char *)address - allocation->base);
        size_t last = offset + MIN(size, allocation->shadow.size - offset) - 1;
        opening = (struct opening){
            address, allocation->serial, {offset / page_size, last / page_size + 1}};
        count_keeper(allocation, opening.pages, 1);
    } else if (allocation) {
        freed_pages_open(allocation);
    }
    check_unlock();
    errno = saved_errno;
    return opening;
}

void watch_let_close(const struct opening *opening)
{
    const void *address = opening->address;
    if (!address)
        return;
    int saved_errno = errno;
    check_lock();
    struct allocation *allocation = allocation_find(&address);
    if (allocation && allocation->serial == opening->serial && allocation->pages)
        count_keeper(allocation, opening->pages, -1);
    check_unlock();
    errno = saved_errno;
}

void watch_keep_all_open(bool keeps)
{
    if (check_lock_is_mine())
        return;
    int saved_errno = errno;
    check_lock();
    keepers_of_all = keeps ? keepers_of_all + 1 : keepers_of_all - 1;
    list_for_each (struct actor, watcher, &watching_actors, watching_link)
        list_for_each (struct watch, watch, &watcher->watches, actor_link)
            update_guards(watch->allocation, watch->pages);
    check_unlock();
    errno = saved_errno;
}

/* The page at `address`; none if it is not watched. */
static struct extent find_page(const void *address, struct allocation **allocation)
{
    *allocation = allocation_find(&address);
    if (!*allocation || !(*allocation)->pages)
        return (struct extent){0, 0};
    size_t page = (size_t)((const char *)address - (*allocation)->base) / page_size;
    return (struct extent){page, page + 1};
}

static void record_kernel(struct access access, const ucontext_t *context)
{
    access.pc = (const char *)step_pc(context) + 1;
    struct origin *origin = origin_current();
    allocation_access(origin, &access);
    origin_release(origin);
}

/* Returns whether the access may be in a race whose other half has yet to run. */
static bool admit_host(const struct access *access, ucontext_t *context)
{
    record(NULL, stack_of_fault(step_pc(context)), access);
    if (steps_left && !stepping[1] && step_begin(context)) {
        fault_install_for(SIGTRAP); /* the program may have replaced this handler alone */
        steps_left--;
        stepping[stepping[0] != NULL] = access->address;
    }
    return has_rival(access->address, access->flags & ACCESS_WRITE);
}

/* A kernel's raw pointers are the program's, so the whole block stays open until it ends. */
static void admit_kernel(struct allocation *allocation, struct access access, ucontext_t *context)
{
    set_opened(allocation, (struct extent){0, page_count(allocation)}, true);
    actor_current()->has_opened_pages = true;
    record_kernel(access, context);
}

/* Another thread may just have opened the page. But if no guard has changed since the same fault
 * was last retried, its cause is not here. */
static bool is_worth_retrying(const void *address)
{
    bool is_new = last_stray.address != address || last_stray.guard_changes != guard_changes;
    last_stray = (struct stray_fault){address, guard_changes};
    return is_new;
}

static bool on_fault(const char *address, ucontext_t *context)
{
    if (!watch_view_offset(address))
        return false;
    /* A signal handler of the program's has interrupted the checker. */
    if (check_lock_is_mine())
        return mprotect((char *)address - (uintptr_t)address % page_size, page_size,
                        PROT_READ | PROT_WRITE) == 0;

    const struct thread *thread = thread_self();
    check_lock();
    struct allocation *allocation;
    struct extent page = find_page(address, &allocation);
    enum guard guard = page.end ? allocation->pages[page.begin].guard : GUARD_NONE;
    bool may_race = false, was_freed = allocation && freed_pages_open(allocation);
    if (was_freed)
        guard = GUARD_ALL;
    else if (guard != GUARD_NONE)
        set_opened(allocation, page, true);
    if (guard != GUARD_NONE && thread && !own_heap_is_exhausted()) {
        bool writes = guard == GUARD_STORES || step_fault_is_store(context);
        struct access access = {.address = address, .size = 1, .flags = writes ? ACCESS_WRITE : 0};
        if (was_freed && thread->running)
            record_kernel(access, context);
        else if (was_freed)
            record(NULL, stack_of_fault(step_pc(context)), &access);
        else if (thread->running)
            admit_kernel(allocation, access, context);
        else
            may_race = admit_host(&access, context);
    }
    bool is_ours = guard != GUARD_NONE || is_worth_retrying(address);
    check_unlock();
    if (may_race)
        let_rivals_run(address);
    return is_ours;
}

static bool on_step(ucontext_t *context)
{
    if (!stepping[0])
        return false;
    step_end(context);
    check_lock();
    for (size_t i = 0; i < countof(stepping) && stepping[i]; i++) {
        struct allocation *allocation;
        struct extent page = find_page(stepping[i], &allocation);
        set_opened(allocation, page, false);
        stepping[i] = NULL;
    }
    check_unlock();
    return true;
}

/* The fault stays the program's. This only tells it the line. */
static void on_key_fault(const void *address, const ucontext_t *context)
{
    if (check_lock_is_mine() || own_heap_is_exhausted() || !region_find(address))
        return;
    check_lock();
    const struct allocation *allocation = allocation_find(&address);
    if (allocation && allocation->region->kind == REGION_DEVICE) {
        struct touch touch = {
            origin_of_host(ORIGIN_HOST_CODE, NULL, stack_of_fault(step_pc(context))),
            .kind = step_fault_is_store(context) ? TOUCH_WRITE : TOUCH_READ};
        explain_device_pointer(allocation, (size_t)((const char *)address - allocation->base),
                               &touch);
        origin_release(touch.origin);
    }
    check_unlock();
}

static bool filter(int signal, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    if (signal == SIGSEGV && info->si_code == SEGV_PKUERR && thread_self())
        on_key_fault(info->si_addr, context);
    bool handled = signal == SIGTRAP ? on_step(context)
                                     : signal == SIGSEGV && info->si_code == SEGV_ACCERR &&
                                           on_fault(info->si_addr, context);
    errno = saved_errno;
    return handled;
}

void watch_start(void)
{
    /* Valgrind cannot resume a program after a fault. */
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "vgpreload"))
        return;
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    is_enabled = true;
    step_start();
    signal_guard_start();
    redirect_start();
    region_enable_device_views();
    fault_set_filter(filter);
}

void watch_stop(void)
{
    allocation_for_each_live(watch_end_for_allocation);
    is_enabled = false;
}
