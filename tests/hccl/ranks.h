/* Running a function as each rank of a communicator, on threads or in processes. */
#pragma once

#include "hccl/hccl.h"
#include "support/harness.h"

struct rank {
    uint32_t id, size;
    HcclComm comm;
    aclrtStream stream;
    const void *argument;
};

struct world {
    uint32_t size;
    uint32_t processes; /* among which the ranks are shared; 1 makes them all threads */
};

typedef void rank_function(struct rank *rank);

/*
 * Rank i is on device i. Each gets a communicator and a stream, which are destroyed afterwards
 * unless `comm` is then NULL. Call it before the runtime starts. The status is the highest of any
 * process, and the output is that of all.
 */
struct outcome run_ranks(struct world world, rank_function *function, const void *argument);

/* The same without the communicator, for a function that makes its own from `root_info`. */
struct outcome run_bare_ranks(struct world world, rank_function *function, const void *argument);
extern HcclRootInfo *root_info;

/* Every process ends well. */
#define assert_ranks_pass(...) check_outcome(run_ranks(__VA_ARGS__), __FILE__, __LINE__)
#define assert_bare_ranks_pass(...) check_outcome(run_bare_ranks(__VA_ARGS__), __FILE__, __LINE__)
void check_outcome(struct outcome outcome, const char *file, int line);

/* A meeting of the ranks' threads, which the runtime knows nothing of. */
void meet_other_ranks(void);

/* Device memory that lasts until the rank ends, and a copy on the host that lasts until the next.
 */
void *upload(const void *values, size_t bytes);
void *zeros(size_t bytes);
const void *download(const struct rank *rank, const void *device, size_t bytes);

/* The stream fails as a broken collective does, with these words in its message. */
#define assert_stream_fails(rank, words)                                                           \
    (assert_code(aclrtSynchronizeStream((rank)->stream), 507048),                                  \
     assert_contains(aclGetRecentErrMsg(), words))
