/*
 * Unwinding costs microseconds, which is more than a task may. So it is done once for each path to
 * a call, noting where on the thread's stack each return address lay. A later call from the same
 * site and depth that finds the same words in those places has the same stack.
 */
#include "check/report/stack.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "base/code.h"
#include "check/own_heap.h"
#include "check/report/python.h"
#include "check/table.h"
#include "core/process/thread.h"

enum {
    MAX_OWN_FRAMES = 64,
    MAX_ROUTES = 1 << 14, /* each new thread stack brings its own */
    MAX_ROUTES_TO_A_SITE = 64,
};

typedef const void *const *place;

struct route {
    struct route *next;
    const struct stack *stack;
    place places[]; /* of each frame's return address */
};

struct walk {
    const void *first; /* frames inside this one are Belay's */
    unsigned skipped;
    place floor;
    size_t depth;
    const void *frames[STACK_MAX_DEPTH];
    place places[STACK_MAX_DEPTH];
    bool has_all_places;
};

static struct {
    __typeof__(_Unwind_Backtrace) *backtrace;
    __typeof__(_Unwind_GetIP) *get_ip;
    __typeof__(_Unwind_GetCFA) *get_cfa;
} unwinder;

static struct code_segment libc;
static struct table stacks;
static struct table routes;
static size_t route_count;

void stack_start(void)
{
    libc = code_segment_of((uintptr_t)gnu_get_libc_version);
    python_start();

    void *library = dlopen("libgcc_s.so.1", RTLD_NOW);
    if (!library)
        return;
    unwinder.get_ip = dlsym(library, "_Unwind_GetIP");
    unwinder.get_cfa = dlsym(library, "_Unwind_GetCFA");
    if (unwinder.get_ip && unwinder.get_cfa)
        unwinder.backtrace = dlsym(library, "_Unwind_Backtrace");
}

static const struct stack *intern(const void *const *frames, size_t depth)
{
    uint64_t key = 0;
    for (size_t i = 0; i < depth; i++)
        key = digest_add_pointer(key, frames[i]);
    struct stack *stack = table_get(&stacks, key);
    if (!stack) {
        stack = own_heap_zeroed(sizeof(*stack) + depth * sizeof(*frames));
        stack->depth = depth;
        memcpy(stack->frames, frames, depth * sizeof(*frames));
        table_add(&stacks, key, stack);
    }
    return stack;
}

static const struct stack *with_python(const struct stack *native,
                                       const struct python_stack *python)
{
    if (!python)
        return native;
    uint64_t key = digest_add_pointer(digest_add_pointer(0, python), native);
    struct stack *stack = table_get(&stacks, key);
    if (!stack) {
        size_t size = sizeof(*stack) + native->depth * sizeof(*native->frames);
        stack = memcpy(own_heap_resize(NULL, size), native, size);
        stack->python = python;
        stack->key = 0;
        table_add(&stacks, key, stack);
    }
    return stack;
}

static const struct python_stack *python_of_call(void)
{
    const struct python_stack *python = python_stack_of_thread();
    return python ? python : python_stack_of_backward();
}

/* NumPy and PyTorch spread their loops over threads that run no Python. */
static const struct python_stack *python_of_access(void)
{
    const struct python_stack *python = python_stack_of_thread();
    return python ? python : python_stack_borrowed();
}

const struct stack *stack_of_site(const void *site)
{
    return site ? intern(&site, 1) : NULL;
}

static bool is_in_libc(const void *address)
{
    return (uintptr_t)address - libc.begin < libc.end - libc.begin;
}

/* One line of Python takes many paths through the interpreter and its packages. */
static uint64_t key_under_python(const struct stack *stack)
{
    uint64_t key = digest_add_pointer(0, stack->python);
    char path[4096];
    for (size_t i = 0; i < stack->depth && !python_contains(stack->frames[i]); i++)
        if (symbols_find_path(stack->frames[i], path, sizeof(path)) &&
            !path_is_of_python_library(path))
            key = digest_add_pointer(key, stack->frames[i]);
    return key;
}

uint64_t stack_key(const struct stack *stack)
{
    if (!stack || !stack->python)
        return digest_add_pointer(0, stack);
    if (!stack->key)
        ((struct stack *)stack)->key = key_under_python(stack);
    return stack->key;
}

uint64_t stack_key_of_access(const struct stack *stack)
{
    uint64_t key = 0;
    if (stack && stack->python) {
        for (size_t i = 0; i < stack->python->depth; i++)
            key = digest_add_pointer(key, stack->python->frames[i]);
        return key;
    }
    for (size_t i = 0; stack && i < stack->depth; i++)
        if (key || !is_in_libc(stack->frames[i]) || i + 1 == stack->depth)
            key = digest_add_pointer(key, stack->frames[i]);
    return key;
}

/* Frames hold padding that sanitizers forbid. */
__attribute__((no_sanitize("address", "thread"))) static const void *peek(place word)
{
    return *word;
}

/* The frame that was called lies in [floor, ceiling) and holds the return address. */
static place find_place(place floor, place ceiling, const void *address)
{
    while (floor && ceiling > floor)
        if (peek(--ceiling) == address)
            return ceiling;
    return NULL;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct walk *walk = argument;
    const void *address = (const void *)unwinder.get_ip(context);
    place floor = walk->floor;
    walk->floor = (place)unwinder.get_cfa(context);

    if (!address)
        return _URC_END_OF_STACK;
    if (walk->depth == 0 && address != walk->first)
        return ++walk->skipped < MAX_OWN_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;

    /* A frame this large is rather the gap between a signal stack and the thread's own. */
    bool searchable = walk->has_all_places && (uintptr_t)walk->floor - (uintptr_t)floor < 1 << 20;
    walk->places[walk->depth] = searchable ? find_place(floor, walk->floor, address) : NULL;
    walk->has_all_places = walk->places[walk->depth] != NULL;
    walk->frames[walk->depth++] = address;
    return walk->depth < STACK_MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void unwind(struct walk *walk)
{
    if (unwinder.backtrace)
        unwinder.backtrace(visit_frame, walk);
    if (walk->depth == 0) {
        walk->frames[walk->depth++] = walk->first;
        walk->has_all_places = false;
    }
}

const struct stack *stack_from(const void *site)
{
    struct walk walk = {.first = site};
    unwind(&walk);
    return with_python(intern(walk.frames, walk.depth), python_of_access());
}

const struct stack *stack_of_fault(const void *pc)
{
    struct walk walk = {.first = pc};
    unwind(&walk);
    walk.frames[0] = (const char *)pc + 1; /* as a return address would lie behind it */
    return with_python(intern(walk.frames, walk.depth), python_of_access());
}

/* Inner frames come first: while they match, the next place is known to be on this stack. */
static bool route_is_taken(const struct route *route)
{
    for (size_t i = 0; i < route->stack->depth; i++)
        if (peek(route->places[i]) != route->stack->frames[i])
            return false;
    return true;
}

static void free_routes(void *first)
{
    for (struct route *route = first, *next; route; route = next) {
        next = route->next;
        free(route);
    }
}

static void add_route(uint64_t key, const struct stack *stack, const place *places)
{
    if (++route_count > MAX_ROUTES) {
        table_clear(&routes, free_routes);
        route_count = 1;
    }
    struct route *route = own_heap_zeroed(sizeof(*route) + stack->depth * sizeof(*places));
    route->stack = stack;
    memcpy(route->places, places, stack->depth * sizeof(*places));
    route->next = table_get(&routes, key);
    if (route->next)
        table_remove(&routes, key);
    table_add(&routes, key, route);
}

static const struct stack *native_stack(const void *site)
{
    uint64_t key = digest_add_pointer(digest_add_pointer(0, site), __builtin_frame_address(0));
    const struct route *route = table_get(&routes, key);
    for (unsigned tried = 0; route && tried < MAX_ROUTES_TO_A_SITE; tried++, route = route->next)
        if (route_is_taken(route))
            return route->stack;

    struct walk walk = {.first = site, .has_all_places = true};
    unwind(&walk);
    const struct stack *stack = intern(walk.frames, walk.depth);
    if (walk.has_all_places)
        add_route(key, stack, walk.places);
    return stack;
}

const struct stack *stack_of_call(void)
{
    return call_site() ? with_python(native_stack(call_site()), python_of_call()) : NULL;
}

const struct stack *stack_of_call_in_brief(void)
{
    const struct python_stack *python = call_site() ? python_of_call() : NULL;
    return python ? with_python(stack_of_site(call_site()), python) : stack_of_call();
}
