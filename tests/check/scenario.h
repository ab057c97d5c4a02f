/* Small programs, each run under the checker with its mistake and then without. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "acl/acl.h"
#include "support/harness.h"

enum {
    SIZE = 1024, /* of most blocks */
    STATUS_ERRORS = 66,
};

struct scenario {
    void (*program)(bool mistaken);
    const char *kind;
    const char *says[3]; /* in the finding, or NULL */
    const char *chip;
};

/* The finding must show this line in one of its stacks. The statement must fit on it. */
#define CITED(statement)                                                                           \
    do {                                                                                           \
        dprintf(1, "cited %d\n", __LINE__);                                                        \
        statement;                                                                                 \
    } while (0)

/* How a process ended under the checker. `findings` is its report, as an array. */
struct run {
    int status;
    const char *output;
    json_t *findings;
};

/* The result lasts until the next call. */
struct run run_checked(void (*program)(bool mistaken), bool mistaken);

/* The mistake is found on every run, and the correction is clean. */
void check_scenario(const struct scenario *scenario, int runs);

void assert_clean(struct run run);

/* Everything then costs ten times as much, so the long tests repeat themselves less. */
bool is_sanitized(void);

/* Whether the host lets the checker use the processor's watchpoints. */
bool has_watchpoints(void);

/* For the programs. These free what they have made when the process ends. */

/* Makes device 0 current. */
void open_device(void);
aclrtStream new_stream(void);
aclrtEvent new_event(void);
aclrtEvent new_latch(void);
char *new_device_block(size_t size); /* zeroed */
char *new_pinned_block(size_t size);

aclrtStream bind_stream(aclmdlRI model, uint32_t role);

/* Queued work. */
#define fill(block, size, stream) assert_ok(aclrtMemsetAsync(block, size, 1, size, stream))
#define copy(to, from, size, stream)                                                               \
    assert_ok(aclrtMemcpyAsync(to, size, from, size, ACL_MEMCPY_DEFAULT, stream))

/* Blocking calls. */
#define finish(stream) assert_ok(aclrtSynchronizeStream(stream))
#define fetch(block, size)                                                                         \
    assert_ok(aclrtMemcpy((char[SIZE]){0}, SIZE, block, size, ACL_MEMCPY_DEVICE_TO_HOST))

/* What `later` is given from now on follows what `earlier` has been given. */
void order(aclrtStream earlier, aclrtStream later);
