#include "core/kernel/symbol.h"

#include <stdlib.h>
#include <string.h>

#include "base/sync.h"
#include "core/memory/region.h"

/* Guards changes to both lists and to every replica. Kernels search only the short list. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct symbol *_Atomic kernels, *_Atomic variables;
static _Thread_local const void *loading_owner;

void *replica_on(struct replica *replica, const struct device *device)
{
    __typeof__(replica->copies[0]) *copy = &replica->copies[device->id];
    uint64_t opened_at = device->opened_at;
    if (likely(copy->opened_at == opened_at))
        return copy->address;

    pthread_mutex_lock(&mutex);
    if (copy->opened_at != opened_at) {
        copy->address = region_allocate_internal(device->id, replica->size);
        if (copy->address) {
            memcpy(device_view_of(copy->address), replica->initial, replica->size);
            copy->opened_at = opened_at;
        }
    }
    void *address = copy->address;
    pthread_mutex_unlock(&mutex);
    return address;
}

void replica_release(struct replica *replica)
{
    for (int id = 0; id < OPTIONS_MAX_DEVICES; id++) {
        uint64_t opened_at = atomic_exchange(&replica->copies[id].opened_at, 0);
        if (opened_at && devices[id].open && devices[id].opened_at == opened_at)
            region_free_internal(replica->copies[id].address);
    }
}

void symbols_set_owner(const void *owner)
{
    loading_owner = owner;
}

static struct symbol *find(struct symbol *symbol, const void *address)
{
    while (symbol && symbol->address != address)
        symbol = symbol->next;
    return symbol;
}

/* With no memory left the symbol stays unregistered, and calls that name it say so. */
static void add(struct symbol *_Atomic *list, const void *address, const char *name,
                const struct belay_kernel *kernel, size_t size)
{
    pthread_mutex_lock(&mutex);
    struct symbol *symbol = find(*list, NULL);
    if (!symbol) {
        symbol = calloc(1, sizeof *symbol + (kernel ? 0 : sizeof *symbol->variable));
        if (symbol) {
            symbol->variable = kernel ? NULL : (struct replica *)(symbol + 1);
            symbol->next = *list;
            *list = symbol;
        }
    }
    if (symbol) {
        symbol->name = name;
        symbol->owner = loading_owner;
        symbol->kernel = kernel;
        if (!kernel) {
            symbol->variable->initial = address;
            symbol->variable->size = size;
        }
        symbol->address = address;
    }
    pthread_mutex_unlock(&mutex);
}

void symbol_add_kernel(const struct belay_kernel *kernel)
{
    add(&kernels, kernel->symbol, kernel->name, kernel, 0);
}

void symbol_add_variable(const char *name, const void *address, size_t size)
{
    add(&variables, address, name, NULL, size);
}

void *symbol_remove(const void *address)
{
    pthread_mutex_lock(&mutex);
    struct symbol *symbol = find(kernels, address);
    if (!symbol)
        symbol = find(variables, address);
    void *function = NULL;
    if (symbol) {
        function = atomic_exchange(&symbol->function, NULL);
        /* This runs at exit, even in a forked child, so the copies are left to a device reset. */
        for (int id = 0; symbol->variable && id < OPTIONS_MAX_DEVICES; id++)
            symbol->variable->copies[id].opened_at = 0;
        symbol->address = NULL;
    }
    pthread_mutex_unlock(&mutex);
    return function;
}

struct symbol *symbol_find_kernel(const void *address)
{
    return address ? find(kernels, address) : NULL;
}

struct symbol *symbol_find_variable(const void *address)
{
    return address ? find(variables, address) : NULL;
}

static struct symbol *first_owned(struct symbol *symbol, const void *owner)
{
    pthread_mutex_lock(&mutex);
    while (symbol && (!symbol->address || symbol->owner != owner))
        symbol = symbol->next;
    pthread_mutex_unlock(&mutex);
    return symbol;
}

struct symbol *symbol_next_kernel(const void *owner, const struct symbol *previous)
{
    return first_owned(previous ? previous->next : kernels, owner);
}

struct symbol *symbol_next_variable(const void *owner, const struct symbol *previous)
{
    return first_owned(previous ? previous->next : variables, owner);
}
