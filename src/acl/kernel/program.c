/* Run-time compilation: the aclrtc functions. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acl/acl_rt_compile.h"
#include "acl/handle.h"
#include "acl/kernel/compiler.h"
#include "core/kernel/binary.h"

enum {
    MAX_LIST = 4096 /* headers, or options */
};

/* A kernel that was asked for by a C++ expression. */
struct instance {
    struct instance *next;
    bool is_compiled;
    char lowered[sizeof BINARY_INSTANCE_PREFIX + 20];
    char expression[];
};

struct program {
    struct object object;
    pthread_mutex_t lock; /* guards the three fields below */
    struct instance *instances;
    size_t instance_count;
    struct compiled compiled;
    size_t file_count;
    struct source_file files[];
};

static void finish_program(struct object *object)
{
    struct program *program = container_of(object, struct program, object);
    for (struct instance *next, *each = program->instances; each; each = next) {
        next = each->next;
        free(each);
    }
    for (size_t i = 0; i < program->file_count; i++) {
        free(program->files[i].name);
        free(program->files[i].text);
    }
    free(program->compiled.binary);
    free(program->compiled.log);
    pthread_mutex_destroy(&program->lock);
}

static const struct object_type program_type = {
    .name = "run-time program", .finish = finish_program, .can_leak = true};

#define fail_input(...) fail(ACL_ERROR_RTC_INVALID_INPUT, __VA_ARGS__)

static aclError lookup(aclrtcProg handle, struct program **out)
{
    *out = object_find(&program_type, handle);
    return *out ? ACL_SUCCESS : object_refuse(&program_type, handle, ACL_ERROR_RTC_INVALID_PROG);
}

static aclError check_list(const char *what, int count, const char *const *list)
{
    if (count < 0 || count > MAX_LIST)
        return fail_input("the number of %s is %d, but must be 0 to %d", what, count, MAX_LIST);
    for (int i = 0; i < count; i++)
        if (!list || !list[i])
            return fail_input("entry %d of the %s is NULL", i, what);
    return ACL_SUCCESS;
}

static bool stays_inside(const char *path)
{
    return *path && *path != '/' && strncmp(path, "../", 3) != 0 && !strstr(path, "/../");
}

aclError aclrtcCreateProg(aclrtcProg *prog, const char *src, const char *name, int numHeaders,
                          const char **headers, const char **includeNames)
{
    if (!prog || !src)
        return fail_input("%s is NULL", prog ? "src" : "prog");
    aclError err = check_list("headers", numHeaders, headers);
    if (err || (err = check_list("include names", numHeaders, includeNames)))
        return err;
    name = name && *basename(name) ? basename(name) : "program.asc";
    for (int i = 0; i < numHeaders; i++)
        if (!stays_inside(includeNames[i]) || strcmp(includeNames[i], name) == 0)
            return fail_input("the include name \"%s\" must be a relative path with no \"..\", "
                              "and not the program's own name",
                              includeNames[i]);

    size_t count = 1 + (size_t)numHeaders;
    struct program *program =
        object_create(&program_type, sizeof *program + count * sizeof *program->files);
    if (!program)
        return fail_no_memory();
    pthread_mutex_init(&program->lock, NULL);
    program->file_count = count;
    for (size_t i = 0; i < count; i++) {
        struct source_file *file = &program->files[i];
        file->name = strdup(i ? includeNames[i - 1] : name);
        file->text = strdup(i ? headers[i - 1] : src);
        if (!file->name || !file->text) {
            object_retire(&program->object);
            return fail_no_memory();
        }
    }
    *prog = program->object.handle;
    return ACL_SUCCESS;
}

aclError aclrtcDestroyProg(aclrtcProg *prog)
{
    if (!prog)
        return fail_input("prog is NULL");
    struct program *program;
    aclError err = lookup(*prog, &program);
    if (!err && !(err = object_retire(&program->object)))
        *prog = NULL;
    return err;
}

static struct instance *find_instance_locked(const struct program *program, const char *expression)
{
    struct instance *each = program->instances;
    while (each && strcmp(each->expression, expression) != 0)
        each = each->next;
    return each;
}

static aclError add_instance_locked(struct program *program, const char *expression)
{
    if (find_instance_locked(program, expression))
        return ACL_SUCCESS;
    size_t size = strlen(expression) + 1;
    struct instance *instance = calloc(1, sizeof *instance + size);
    if (!instance)
        return fail_no_memory();
    memcpy(instance->expression, expression, size);
    snprintf(instance->lowered, sizeof instance->lowered, BINARY_INSTANCE_PREFIX "%zu",
             program->instance_count++);
    instance->next = program->instances;
    program->instances = instance;
    return ACL_SUCCESS;
}

aclError aclrtcAddNameExpr(aclrtcProg prog, const char *nameExpr)
{
    struct program *program;
    aclError err = lookup(prog, &program);
    if (err || !nameExpr || !*nameExpr)
        return err ? err : fail_input("nameExpr is NULL or empty");
    pthread_mutex_lock(&program->lock);
    err = add_instance_locked(program, nameExpr);
    pthread_mutex_unlock(&program->lock);
    return err;
}

aclError aclrtcGetLoweredName(aclrtcProg prog, const char *nameExpr, const char **loweredName)
{
    struct program *program;
    aclError err = lookup(prog, &program);
    if (err || !nameExpr || !loweredName)
        return err ? err : fail_input("%s is NULL", nameExpr ? "loweredName" : "nameExpr");
    pthread_mutex_lock(&program->lock);
    const struct instance *instance = find_instance_locked(program, nameExpr);
    if (instance && instance->is_compiled)
        *loweredName = instance->lowered;
    else
        err = fail(ACL_ERROR_RTC_NAME_EXPR_NOT_VALID,
                   "\"%s\" was not given to aclrtcAddNameExpr before the program was compiled",
                   nameExpr);
    pthread_mutex_unlock(&program->lock);
    return err;
}

/* Source text that instantiates each kernel, and exports its address under its lowered name. */
static char *write_instances_locked(const struct program *program)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    for (const struct instance *each = program->instances; each; each = each->next)
        fprintf(stream,
                "\n\n#line 1 \"aclrtcAddNameExpr\"\n"
                "extern \"C\" __attribute__((visibility(\"default\"))) auto *const %s = %s;\n",
                each->lowered, each->expression);
    fclose(stream);
    return text;
}

static aclError compile_locked(struct program *program, const char *const *options, size_t count)
{
    char *epilogue = write_instances_locked(program);
    if (!epilogue)
        return fail_no_memory();
    free(program->compiled.binary);
    free(program->compiled.log);
    aclError err = compiler_run(program->files, program->file_count, epilogue, options, count,
                                &program->compiled);
    free(epilogue);
    for (struct instance *each = program->instances; each; each = each->next)
        each->is_compiled = !err;
    return err;
}

aclError aclrtcCompileProg(aclrtcProg prog, int numOptions, const char **options)
{
    struct program *program;
    aclError err = lookup(prog, &program);
    if (err || (err = check_list("options", numOptions, options)))
        return err;
    for (int i = 0; i < numOptions; i++)
        if (strncmp(options[i], "-o", 2) == 0 || (i == 0 && options[i][0] != '-'))
            return fail(ACL_ERROR_RTC_INVALID_OPTION,
                        "\"%s\" cannot be an option here: the program is the only input, "
                        "and aclrtcGetBinData gives the output",
                        options[i]);
    pthread_mutex_lock(&program->lock);
    err = compile_locked(program, options, (size_t)numOptions);
    pthread_mutex_unlock(&program->lock);
    return err;
}

/* Gives the binary or the log: its size if `bytes` is NULL, and otherwise its bytes. */
static aclError read_result(aclrtcProg handle, bool is_log, size_t *size, char *bytes)
{
    struct program *program;
    aclError err = lookup(handle, &program);
    if (err || (!size && !bytes))
        return err ? err : fail_input("the place for the result is NULL");
    pthread_mutex_lock(&program->lock);
    const struct compiled *compiled = &program->compiled;
    const char *log = compiled->log ? compiled->log : "";
    const char *result = is_log ? log : compiled->binary;
    size_t length = is_log ? strlen(log) + 1 : compiled->binary_size;
    if (!result)
        err =
            fail(ACL_ERROR_RTC_INVALID_PROG, "there is no binary until aclrtcCompileProg succeeds");
    else if (bytes)
        memcpy(bytes, result, length);
    else
        *size = length;
    pthread_mutex_unlock(&program->lock);
    return err;
}

aclError aclrtcGetBinDataSize(aclrtcProg prog, size_t *binDataSizeRet)
{
    return read_result(prog, false, binDataSizeRet, NULL);
}

aclError aclrtcGetBinData(aclrtcProg prog, char *binData)
{
    return read_result(prog, false, NULL, binData);
}

aclError aclrtcGetCompileLogSize(aclrtcProg prog, size_t *logSizeRet)
{
    return read_result(prog, true, logSizeRet, NULL);
}

aclError aclrtcGetCompileLog(aclrtcProg prog, char *log)
{
    return read_result(prog, true, NULL, log);
}
