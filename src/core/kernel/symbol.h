/*
 * The kernels and device variables that compiled code has registered, by their host addresses.
 * Registration happens in static constructors, so it neither needs nor starts the runtime.
 */
#pragma once

#include <stdatomic.h>

#include "base/options.h"
#include "belay/kernel_abi.h"
#include "core/stream/device.h"

/* Bytes of which each device gets a copy on first use, and a fresh one after a reset. */
struct replica {
    const void *initial;
    size_t size;
    struct {
        void *address;
        _Atomic uint64_t opened_at; /* the device's, when the copy was made */
    } copies[OPTIONS_MAX_DEVICES];
};

/* NULL, with the reason left as the call's message, if the device is out of memory. */
void *replica_on(struct replica *replica, const struct device *device);
void replica_release(struct replica *replica);

/* Records are recycled and never freed, so they can be searched without a lock. */
struct symbol {
    const void *_Atomic address; /* NULL while the record is unused */
    const char *name;
    const void *owner;                 /* the kernel binary that holds it; NULL for the program */
    const struct belay_kernel *kernel; /* NULL for a variable */
    struct replica *variable;
    void *_Atomic function; /* a kernel's handle, once it has one */
    struct symbol *next;
};

/* What this thread registers from now on belongs to `owner`. */
void symbols_set_owner(const void *owner);

void symbol_add_kernel(const struct belay_kernel *kernel);
void symbol_add_variable(const char *name, const void *address, size_t size);

/* Returns the function handle that the symbol had, if any. */
void *symbol_remove(const void *address);

struct symbol *symbol_find_kernel(const void *address);
struct symbol *symbol_find_variable(const void *address);

/* The owner's first kernel or variable after `previous`, which is NULL at first. */
struct symbol *symbol_next_kernel(const void *owner, const struct symbol *previous);
struct symbol *symbol_next_variable(const void *owner, const struct symbol *previous);
