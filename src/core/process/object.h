/*
 * Objects and their handles. A handle is not a pointer: it names a slot of a table and the slot's
 * generation, so a stale, foreign or wild one is recognised without being followed.
 *
 * The table holds one reference from object_create until object_retire. A lookup holds another
 * until the call in progress ends, so no object vanishes under a call, whatever other threads do.
 */
#pragma once

#include "acl/acl_rt.h"
#include "base/compiler.h"
#include "base/sync.h"

struct object;

struct object_type {
    const char *name; /* "stream" */
    /* Releases what the object owns, when its last reference goes, on any thread. May be NULL. */
    void (*finish)(struct object *object);
    bool can_leak; /* a program makes many, and nothing but its own call destroys one */
};

/* The first member of every object. */
struct object {
    const struct object_type *type;
    void *handle;
    struct slot *slot;
    uint64_t serial;  /* counts objects from 1, so that two runs can be compared */
    const void *site; /* the call that made it */
    void *note;       /* the checker's */
};

/* A zeroed object of `size` bytes with a live handle. On NULL, return fail_no_memory(). */
void *object_create(const struct object_type *type, size_t size);

/* Kills the handle. Fails with 107017 if another thread has just done so. */
aclError object_retire(struct object *object);

/* Whether the handle still lives. */
bool object_is_live(const struct object *object);

void object_retain(struct object *object);
void object_release(struct object *object);

/* Holds a reference until the call in progress ends. */
void object_pin(struct object *object);

/* The retained object, or NULL. For code that runs outside any call. */
void *object_hold(const struct object_type *type, const void *handle);

/* The pinned object, or NULL, with no message. */
void *object_find(const struct object_type *type, const void *handle);

/* Fails with `code`, saying whether `handle` is destroyed, of another kind, or no handle at all. */
aclError object_refuse(const struct object_type *type, const void *handle, aclError code);

/* `out` is the address of a typed pointer. NULL gives 100000, and any other bad handle 107017. */
aclError object_lookup(const struct object_type *type, const void *handle, void *out);
