/*
 * The functions that give Python's frames all need the GIL, which ctypes and PyTorch release, and
 * which cannot be waited for inside the runtime. But a thread's frames hold still while it is in
 * native code, so they are read directly. The few functions used here only read, too.
 */
#include "check/report/python.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/code.h"
#include "base/compiler.h"
#include "check/own_heap.h"
#include "check/table.h"
#include "core/process/hooks.h"

enum {
    MAX_PATHS = 1 << 16, /* each function that is compiled at run time brings its own */
    FRAME_WORDS = 14,    /* as far as any version's instruction */
    TAG_BITS = 3,        /* of the frame's reference to its code, since 3.14 */
};

/* Where CPython keeps a thread's frames, in words of 8 bytes. A row holds until the next. */
static const struct layout {
    int minor_version;
    int top;   /* in the thread's state, */
    int inner; /* and in the record that this points at, or -1 if that is the frame itself */
    int previous, code, instruction;
    int unit; /* bytes for each step of an instruction's index, or 0 if it is a pointer */
} layouts[] = {
    {8, 3, -1, 3, 4, 13, 1}, {10, 3, -1, 3, 4, 12, 2}, {11, 7, 1, 6, 4, 7, 0},
    {12, 7, 0, 1, 0, 7, 0},  {13, 9, -1, 1, 0, 7, 0},
};

enum {
    NEWEST_KNOWN_VERSION = 15 /* the frames of a later one are read with care */
};

#define PYTHON_FUNCTIONS(X)                                                                        \
    X(const char *, Py_GetVersion, void)                                                           \
    X(int, Py_IsInitialized, void)                                                                 \
    X(void *, PyGILState_GetThisThreadState, void)                                                 \
    X(int, PyCode_Addr2Line, const void *code, int offset)                                         \
    X(ssize_t, PyUnicode_GetLength, const void *text)                                              \
    X(uint32_t, PyUnicode_ReadChar, const void *text, ssize_t index)

static struct {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    PYTHON_FUNCTIONS(DECLARE)
#undef DECLARE
    int (*line_of_frame)(const void *frame); /* since 3.12 */
    const struct layout *layout;             /* NULL without an interpreter */
    bool is_unknown;
    struct code_segment segment;
    const uintptr_t *code_type;
    size_t header;                             /* the words that all objects start with */
    size_t file, name, line_table, first_line; /* offsets in a code object */
} python;

static struct table frames_by_line, stacks_by_lines, stacks_by_path;
static const void *followed; /* a thread's state, which may have been freed since */
static const struct python_stack *of_backward;

/* The start. */

static size_t offset_in_code(const char *name)
{
    const struct member {
        const char *name;
        int type;
        ssize_t offset;
        int flags;
        const char *description;
    } *member = (const struct member *)python.code_type[python.header + 28]; /* tp_members */
    while (member->name && strcmp(member->name, name) != 0)
        member++;
    return (size_t)member->offset;
}

void python_start(void)
{
    const uintptr_t *type_of_types = dlsym(RTLD_DEFAULT, "PyType_Type");
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    bool is_whole = type_of_types && python.code_type;
#define LOAD(result, name, ...) is_whole &= (python.name = dlsym(RTLD_DEFAULT, #name)) != NULL;
    PYTHON_FUNCTIONS(LOAD)
#undef LOAD
    if (!is_whole || strncmp(python.Py_GetVersion(), "3.", 2) != 0)
        return;
    python.line_of_frame = dlsym(RTLD_DEFAULT, "PyUnstable_InterpreterFrame_GetLine");
    python.segment = code_segment_of((uintptr_t)python.PyCode_Addr2Line);

    /* The header ends with the object's type, and is longer in a build without the GIL. */
    while (type_of_types[python.header++] != (uintptr_t)type_of_types)
        continue;
    long version = strtol(python.Py_GetVersion() + 2, NULL, 10);
    python.is_unknown = version > NEWEST_KNOWN_VERSION;
    python.file = offset_in_code("co_filename");
    python.name = offset_in_code("co_name");
    python.line_table = offset_in_code(version < 10 ? "co_lnotab" : "co_linetable");
    python.first_line = offset_in_code("co_firstlineno");
    for (size_t i = 0; i < countof(layouts) && layouts[i].minor_version <= version; i++)
        python.layout = &layouts[i];
    if (!python.layout)
        report_unchecked("findings were not told apart by their Python lines: that needs 3.8");
}

bool python_is_present(void)
{
    return python.layout != NULL;
}

bool python_contains(const void *address)
{
    return (uintptr_t)address - python.segment.begin < python.segment.end - python.segment.begin;
}

/* Walking the frames. */

struct python_walk {
    bool is_wary; /* pointers may be stale, so the kernel follows them */
    uintptr_t next;
    uintptr_t frame[FRAME_WORDS];
    const char *code;
};

__attribute__((no_sanitize("address", "thread"))) static bool
fetch(const struct python_walk *walk, uintptr_t address, size_t first, size_t count, uintptr_t *to)
{
    const volatile uintptr_t *from = (const uintptr_t *)(address + first * sizeof(*to));
    size_t size = count * sizeof(*to);
    if (address && walk->is_wary)
        return process_vm_readv(getpid(), &(struct iovec){to, size}, 1,
                                &(struct iovec){(void *)from, size}, 1, 0) == (ssize_t)size;
    for (size_t i = 0; address && i < count; i++)
        to[i] = from[i];
    return address != 0;
}

static struct python_walk begin_walk(const void *thread, bool is_wary)
{
    const struct layout *layout = python.layout;
    struct python_walk walk = {.is_wary = is_wary};
    if (!fetch(&walk, (uintptr_t)thread, (size_t)layout->top, 1, &walk.next) ||
        (layout->inner >= 0 && !fetch(&walk, walk.next, (size_t)layout->inner, 1, &walk.next)))
        walk.next = 0;
    return walk;
}

/* Moves outwards to the next frame that has code. The interpreter's entries have none. */
static bool step(struct python_walk *walk)
{
    const struct layout *layout = python.layout;
    for (int tries = 0; tries < PYTHON_MAX_DEPTH; tries++) {
        if (!fetch(walk, walk->next, 0, (size_t)MAX(layout->instruction + 1, 10), walk->frame))
            return false;
        walk->next = walk->frame[layout->previous];
        uintptr_t code = walk->frame[layout->code] & ~(uintptr_t)TAG_BITS, type;
        walk->code = (const char *)code;
        if (fetch(walk, code, python.header - 1, 1, &type) && type == (uintptr_t)python.code_type)
            return true;
    }
    return false;
}

static const void *field(const char *code, size_t offset)
{
    return *(const void *const *)(code + offset);
}

static uintptr_t instruction_of(const struct python_walk *walk)
{
    uintptr_t word = walk->frame[python.layout->instruction];
    return python.layout->unit ? (uint32_t)word : word;
}

/* New code often takes the address of code that has been freed, so that alone is not enough. */
static uint64_t digest_of_path(struct python_walk walk)
{
    uint64_t digest = 0;
    for (size_t depth = 0; depth < PYTHON_MAX_DEPTH && step(&walk); depth++) {
        const uintptr_t *line_table = field(walk.code, python.line_table);
        uint64_t identity = (uintptr_t)field(walk.code, python.file) * 3 +
                            (uintptr_t)field(walk.code, python.name) * 5 + (uintptr_t)walk.code +
                            ((uint64_t)*(const int *)(walk.code + python.first_line) << 32) +
                            (line_table[python.header] << 48);
        digest = digest_add(digest, identity + instruction_of(&walk) * 0x10001);
    }
    return digest;
}

/* Naming them. */

static int line_of(const struct python_walk *walk)
{
    if (python.line_of_frame)
        return python.line_of_frame(walk->frame);
    /* The instructions follow the fixed part of the code object, whose size is in its type. */
    uintptr_t start = (uintptr_t)walk->code + python.code_type[python.header + 2];
    uintptr_t unit = (uintptr_t)python.layout->unit;
    return python.PyCode_Addr2Line(
        walk->code, (int)(unit ? instruction_of(walk) * unit : instruction_of(walk) - start));
}

/* In UTF-8. A lone surrogate stands for a byte of a path that was in some other encoding. */
static void copy_text(char *to, size_t size, const void *text)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t used = 0;
    for (ssize_t i = 0; i < python.PyUnicode_GetLength(text) && used + 5 <= size; i++) {
        uint32_t c = python.PyUnicode_ReadChar(text, i);
        int more = c >> 8 == 0xdc ? 0 : (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
        to[used++] = (char)(leads[more] | c >> 6 * more);
        while (more--)
            to[used++] = (char)(0x80 | (c >> 6 * more & 0x3f));
    }
    to[used] = '\0';
}

static const struct frame *intern_frame(const char *code, int line)
{
    struct frame found = {.line = line, .language = "python"};
    copy_text(found.file, sizeof(found.file), field(code, python.file));
    copy_text(found.function, sizeof(found.function), field(code, python.name));
    found.is_library = path_is_of_python_library(found.file) || strstr(found.file, "<frozen ");
    uint64_t key = digest_add_text(digest_add_text((uint64_t)line, found.file), found.function);
    struct frame *frame = table_get(&frames_by_line, key);
    if (!frame) {
        frame = memcpy(own_heap_new(struct frame), &found, sizeof(found));
        table_add(&frames_by_line, key, frame);
    }
    return frame;
}

static struct python_stack *intern_stack(struct python_walk walk, bool is_borrowed)
{
    const struct frame *frames[PYTHON_MAX_DEPTH];
    size_t depth = 0;
    uint64_t key = is_borrowed;
    for (size_t seen = 0; seen < PYTHON_MAX_DEPTH && step(&walk); seen++) {
        int line = line_of(&walk);
        if (line > 0)
            key = digest_add_pointer(key, frames[depth++] = intern_frame(walk.code, line));
    }
    struct python_stack *stack = table_get(&stacks_by_lines, key);
    if (!stack && depth) {
        stack = own_heap_zeroed(sizeof(*stack) + depth * sizeof(const struct frame *));
        stack->is_borrowed = is_borrowed;
        stack->depth = depth;
        memcpy(stack->frames, frames, depth * sizeof(const struct frame *));
        table_add(&stacks_by_lines, key, stack);
    }
    return stack;
}

static void keep(void *stack)
{
    (void)stack;
}

/* As the interpreter ends, it frees the states of threads that are still running. */
static bool is_running(void)
{
    return python.layout && python.Py_IsInitialized();
}

static struct python_walk begin_own_walk(void)
{
    return begin_walk(python.PyGILState_GetThisThreadState(), python.is_unknown);
}

const struct python_stack *python_stack_of_thread(void)
{
    if (!is_running())
        return NULL;
    struct python_walk walk = begin_own_walk();
    uint64_t path = digest_of_path(walk);
    if (!path)
        return NULL;
    if (python.PyGILState_GetThisThreadState() == followed)
        of_backward = NULL;

    struct python_stack *stack = table_get(&stacks_by_path, path);
    if (!stack && (stack = intern_stack(walk, false))) {
        if (stacks_by_path.count == MAX_PATHS)
            table_clear(&stacks_by_path, keep);
        table_add(&stacks_by_path, path, stack);
    }
    return stack;
}

static bool is_autograd_thread(void)
{
    static _Thread_local char name[16];
    if (!name[0])
        prctl(PR_GET_NAME, name);
    return strncmp(name, "pt_autograd", strlen("pt_autograd")) == 0;
}

void python_follow_thread(void)
{
    if (is_running() && !is_autograd_thread() && begin_own_walk().next)
        followed = python.PyGILState_GetThisThreadState();
}

const struct python_stack *python_stack_borrowed(void)
{
    return is_running() ? intern_stack(begin_walk(followed, true), true) : NULL;
}

const struct python_stack *python_stack_of_backward(void)
{
    if (!python.layout || !is_autograd_thread())
        return NULL;
    if (!of_backward)
        of_backward = python_stack_borrowed();
    return of_backward;
}
