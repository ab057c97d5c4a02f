#include "check/host/step.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)

enum {
    TRAP_FLAG = 1 << 8,
    PAGE_FAULT_BY_STORE = 1 << 1,
};

/* A debugger takes SIGTRAP for itself. */
static bool is_traced;

void step_start(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return;
    for (char line[256]; fgets(line, sizeof(line), status);)
        if (strncmp(line, "TracerPid:", strlen("TracerPid:")) == 0)
            is_traced = strpbrk(line, "123456789") != NULL;
    fclose(status);
}

const void *step_pc(const ucontext_t *context)
{
    return (const void *)context->uc_mcontext.gregs[REG_RIP];
}

bool step_fault_is_store(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_BY_STORE;
}

bool step_begin(ucontext_t *context)
{
    if (is_traced || sigismember(&context->uc_sigmask, SIGTRAP))
        return false;
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    return true;
}

void step_end(ucontext_t *context)
{
    context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

#elif defined(__aarch64__)

enum {
    SYNDROME_WRITE = 1 << 6
};

void step_start(void) {}

const void *step_pc(const ucontext_t *context)
{
    return (const void *)context->uc_mcontext.pc;
}

bool step_fault_is_store(const ucontext_t *context)
{
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    while (record->magic && record->magic != ESR_MAGIC)
        record = (const void *)((const char *)record + record->size);
    return record->magic && ((const struct esr_context *)record)->esr & SYNDROME_WRITE;
}

/* Only a debugger can single-step here. */
bool step_begin(ucontext_t *context)
{
    (void)context;
    return false;
}

void step_end(ucontext_t *context)
{
    (void)context;
}

#endif
