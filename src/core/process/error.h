/* Refusals. Each carries a sentence, which aclGetRecentErrMsg later hands to the program. */
#pragma once

#include "acl/acl_rt.h"
#include "base/compiler.h"

enum {
    ERROR_SENTENCE_MAX = 1024
};

/* `return fail(code, "the cause, and what to do")`. The call's name is put in front. */
#define fail(code, ...) error_nonzero(error_note((code), __VA_ARGS__))

/* The commonest refusal: `if (!stream) return fail_null(stream);` */
#define fail_null(parameter) fail(ACL_ERROR_INVALID_PARAM, "%s is NULL", #parameter)

/* The same, for the calls that hardware answers with 107000. */
#define fail_null_rt(parameter) fail(ACL_ERROR_RT_PARAM_INVALID, "%s is NULL", #parameter)

#define fail_no_memory() fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "the host is out of memory")

COLD PRINTF_LIKE(2, 3) aclError error_note(aclError code, const char *format, ...);
/* For when there is no memory even for a message. */
COLD aclError error_note_starved(aclError code);

/* Tells compilers and analysers that a refusal is never success. */
static inline aclError error_nonzero(aclError code)
{
    if (code == 0)
        __builtin_unreachable();
    return code;
}

/* The ACL_ERROR_RT_* codes are 107xxx, 207xxx and 507xxx. */
static inline bool is_runtime_code(aclError code)
{
    return code / 1000 % 100 == 7;
}

/* `return unrecorded(err)`: this call's result does not enter the thread's last-error slot. */
aclError unrecorded(aclError code);

/* The calling thread's newest sentence, or "". */
const char *error_latest(void);

/*
 * All gathered text in the vendor's layout; empties the store. If there is none, the answer is
 * NULL, or with `repeats` the previous one.
 */
const char *error_take_text(bool repeats);

struct error_text;
void error_text_free(struct error_text *text);
