/* Turns preprocessed Ascend C into C++ that uses belay/launch.h. */
#pragma once

#include "tools/cc/outline.h"

struct launch_header {
    const char *kernel, *scope;
    const char *declaration; /* of aclrtlaunch_<kernel> */
    bool is_template;
};

struct launch_headers {
    struct launch_header *items;
    size_t count;
};

struct rewritten {
    const char *error; /* "file:line:column: error: ...", or NULL */
    struct text code;
    struct launch_headers headers;
    bool wants_instrumenting; /* it has device code, and the rest is exempt */
};

/* How to keep the compiler from instrumenting a function. */
struct exemption {
    const char *attribute;
    bool follows_specifiers; /* in a lambda, such as `mutable` */
};

/* `text` must end in a NUL after `size` bytes. With `launchers`, each kernel also gets its
 * aclrtlaunch_ function. `exemption` is NULL if nothing will be instrumented.
 * Mistakes that the compiler explains better are left to it. */
struct rewritten rewrite(const char *text, size_t size, bool launchers,
                         const struct exemption *exemption);

/* The passes. */

/* `kernel<<<...>>>` becomes a call of belay::launch. */
void rewrite_launches(struct source *source);

/* Gives a kernel's definition the prologue through which launches reach it. */
void rewrite_kernel(struct source *source, const struct declaration *kernel);

/* Defines aclrtlaunch_<kernel> after the definition, and adds its declaration to `headers`. */
void rewrite_launcher(struct source *source, const struct outline *outline,
                      const struct declaration *kernel, struct launch_headers *headers);

/* Registers `__gm__` variables, and makes device code use the running device's instance. */
void rewrite_variables(struct source *source, const struct outline *outline);

/* Renames device functions that differ from a host function only in their qualifiers. */
void rewrite_overloads(struct source *source, const struct outline *outline);

/* Makes a cast from a number to a `__ubuf__` pointer lead into the running core's UB. */
void rewrite_casts(struct source *source);

/* Has the compiler warn of device code's casts to float that the vendor's compiler refuses. */
void rewrite_float_casts(struct source *source, const struct outline *outline);

/* Exempts each function that is not device code. False if there is no device code. */
bool rewrite_accesses(struct source *source, const struct outline *outline,
                      const struct exemption *exemption);

/* Names the kernel even where one of its parameters has the same name. */
const char *kernel_reference(const struct source *source, const struct declaration *kernel);

/* "a, b, rest...", with each name put between `before` and `after`. */
const char *parameter_names(struct parameters parameters, const char *before, const char *after);

static inline bool runs_on_device(const struct declaration *declaration)
{
    return declaration->name && declaration->qualifiers & (QUALIFIER_KERNEL | QUALIFIER_DEVICE);
}
