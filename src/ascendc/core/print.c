/* A kernel's printf, assert and DumpTensor. A block's text is held back, so that it stays whole. */
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ascendc/core/access.h"
#include "ascendc/core/elements.h"
#include "ascendc/cube/memories.h"

enum {
    HELD_BACK = 30 << 10, /* as much as a core buffers; past it, whole lines go out early */
    MAX_WIDTH = 4096,
};

/* NOLINTNEXTLINE(readability-redundant-declaration): assert.h omits it under NDEBUG */
_Noreturn void __assert_fail(const char *condition, const char *file, unsigned line,
                             const char *function);

static void write_out(struct output *output, size_t length)
{
    if (!length)
        return;
    fwrite(output->text, 1, length, stdout);
    fflush(stdout);
    output->length -= length;
    memmove(output->text, output->text + length, output->length);
}

void output_flush(struct output *output)
{
    write_out(output, output->length);
}

static void write_out_excess(struct output *output)
{
    if (output->length < HELD_BACK)
        return;
    const char *newline = memrchr(output->text, '\n', output->length);
    write_out(output, newline ? (size_t)(newline + 1 - output->text) : output->length);
}

/* Text for which there is no memory is lost, as it is when a core's buffer is full. */
static PRINTF_LIKE(2, 3) void append(struct output *output, const char *format, ...)
{
    for (;;) {
        size_t room = output->capacity - output->length;
        va_list arguments;
        va_start(arguments, format);
        int length =
            vsnprintf(room ? output->text + output->length : NULL, room, format, arguments);
        va_end(arguments);
        if (length < 0 || (size_t)length < room) {
            output->length += (size_t)MAX(length, 0);
            return;
        }
        size_t capacity = 2 * (output->length + (size_t)length) + 1;
        char *grown = realloc(output->text, capacity);
        if (!grown)
            return;
        output->text = grown;
        output->capacity = capacity;
    }
}

/* Formats. */

struct conversion {
    char flags[8];
    int width, precision; /* a negative precision is none */
    char letter;          /* 0 if the format ends first */
};

struct formatter {
    const char *at;
    const struct belay_print_argument *next, *end;
};

static int parse_number(struct formatter *formatter)
{
    int64_t number = 0;
    if (*formatter->at == '*' && formatter->next < formatter->end) {
        formatter->at++;
        number = (int64_t)formatter->next++->integer;
    }
    for (; *formatter->at >= '0' && *formatter->at <= '9'; formatter->at++)
        number = MIN(number, MAX_WIDTH) * 10 + *formatter->at - '0';
    return (int)MAX(-MAX_WIDTH, MIN(number, MAX_WIDTH));
}

/* From just after a '%'. Length modifiers are skipped, since the argument knows its own size. */
static struct conversion parse_conversion(struct formatter *formatter)
{
    struct conversion conversion = {.precision = -1};
    size_t flags = strspn(formatter->at, "-+ #0");
    memcpy(conversion.flags, formatter->at, MIN(flags, sizeof conversion.flags - 1));
    formatter->at += flags;
    conversion.width = parse_number(formatter);
    if (*formatter->at == '.') {
        formatter->at++;
        conversion.precision = parse_number(formatter);
    }
    formatter->at += strspn(formatter->at, "hlLzjt");
    conversion.letter = *formatter->at;
    formatter->at += conversion.letter != 0;
    return conversion;
}

static void append_argument(struct output *output, const struct conversion *conversion,
                            const struct belay_print_argument *argument)
{
    char format[24], letter = conversion->letter;
    int width = conversion->width, precision = conversion->precision;
    bool wants_real = strchr("fFeEgGaA", letter), is_signed = argument->kind == BELAY_PRINT_SIGNED;
    uint64_t integer = argument->integer | (uintptr_t)argument->pointer;
#define APPEND_AS(modifier, letter, value)                                                         \
    (snprintf(format, sizeof format, "%%%s*.*%s%c", conversion->flags, modifier, letter),          \
     append(output, format, width, precision, value))

    if (argument->kind == BELAY_PRINT_STRING && letter != 'p') {
        APPEND_AS("", 's', argument->pointer ? (const char *)argument->pointer : "(null)");
    } else if (argument->kind == BELAY_PRINT_REAL) {
        APPEND_AS("", wants_real ? letter : 'f', argument->real);
    } else if (wants_real) {
        APPEND_AS("", letter, is_signed ? (double)(int64_t)integer : (double)integer);
    } else if (letter == 'p') {
        append(output, "0x%llx", (unsigned long long)integer);
    } else if (letter == 'c') {
        append(output, "%*c", width, (char)integer);
    } else if (strchr("uxXo", letter)) {
        APPEND_AS("ll", letter,
                  (unsigned long long)(argument->size < 8 ? (uint32_t)integer : integer));
    } else {
        APPEND_AS("ll", is_signed ? 'd' : 'u', (unsigned long long)integer);
    }
#undef APPEND_AS
}

/* A conversion that is unknown, or has no argument, is printed as it stands. */
static void append_text(struct output *output, const struct belay_text *text)
{
    struct formatter formatter = {text->format, text->arguments, text->arguments + text->count};
    while (*formatter.at) {
        const char *start = formatter.at;
        if (*formatter.at++ != '%') {
            formatter.at = strchrnul(start, '%');
        } else {
            struct conversion conversion = parse_conversion(&formatter);
            if (conversion.letter == '%') {
                start = formatter.at - 1;
            } else if (conversion.letter && strchr("diuxXocspfFeEgGaA", conversion.letter) &&
                       formatter.next < formatter.end) {
                append_argument(output, &conversion, formatter.next++);
                continue;
            }
        }
        append(output, "%.*s", (int)(formatter.at - start), start);
    }
}

static const char *core_name(const struct core *core)
{
    return core->block->core == BELAY_CUBE_CORE ? "AIC" : "AIV";
}

static void append_prefix(struct core *core)
{
    append(&core->output, "[%s Block %u/%u] ", core_name(core), core_instance(core),
           core->block->grid->blocks * block_peers(core->block));
}

int belay_print(const struct belay_text *text)
{
    static const struct belay_call call = {.name = "printf", .file = "?"};
    struct core *core = core_enter(&call);
    size_t before = core->output.length;
    if (core->block->grid->kernel->flags & BELAY_KERNEL_PREFIXES_OUTPUT)
        append_prefix(core);
    append_text(&core->output, text);
    int length = (int)(core->output.length - before);
    write_out_excess(&core->output);
    return length;
}

int belay_print_on_host(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vprintf(format, arguments);
    va_end(arguments);
    return length;
}

/* `call` names the function that holds the assertion. */
void belay_assertion_failed(const struct belay_call *call, const char *condition,
                            const struct belay_text *text)
{
    if (!current_block) {
        struct output message = {0};
        append_text(&message, text);
        if (message.length)
            fprintf(stderr, "%s\n", message.text);
        __assert_fail(condition, call->file, call->line, call->name);
    }
    struct core *core = core_enter(call);
    struct output *output = &core->output;
    append_prefix(core);
    append(output, "[ASSERT] %s:%u: %s: Assertion `%s' failed. ", call->file, call->line,
           call->name, condition);
    append_text(output, text);
    if (output->length && output->text[output->length - 1] != '\n')
        append(output, "\n");
    block_fail(core->block, grid_exception_code(core->block->grid),
               &(struct belay_call){"the assertion", call->file, call->line, NULL}, "failed: %s",
               condition);
}

void belay_libc_assertion_failed(const char *condition, const char *file, unsigned line,
                                 const char *function)
{
    static const struct belay_print_argument none;
    belay_assertion_failed(&(struct belay_call){function, file, line, NULL}, condition,
                           &(struct belay_text){"", &none, 0});
}

/* Tensors. */

struct dump {
    struct output *output;
    enum belay_type type;
    const char *elements;
    uint64_t count, next;
};

static void dump_element(struct dump *dump)
{
    uint64_t index = dump->next++;
    size_t size = type_size(dump->type);
    if (index >= dump->count) {
        append(dump->output, "-");
        return;
    }
    uint64_t bits = load_bits(dump->elements + index * size, size);
    if (is_real(dump->type))
        append(dump->output, "%f", real_from_bits(dtype_of(dump->type), bits));
    else if (is_signed_integer(dump->type))
        append(dump->output, "%lld", (long long)integer_from_bits(dump->type, bits));
    else
        append(dump->output, "%llu", (unsigned long long)bits);
}

static void dump_rows(struct dump *dump, const uint32_t *shape, uint32_t dimensions)
{
    append(dump->output, "[");
    for (uint32_t i = 0; i < shape[0]; i++) {
        if (i)
            append(dump->output, dimensions > 1 ? ",\n" : ", ");
        if (dimensions > 1)
            dump_rows(dump, shape + 1, dimensions - 1);
        else
            dump_element(dump);
    }
    append(dump->output, "]");
}

void belay_dump_tensor(const struct belay_call *call, const struct belay_operand *tensor,
                       uint32_t description, uint32_t count, const uint32_t *shape,
                       uint32_t dimensions)
{
    struct core *core = core_enter(call);
    if (tensor->type >= BELAY_INT4)
        core_fault(core, "cannot print elements of %s", type_name(tensor->type));
    uint64_t size = (uint64_t)count * type_size(tensor->type), places = 1;
    for (uint32_t i = 0; i < dimensions; i++)
        if ((places *= MAX(shape[i], 1)) > (uint64_t)count + UB_MAX_SIZE)
            core_fault(core, "is given a shape far larger than its %u elements", count);
    struct dump dump = {.output = &core->output, .type = tensor->type, .count = count};
    enum memory memory = memory_of(core, tensor);
    if (memory != MEMORY_GM && is_cube_core(core) == (memory == MEMORY_UB))
        return;
    dump.elements =
        tensor_bytes(core, tensor, 0, size, BELAY_UNIT_S,
                     tensor->is_global ? BELAY_UNKNOWN_USE : BELAY_READ | ACCESS_KEEPS_CONTENTS);
    uintptr_t address =
        (uintptr_t)tensor->data - (tensor->is_global ? 0 : (uintptr_t)memory_start(core, memory));
    append(
        dump.output,
        "[%s Block %u] DumpTensor: desc=%u, addr=0x%zx, data_type=%s, position=%s, dump_size=%u\n",
        core_name(core), core_instance(core), description, (size_t)address, type_name(tensor->type),
        memory_name(memory), count);
    dump_rows(&dump, dimensions ? shape : &count, MAX(dimensions, 1));
    append(dump.output, "\n");
    write_out_excess(dump.output);
}
