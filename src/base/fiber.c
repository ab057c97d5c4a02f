#include "base/fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(start, end) 0
#define VALGRIND_STACK_DEREGISTER(id) ((void)(id))
#endif

/* Wide enough that a frame with a large array lands in it instead of stepping over it. */
#define GUARD_SIZE ((size_t)4 << 20)

/* Weak, because the program may use a sanitizer that this library was not built with. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define WEAK __attribute__((weak, visibility("default")))
WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *size);
WEAK void __asan_unpoison_memory_region(const volatile void *address, size_t size);
WEAK void *__tsan_get_current_fiber(void);
WEAK void *__tsan_create_fiber(unsigned flags);
WEAK void __tsan_destroy_fiber(void *fiber);
WEAK void __tsan_switch_to_fiber(void *fiber, unsigned flags);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* One side of a switch: the fiber, or whoever resumed it. */
struct side {
    void *stack_pointer;
    const void *stack;
    size_t stack_size;
    void *asan_fake_stack;
    void *tsan_fiber;
};

struct fiber {
    struct side self, caller;
    void (*function)(void *); /* NULL once it has ended */
    void *argument;
    bool needs_first_frame; /* new or abandoned: nothing on the stack can be resumed */
    char *mapping;          /* the guard, then the stack */
    unsigned valgrind_id;
};

/* Pushes the callee-saved registers, swaps stacks, and pops the other side's. */
void fiber_swap_stacks(void **save, void *load);
/* The bottom frame: calls a function with an argument, both popped by the first swap. */
void fiber_bottom_frame(void);

#define ASM_FUNCTION(name, body)                                                                   \
    __asm__(".pushsection .text\n.p2align 4\n.globl " name "\n.hidden " name "\n.type " name       \
            ", %function\n" name ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " name            \
            ", .-" name "\n.popsection\n")

#if defined(__x86_64__)

struct first_frame {
    void *r15, *r14;
    void (*function)(struct fiber *); /* r13 */
    struct fiber *argument;           /* r12 */
    void *rbx, *rbp;
    void (*resume_at)(void);
};

ASM_FUNCTION("fiber_swap_stacks", "push %rbp; push %rbx; push %r12; push %r13; push %r14\n"
                                  "push %r15\n"
                                  "mov %rsp, (%rdi)\n"
                                  "mov %rsi, %rsp\n"
                                  "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
                                  "ret\n");
ASM_FUNCTION("fiber_bottom_frame", ".cfi_undefined rip\n"
                                   "mov %r12, %rdi\n"
                                   "call *%r13\n"
                                   "ud2\n");

#define CONTEXT_PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define CONTEXT_SP(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define CONTEXT_FUNCTION(context) ((context)->uc_mcontext.gregs[REG_R13])
#define CONTEXT_ARGUMENT(context) ((context)->uc_mcontext.gregs[REG_R12])
typedef greg_t context_register;

#elif defined(__aarch64__)

struct first_frame {
    void (*function)(struct fiber *); /* x19 */
    struct fiber *argument;           /* x20 */
    void *x21_to_x29[9];
    void (*resume_at)(void);
    double d8_to_d15[8];
};

ASM_FUNCTION("fiber_swap_stacks", "stp x19, x20, [sp, #-160]!\n"
                                  "stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]\n"
                                  "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]\n"
                                  "stp x29, x30, [sp, #80]\n"
                                  "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]\n"
                                  "stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
                                  "mov x2, sp; str x2, [x0]\n"
                                  "mov sp, x1\n"
                                  "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]\n"
                                  "ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]\n"
                                  "ldp x29, x30, [sp, #80]\n"
                                  "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]\n"
                                  "ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]\n"
                                  "ldp x19, x20, [sp], #160\n"
                                  "ret\n");
ASM_FUNCTION("fiber_bottom_frame", ".cfi_undefined x30\n"
                                   "mov x0, x20\n"
                                   "blr x19\n"
                                   "brk #0\n");

#define CONTEXT_PC(context) ((context)->uc_mcontext.pc)
#define CONTEXT_SP(context) ((context)->uc_mcontext.sp)
#define CONTEXT_FUNCTION(context) ((context)->uc_mcontext.regs[19])
#define CONTEXT_ARGUMENT(context) ((context)->uc_mcontext.regs[20])
typedef unsigned long long context_register;

#else
#error "Fibers are written for x86-64 and AArch64"
#endif

static char *stack_top(const struct fiber *fiber)
{
    return fiber->mapping + GUARD_SIZE + fiber->self.stack_size;
}

static void switch_sides(struct side *from, struct side *to, bool for_good)
{
    void **save = &from->stack_pointer, *load = to->stack_pointer;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(for_good ? NULL : &from->asan_fake_stack, to->stack,
                                       to->stack_size);
    if (__tsan_switch_to_fiber)
        __tsan_switch_to_fiber(to->tsan_fiber, 0);
    fiber_swap_stacks(save, load);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(from->asan_fake_stack, &to->stack, &to->stack_size);
}

/* Never returns, so a fiber that ends normally is reused without any setting up. */
static void fiber_main(struct fiber *fiber)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &fiber->caller.stack, &fiber->caller.stack_size);
    for (;;) {
        fiber->function(fiber->argument);
        fiber->function = NULL;
        fiber_yield(fiber);
    }
}

static void forget_frames(struct fiber *fiber)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(fiber->self.stack, fiber->self.stack_size);
    if (fiber->self.tsan_fiber)
        __tsan_destroy_fiber(fiber->self.tsan_fiber);
    fiber->self.tsan_fiber = NULL;
}

static void push_first_frame(struct fiber *fiber)
{
    forget_frames(fiber);
    if (__tsan_create_fiber)
        fiber->self.tsan_fiber = __tsan_create_fiber(0);
    struct first_frame *frame = (struct first_frame *)(void *)stack_top(fiber) - 1;
    *frame = (struct first_frame){
        .function = fiber_main, .argument = fiber, .resume_at = fiber_bottom_frame};
    fiber->self.stack_pointer = frame;
    fiber->needs_first_frame = false;
}

struct fiber *fiber_create(size_t stack_size)
{
    struct fiber *fiber = malloc(sizeof *fiber);
    char *mapping = mmap(NULL, GUARD_SIZE + stack_size, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (!fiber || mapping == MAP_FAILED ||
        mprotect(mapping + GUARD_SIZE, stack_size, PROT_READ | PROT_WRITE) != 0) {
        if (mapping != MAP_FAILED)
            munmap(mapping, GUARD_SIZE + stack_size);
        free(fiber);
        return NULL;
    }
    *fiber = (struct fiber){
        .self = {.stack = mapping + GUARD_SIZE, .stack_size = stack_size},
        .needs_first_frame = true,
        .mapping = mapping,
    };
    fiber->valgrind_id = VALGRIND_STACK_REGISTER(fiber->self.stack, stack_top(fiber));
    return fiber;
}

void fiber_destroy(struct fiber *fiber)
{
    forget_frames(fiber);
    VALGRIND_STACK_DEREGISTER(fiber->valgrind_id);
    munmap(fiber->mapping, GUARD_SIZE + fiber->self.stack_size);
    free(fiber);
}

bool fiber_start(struct fiber *fiber, void (*function)(void *), void *argument)
{
    if (fiber->needs_first_frame)
        push_first_frame(fiber);
    fiber->function = function;
    fiber->argument = argument;
    return fiber_resume(fiber);
}

bool fiber_resume(struct fiber *fiber)
{
    if (__tsan_get_current_fiber)
        fiber->caller.tsan_fiber = __tsan_get_current_fiber();
    switch_sides(&fiber->caller, &fiber->self, false);
    return !fiber->function;
}

void fiber_yield(struct fiber *fiber)
{
    switch_sides(&fiber->self, &fiber->caller, false);
}

void fiber_abandon(struct fiber *fiber)
{
    fiber->function = NULL;
    fiber->needs_first_frame = true;
    switch_sides(&fiber->self, &fiber->caller, true);
    abort();
}

NO_TSAN void fiber_abandon_after_signal(struct fiber *fiber, void *signal_context)
{
    ucontext_t *context = signal_context;
    /* The stack may be what overflowed, so start again from its top. */
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(fiber->self.stack, fiber->self.stack_size);
    CONTEXT_SP(context) = (context_register)stack_top(fiber);
    CONTEXT_PC(context) = (context_register)fiber_bottom_frame;
    CONTEXT_FUNCTION(context) = (context_register)fiber_abandon;
    CONTEXT_ARGUMENT(context) = (context_register)fiber;
}

NO_TSAN uintptr_t signal_context_pc(const void *signal_context)
{
    return (uintptr_t)CONTEXT_PC((const ucontext_t *)signal_context);
}

bool fiber_guard_contains(const struct fiber *fiber, uintptr_t address)
{
    return address - (uintptr_t)fiber->mapping < GUARD_SIZE;
}
