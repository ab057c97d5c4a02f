/* What the tests of the core share. */
#pragma once

#include <stdatomic.h>

#include "acl/acl.h"
#include "support/harness.h"

#define A3 "Ascend910_9391"
#define CHIP_950 "Ascend950PR_9599"
#define CHIP_310P "Ascend310P3"

/*
 * One rule of the runtime: on `chip`, with device 0 set and the objects below made, `call` gives
 * `code`, and a failure leaves a message. The call may be a comma list that prepares the case.
 */
#define ROW_ON(chip, code, ...) ROW_NUMBERED(__COUNTER__, __LINE__, chip, code, __VA_ARGS__)
#define ROW(code, ...) ROW_ON(NULL, code, __VA_ARGS__)

#define ROW_NUMBERED(number, line, ...) ROW_DEFINED(number, line, __VA_ARGS__)
#define ROW_DEFINED(number, line, chip, code, ...)                                                 \
    TEST(row_##number##_line_##line)                                                               \
    {                                                                                              \
        set_up(chip);                                                                              \
        check_row((__VA_ARGS__), code, #__VA_ARGS__, __FILE__, line);                              \
    }

void check_row(int got, int expected, const char *call, const char *file, int line);

/* Selects the chip (NULL for the default), sets device 0, and makes `stream` and `words`. */
void set_up(const char *chip);

extern aclrtStream stream;
extern int32_t *words; /* 4 KiB of device memory, zeroed */

/* Somewhere for results that a row does not look at. */
extern union scratch {
    void *handle;
    int32_t i32;
    uint32_t u32;
    uint64_t u64;
    float f32;
    char text[64];
    aclrtStreamAttrValue attribute;
    aclrtStreamStatus stream_status;
    aclrtEventStatus event_status;
    aclrtEventRecordedStatus recorded_status;
    aclrtEventWaitStatus wait_status;
} out;

/* Each of these asserts that it worked. */
aclrtStream new_stream(uint32_t flags);
aclrtStream dead_stream(void);
aclrtStream foreign_stream(void); /* of another context on the same device */
aclrtStream stuck_stream(void);   /* waits for a notify that `unstick` records */
void unstick(void);
aclrtContext new_context(void); /* leaves the binding as it was */
aclrtEvent plain_event(void);
aclrtEvent flag_event(uint32_t flags);
aclrtEvent ex_event(uint32_t flags);
aclrtEvent recorded(aclrtEvent event, aclrtStream on);
aclrtNotify new_notify(void);
aclmdlRI new_model(void);
aclrtStream bind_new(aclmdlRI model, uint32_t flag);

/* Leaves the thread with no context, while `stream` and `words` live on. */
void unbind(void);

/* Queues a task that fails with FAILURE. */
enum {
    FAILURE = ACL_ERROR_RT_SYS_DMA
};
void queue_failure(aclrtStream on);

/* Queues `*word += amount`, for 0 to 15. */
void queue_add(aclrtStream on, int32_t *word, int amount);

int32_t read_word(const int32_t *word);
void write_word(int32_t *word, int32_t value);
bool is_complete(aclrtStream of);

/* Spins until the flag is set. As a host function, it holds its stream until then. */
void await_flag(void *flag);
void set_flag(void *flag);

/* Runs `body` on a new thread, which has no context, and returns its result. */
int on_thread(int (*body)(void));
