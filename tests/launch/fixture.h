/* Device 0 with a stream, some memory, and the binary of kernels.asc. */
#pragma once

#include "acl/acl.h"
#include "support/harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KERNELS BINARIES "kernels.o"

enum {
    BIAS = 1000, /* which `add` adds */
    INPUT = 20,  /* what `in` points at */
    OUT_COUNT = 8,
};

struct add_args {
    int64_t *out, *in;
    int32_t value;
};

extern aclrtStream stream;
extern aclrtBinHandle binary;
extern aclrtFuncHandle add;
extern int64_t *out, *in;

void set_up(void);
void set_up_chip(const char *chip, const char *path);
aclrtFuncHandle kernel(const char *name);
void *to_device(const void *bytes, size_t size);

/* out[index], once the device is idle. */
int64_t result(size_t index);

/* Launches `add` on the stream, with arguments from the host. */
aclError launch_add(uint32_t blocks, int32_t value, aclrtLaunchKernelCfg *cfg);

struct bytes {
    char *data;
    size_t size;
};
struct bytes read_bytes(const char *path);

/* The call gives `code`, with a message that has `words` in it. */
#define assert_refused(call, code, words)                                                          \
    do {                                                                                           \
        aclGetRecentErrMsg();                                                                      \
        assert_code(call, code);                                                                   \
        assert_contains(aclGetRecentErrMsg(), words);                                              \
    } while (0)

/* A row of an X-macro table of (code, words, call). */
#define CHECK_REFUSAL(code, words, call) assert_refused(call, code, words);

#ifdef __cplusplus
}
#endif
