/* Telling a program's AddressSanitizer which bytes of the runtime's memory are in a block. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define ASAN_HOOK(name) __asm__(name) __attribute__((weak, visibility("default")))

/* Null unless the program has the sanitizer: ask asan_present first. */
void asan_poison(const volatile void *address, size_t size)
    ASAN_HOOK("__asan_poison_memory_region");
void asan_unpoison(const volatile void *address, size_t size)
    ASAN_HOOK("__asan_unpoison_memory_region");
int asan_is_poisoned(const volatile void *address) ASAN_HOOK("__asan_address_is_poisoned");

static inline bool asan_present(void)
{
    return asan_poison != NULL;
}
