/* For the many small objects whose create call returns a handle, or NULL in place of a code. */
#pragma once

#include "core/process/error.h"
#include "core/process/object.h"

/* As fail, for a function that returns a pointer. */
#define fail_as_null(code, ...) (error_note((code), __VA_ARGS__), NULL)

/* The handle of what object_create returned. */
static inline void *handle_or_null(void *object)
{
    return object ? ((struct object *)object)->handle : (fail_no_memory(), NULL);
}

/* The pinned object, or NULL with a message. */
static inline void *handle_find(const struct object_type *type, const void *handle)
{
    void *object;
    return object_lookup(type, handle, &object) ? NULL : object;
}

static inline aclError handle_destroy(const struct object_type *type, const void *handle)
{
    struct object *object;
    aclError err = object_lookup(type, handle, &object);
    return err ? err : object_retire(object);
}
