/*
 * The program's own ThreadSanitizer, if it was built with one. It cannot see Belay's atomics, so it
 * is told of their ordering, and told to look away from Belay's own calls of memcpy and free. When
 * Belay itself is built with TSan, all of this is off, so that it hides nothing.
 */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define BUILT_WITH_TSAN
#endif
#elif defined(__SANITIZE_THREAD__)
#define BUILT_WITH_TSAN
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __tsan_acquire(void *address);
__attribute__((weak)) void __tsan_release(void *address);
/* NOLINTEND(bugprone-reserved-identifier) */
__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

/* The program's, or the one that Belay itself is built with. */
static inline bool tsan_is_loaded(void)
{
    return __tsan_acquire != NULL;
}

static inline bool user_tsan_present(void)
{
#ifdef BUILT_WITH_TSAN
    return false;
#else
    return unlikely(tsan_is_loaded() && AnnotateIgnoreWritesBegin != NULL);
#endif
}

static inline void user_tsan_release(const void *key)
{
    if (user_tsan_present())
        __tsan_release((void *)key);
}

static inline void user_tsan_acquire(const void *key)
{
    if (user_tsan_present())
        __tsan_acquire((void *)key);
}

/*
 * These nest, cover reads too, and must be balanced when a thread ends. A kernel runs on a fiber,
 * which TSan treats as another thread, so it is watched all the same.
 */
static inline void user_tsan_look_away(void)
{
    if (user_tsan_present())
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

static inline void user_tsan_look_back(void)
{
    if (user_tsan_present())
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}
