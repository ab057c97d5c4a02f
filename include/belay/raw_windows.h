/*
 * What a block's raw loads and stores may touch with no question to the runtime. Compiled kernels
 * read this themselves, so its layout is part of the kernel ABI.
 */
#ifndef BELAY_RAW_WINDOWS_H
#define BELAY_RAW_WINDOWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
    BELAY_RAW_WINDOWS = 8
};

struct belay_window {
    uintptr_t begin;
    size_t size;
};

struct belay_windows {
    struct belay_window stack;
    uint32_t reads_left; /* until the block gives way, since it may be polling for another */
    struct belay_window open[2][BELAY_RAW_WINDOWS]; /* for reading, then for writing */
};

/* The running block's. NULL in host code. */
extern __thread struct belay_windows *belay_raw_windows __attribute__((tls_model("initial-exec")));

/* Judges an access by the code at `pc` that is not in a window, and may open one. */
void belay_raw_judge(const void *address, size_t size, bool writes, const void *pc);

static inline __attribute__((always_inline)) bool belay_raw_is_cleared(const void *address,
                                                                       size_t size, bool writes)
{
    struct belay_windows *windows = belay_raw_windows;
    if (__builtin_expect(
            !windows || (uintptr_t)address - windows->stack.begin < windows->stack.size, 0))
        return true;
    if (!writes && __builtin_expect(--windows->reads_left == 0, 0))
        return false;
#pragma GCC unroll 8
    for (int i = 0; i < BELAY_RAW_WINDOWS; i++) {
        const struct belay_window *window = &windows->open[writes][i];
        size_t offset = (uintptr_t)address - window->begin;
        if (__builtin_expect(offset < window->size, 1))
            return size <= window->size - offset;
    }
    return false;
}

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
