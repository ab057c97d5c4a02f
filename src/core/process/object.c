/*
 * The handle table. Slots are never freed, so a lookup may touch any slot that a handle names. One
 * atomic word of each holds all that decides a lookup:
 *
 *     generation (32 bits) | live (1) | references (31)
 *
 * A lookup adds a reference by compare-and-swap, and only while the generation is the handle's and
 * `live` is set. Only then does it read `object`, which was stored before the word said so.
 */
#include "core/process/object.h"

#include <stdlib.h>
#include <string.h>

#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/thread.h"

/* A handle is tag (8 bits) | generation (32) | index (24). No address has this tag. */
enum {
    HANDLE_TAG = 0x5b,
    INDEX_BITS = 24,
    PAGE_SLOTS = 512,
};

#define LIVE (UINT64_C(1) << 31)
#define REFERENCES (LIVE - 1)

struct slot {
    _Alignas(CACHE_LINE) _Atomic uint64_t word;
    struct object *object;
    const struct object_type *_Atomic type; /* outlasts the object, to name stale handles */
    struct slot *next_free;
    uint32_t index;
};

static struct slot *_Atomic pages[(1 << INDEX_BITS) / PAGE_SLOTS];

static struct {
    struct spinlock lock;
    struct slot *free;
    uint32_t slot_count;
    uint64_t serial;
} table;

static uint32_t generation_of(const void *handle)
{
    return (uint32_t)((uintptr_t)handle >> INDEX_BITS);
}

static struct slot *slot_of(const void *handle)
{
    if ((uintptr_t)handle >> 56 != HANDLE_TAG)
        return NULL;
    uint32_t index = (uintptr_t)handle & ((1 << INDEX_BITS) - 1);
    struct slot *page = load_acquire(&pages[index / PAGE_SLOTS]);
    return page ? &page[index % PAGE_SLOTS] : NULL;
}

static struct slot *take_slot_locked(void)
{
    struct slot *slot = table.free;
    if (slot) {
        table.free = slot->next_free;
        return slot;
    }
    uint32_t index = table.slot_count;
    if (index % PAGE_SLOTS == 0) {
        size_t bytes = PAGE_SLOTS * sizeof(*slot);
        struct slot *page = index >> INDEX_BITS ? NULL : aligned_alloc(CACHE_LINE, bytes);
        if (!page)
            return NULL;
        store_release(&pages[index / PAGE_SLOTS], memset(page, 0, bytes));
    }
    table.slot_count++;
    slot = &pages[index / PAGE_SLOTS][index % PAGE_SLOTS];
    slot->index = index;
    return slot;
}

void *object_create(const struct object_type *type, size_t size)
{
    /* A type that asks for cache-line alignment has a size that is a multiple of one. */
    struct object *object = size % CACHE_LINE ? malloc(size) : aligned_alloc(CACHE_LINE, size);
    if (!object)
        return NULL;
    memset(object, 0, size);

    spin_lock(&table.lock);
    struct slot *slot = take_slot_locked();
    object->serial = ++table.serial;
    spin_unlock(&table.lock);
    if (!slot) {
        free(object);
        return NULL;
    }

    uint64_t generation = (uint32_t)((load_relaxed(&slot->word) >> 32) + 1);
    object->type = type;
    object->slot = slot;
    object->site = call_site();
    object->handle = (void *)((uint64_t)HANDLE_TAG << 56 | generation << INDEX_BITS | slot->index);
    slot->object = object;
    store_relaxed(&slot->type, type);
    store_release(&slot->word, generation << 32 | LIVE | 1);
    observe(object_created, object);
    return object;
}

aclError object_retire(struct object *object)
{
    if (!(atomic_fetch_and(&object->slot->word, ~LIVE) & LIVE))
        return object_refuse(object->type, object->handle, ACL_ERROR_RT_INVALID_HANDLE);
    observe(object_retired, object);
    object_release(object);
    return ACL_SUCCESS;
}

bool object_is_live(const struct object *object)
{
    return atomic_load(&object->slot->word) & LIVE;
}

void object_retain(struct object *object)
{
    atomic_fetch_add_explicit(&object->slot->word, 1, memory_order_relaxed);
}

static NOINLINE void dispose(struct object *object)
{
    struct slot *slot = object->slot;
    observe(object_finished, object);
    if (object->type->finish)
        object->type->finish(object);
    free(object);

    spin_lock(&table.lock);
    slot->next_free = table.free;
    table.free = slot;
    spin_unlock(&table.lock);
}

void object_release(struct object *object)
{
    if (unlikely((atomic_fetch_sub(&object->slot->word, 1) & REFERENCES) == 1))
        dispose(object);
}

static COLD bool grow_pins(struct thread *thread)
{
    size_t capacity = MAX(2 * thread->pin_capacity, 32);
    struct object **pins = reallocarray(thread->pins, capacity, sizeof(struct object *));
    if (!pins)
        return false;
    thread->pins = pins;
    thread->pin_capacity = capacity;
    return true;
}

/* Without memory to remember it the reference is never dropped, which is safe. */
static void release_when_call_ends(struct object *object)
{
    struct thread *thread = this_thread;
    if (likely(thread->pin_count < thread->pin_capacity) || grow_pins(thread))
        thread->pins[thread->pin_count++] = object;
}

void object_pin(struct object *object)
{
    object_retain(object);
    release_when_call_ends(object);
}

void *object_hold(const struct object_type *type, const void *handle)
{
    struct slot *slot = slot_of(handle);
    if (unlikely(!slot))
        return NULL;
    uint64_t wanted = (uint64_t)generation_of(handle) << 32 | LIVE;
    uint64_t word = load_relaxed(&slot->word);
    do {
        if (unlikely((word & ~REFERENCES) != wanted))
            return NULL;
    } while (!atomic_compare_exchange_weak(&slot->word, &word, word + 1));

    if (likely(slot->object->type == type))
        return slot->object;
    object_release(slot->object);
    return NULL;
}

void *object_find(const struct object_type *type, const void *handle)
{
    struct object *object = object_hold(type, handle);
    if (likely(object))
        release_when_call_ends(object);
    return object;
}

aclError object_refuse(const struct object_type *type, const void *handle, aclError code)
{
    const struct slot *slot = slot_of(handle);
    uint64_t word = slot ? slot->word : 0;
    const struct object_type *actual = slot ? slot->type : NULL;
    if (!actual || generation_of(handle) > word >> 32)
        return fail(code, "%p is not a handle of any %s; no call returned it", handle, type->name);
    if (generation_of(handle) == word >> 32 && actual != type)
        return fail(code, "the %s argument %p is a handle of another kind: %s", type->name, handle,
                    actual->name);
    return fail(code, "the %s %p has been destroyed, by its destroy call or along with its owner",
                type->name, handle);
}

aclError object_lookup(const struct object_type *type, const void *handle, void *out)
{
    void *object = object_find(type, handle);
    if (likely(object)) {
        memcpy(out, &object, sizeof(object));
        return ACL_SUCCESS;
    }
    if (!handle)
        return fail(ACL_ERROR_INVALID_PARAM, "the %s is NULL", type->name);
    return object_refuse(type, handle, ACL_ERROR_RT_INVALID_HANDLE);
}
