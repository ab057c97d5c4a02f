#include "check/host/processor.h"

#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)

enum {
    PAGE_FAULT_BY_STORE = 1 << 1,
    SMALLEST_PAGE = 4096,
    VEX = 0xC4,
    EVEX = 0x62,
    SHORTEST_MASKED = 5,
    LONGEST_MASKED = 12,
};

const bool processor_watchpoint_is_late = true;

bool processor_fault_is_store(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_BY_STORE;
}

/* The bytes of a ModRM byte and of what it calls for, or 0 if it names no memory. */
static size_t memory_operand_size(const unsigned char *operand)
{
    unsigned mode = operand[0] >> 6, has_index = (operand[0] & 7) == 4;
    bool has_no_base = mode == 0 && (operand[has_index] & 7) == 5;
    return mode == 3 ? 0 : 1 + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static bool is_masked_access(const unsigned char *code, size_t size)
{
    if (code[0] == EVEX && size > SHORTEST_MASKED && code[3] & 7) {
        size_t operand = memory_operand_size(code + 5);
        return operand && (size == 5 + operand || size == 5 + operand + 1); /* an immediate */
    }
    /* vmaskmovps, vmaskmovpd and vpmaskmov, in the second opcode map. */
    return code[0] == VEX && (code[1] & 0x1F) == 2 &&
           ((code[3] & ~3) == 0x2C || (code[3] & ~2) == 0x8C) &&
           size == 4 + memory_operand_size(code + 4);
}

/* Instructions cannot be read backwards, so each length is tried that stays on this page. */
bool processor_access_may_be_masked(const unsigned char *pc)
{
    size_t room = ((uintptr_t)pc - 1) % SMALLEST_PAGE + 1;
    for (size_t size = SHORTEST_MASKED; size <= LONGEST_MASKED && size <= room; size++)
        if (is_masked_access(pc - size, size))
            return true;
    return false;
}

#elif defined(__aarch64__)

#include <signal.h>

enum {
    SYNDROME_WRITE = 1 << 6
};

const bool processor_watchpoint_is_late = false;

bool processor_fault_is_store(const ucontext_t *context)
{
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    while (record->magic && record->magic != ESR_MAGIC)
        record = (const void *)((const char *)record + record->size);
    return record->magic && ((const struct esr_context *)record)->esr & SYNDROME_WRITE;
}

/* SVE's loads and stores are the upper half of its group of encodings. */
bool processor_access_may_be_masked(const unsigned char *pc)
{
    return (pc[3] & 0x9E) == 0x84;
}

#endif
