#include "dump/operators.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "core/process/hooks.h"
#include "core/stream/stream.h"
#include "dump/dump.h"
#include "dump/tensor_copy.h"

/* One pass over the inputs or the outputs of a task. */
struct pass {
    struct dump_settings settings;
    const struct stream *stream;
    char prefix[192]; /* "aclnnAdd.<stream>.<task>.<run>" */
    bool outputs;
    unsigned index;
    FILE *arguments;
};

/* Tells apart the runs of a stored task. An operator begins and ends on one thread. */
static _Atomic uint64_t run_count;
static _Thread_local uint64_t run_number;

static void emit(const struct pass *pass, const char *name, const char *extension,
                 const struct iovec *parts, size_t count)
{
    char *path = path_absolute("%s/%s/%d/%s.%s", pass->settings.config.path, pass->settings.started,
                               pass->stream->device->id, name, extension);
    if (path)
        dump_emit(path, parts, count);
    free(path);
}

static void emit_statistics(const struct pass *pass, const char *name,
                            const struct tensor_copy *copy)
{
    char line[512];
    struct tensor_statistics found = tensor_copy_statistics(copy);
    snprintf(line, sizeof(line),
             "{\"version\":1,\"tensor\":\"%s\",\"count\":%zu,\"not_finite\":%zu,\"min\":%.17g,"
             "\"max\":%.17g,\"mean\":%.17g}\n",
             name, copy->count, found.not_finite, found.least, found.greatest, found.mean);
    emit(pass, "statistics", "jsonl", &(struct iovec){line, strlen(line)}, 1);
}

static void emit_elements(const struct pass *pass, const char *name,
                          const struct task_operand *operand, const struct tensor_copy *copy)
{
    char header[NPY_HEADER_SIZE];
    tensor_copy_npy_header(copy, operand->view, header);
    const struct iovec parts[] = {{header, sizeof(header)}, {copy->elements, copy->bytes}};
    emit(pass, name, "npy", parts, countof(parts));
}

static void dump_operand(const struct task_operand *operand, void *argument)
{
    struct pass *pass = argument;
    struct tensor_copy copy;
    if (!(pass->outputs ? operand->is_output : operand->is_input))
        return;
    char name[sizeof(pass->prefix) + 24];
    snprintf(name, sizeof(name), "%s.%s.%u", pass->prefix, pass->outputs ? "output" : "input",
             pass->index++);
    if (!tensor_copy_take(operand->view, pass->stream->device->id, &copy))
        return;
    if (pass->settings.config.statistics)
        emit_statistics(pass, name, &copy);
    else
        emit_elements(pass, name, operand, &copy);
    free(copy.elements);
}

static void dump_side(struct pass *pass, const struct task *task, bool outputs)
{
    pass->outputs = outputs;
    pass->index = 0;
    if (!(outputs ? pass->settings.config.skips_outputs : pass->settings.config.skips_inputs))
        task->type->visit_operands(task, dump_operand, pass);
}

static void print_sizes(FILE *out, const char *key, const int64_t *sizes, int count)
{
    fprintf(out, ",\"%s\":[", key);
    for (int i = 0; i < count; i++)
        fprintf(out, "%s%" PRId64, i ? "," : "", sizes[i]);
    fputc(']', out);
}

static void print_argument(const struct task_operand *operand, void *argument)
{
    struct pass *pass = argument;
    const struct view *view = operand->view;
    fprintf(pass->arguments,
            "%s\n{\"name\":\"%s\",\"address\":\"%p\",\"data_type\":%d,\"format\":%d,"
            "\"offset\":%" PRId64,
            pass->index++ ? "," : "", view->name, (const void *)view->base, view->dtype,
            view->format, view->offset);
    print_sizes(pass->arguments, "shape", view->dims, view->rank);
    print_sizes(pass->arguments, "strides", view->strides, view->rank);
    fputc('}', pass->arguments);
}

static void dump_arguments(struct pass *pass, const struct task *task)
{
    struct iovec text = {0};
    char *bytes = NULL;
    pass->arguments = open_memstream(&bytes, &text.iov_len);
    if (!pass->arguments)
        return;
    fputs("{\"format\":\"belay-arguments\",\"version\":1,\"tensors\":[", pass->arguments);
    task->type->visit_operands(task, print_argument, pass);
    fputs("]}\n", pass->arguments);
    fclose(pass->arguments);
    text.iov_base = bytes;
    char *path = path_absolute("%s/%s.json", pass->settings.arguments_path, pass->prefix);
    if (path)
        dump_emit(path, &text, 1);
    free(path);
    free(bytes);
}

static bool begin_pass(struct pass *pass, const struct stream *stream, const struct task *task)
{
    if (!task->type->visit_operands || !dump_wants_operators)
        return false;
    char name[96];
    *pass = (struct pass){.stream = stream};
    dump_get_settings(&pass->settings);
    snprintf(pass->prefix, sizeof(pass->prefix), "%s.%d.%u.%" PRIu64,
             task_describe(task, name, sizeof(name)), stream->id, task->id, run_number);
    return true;
}

static void task_began(struct stream *stream, struct task *task)
{
    struct pass pass;
    run_number = ++run_count;
    if (!begin_pass(&pass, stream, task))
        return;
    if (*pass.settings.arguments_path)
        dump_arguments(&pass, task);
    if (pass.settings.config.operators)
        dump_side(&pass, task, false);
}

static void task_ended(struct stream *stream, struct task *task, aclError result)
{
    struct pass pass;
    if (result || !begin_pass(&pass, stream, task))
        return;
    bool overflowed =
        pass.settings.config.overflows && operator_overflowed(task, stream->device->id);
    if (overflowed)
        dump_side(&pass, task, false);
    if (overflowed || pass.settings.config.operators)
        dump_side(&pass, task, true);
}

static void add_observer(void)
{
    static const struct observer observer = {.task_began = task_began, .task_ended = task_ended};
    observer_add(&observer);
}

void dump_operators_listen(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_observer);
}
