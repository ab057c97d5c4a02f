/* An open device with one of everything, and a way to write a refusal as one row of a table. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "acl/acl.h"
#include "acl/acl_rt_allocator.h"
#include "acl/acl_rt_memory_soma.h"
#include "support/harness.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define SIZE (8 * KIB)

#define H2H ACL_MEMCPY_HOST_TO_HOST
#define H2D ACL_MEMCPY_HOST_TO_DEVICE
#define D2H ACL_MEMCPY_DEVICE_TO_HOST
#define D2D ACL_MEMCPY_DEVICE_TO_DEVICE
#define ANY_WAY ACL_MEMCPY_DEFAULT
#define STAGED ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE
#define INNER ACL_MEMCPY_INNER_DEVICE_TO_DEVICE
#define HUGE_FIRST ACL_MEM_MALLOC_HUGE_FIRST

/* The buffers have SIZE bytes and are page aligned. The rest are places for results. */
extern struct fixture {
    aclrtContext context;
    aclrtStream stream;
    char *device, *device2, *pinned, *pageable;
    void *out;
    size_t size, total;
    uint32_t word;
    char key[65];
} f;

/* Opens device 0. It has 256 MiB, unless the test has set BELAY_MEMORY. */
void fixture_open(void);

char *new_device(size_t size);
char *new_pinned(size_t size);
char *new_pageable(size_t size);
char *new_managed(size_t size);
char *new_read_only(void);
char *new_on_device(int device, size_t size);
char *freed(char *block);
char *unmapped_page(void);

aclrtStream new_stream(void);
aclrtStream dead_stream(void);
aclrtStream foreign_stream(void);
aclrtStream bound_stream(aclmdlRI *model); /* `model` may be NULL */

/* What is queued on the stream after this stays queued until release_stream. */
aclrtEvent hold_stream(aclrtStream stream);
void release_stream(aclrtEvent hold);

/* Gives the error of the stream's work if the call that queued it succeeded, and otherwise -1. */
aclError then_synchronize(aclError queuing);

void enable_peers(int a, int b);

/* Any kind of memory. The bytes depend on `seed` and on their place. */
void write_pattern(void *to, size_t size, int seed);
bool has_pattern(const void *at, size_t size, int seed);
bool is_filled(const void *at, size_t size, int byte);

size_t free_device_memory(void);
aclrtPtrAttributes attributes_of(const void *address);

enum setting {
    PLAIN,
    NO_CONTEXT,
    ON_A3,
    ON_950,
    ON_310P
};

/* `call` returns `code`, and unless that is 0 leaves a message that has `phrase` in it. */
#define ROW(name, setting, code, phrase, call)                                                     \
    static aclError call_##name(void)                                                              \
    {                                                                                              \
        return call;                                                                               \
    }                                                                                              \
    TEST(name)                                                                                     \
    {                                                                                              \
        check_row(setting, code, phrase, call_##name);                                             \
    }

void check_row(enum setting setting, aclError code, const char *phrase, aclError (*call)(void));
void assert_refused(aclError got, aclError code, const char *phrase);
