#include "acl/gate.h"

#include <stdio.h>
#include <string.h>

#include "base/user_tsan.h"
#include "check/check.h"
#include "check/order/user_tsan.h"
#include "core/graph/stream_hooks.h"
#include "core/memory/release.h"
#include "core/process/error.h"
#include "core/process/hooks.h"
#include "core/process/object.h"
#include "core/process/runtime.h"
#include "core/sync/callback.h"
#include "trace/trace.h"

enum phase {
    UNSTARTED,
    CONFIGURED, /* the options have been read, for a query */
    RUNNING,
    REFUSED, /* an option is bad */
    FORKED,  /* the workers stayed behind in the parent */
};

static _Atomic enum phase phase;
static atomic_bool is_routine; /* it is running, and --fail has no rules */
static pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;
static char refusal[512];
static const char *first_call;
static _Atomic uint64_t fail_rule_calls[OPTIONS_MAX_FAIL_RULES];

static bool is_failable(const char *name)
{
    for (const char *const *call = failable_calls; *call; call++)
        if (strcmp(*call, name) == 0)
            return true;
    return strcmp(name, "kernel") == 0;
}

static bool check_fail_rules(void)
{
    for (size_t i = 0; i < runtime.options.fail_rule_count; i++) {
        const char *name = runtime.options.fail_rules[i].call;
        if (!is_failable(name)) {
            snprintf(refusal, sizeof(refusal),
                     "--fail (BELAY_FAIL) names \"%s\"; it takes \"kernel\", or a function of the "
                     "runtime such as aclrtMalloc",
                     name);
            return false;
        }
    }
    return true;
}

static void note_fork_in_child(void)
{
    phase = phase == RUNNING ? FORKED : UNSTARTED;
    start_mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    is_routine = false;
}

static void start_core(void)
{
    devices_init();
    stream_sink = &model_sink;
    extension_add(&graph_extension);
    extension_add(&callback_extension);
    extension_add(&memory_extension);
}

static bool configure(void)
{
    static bool hears_of_forks;
    if (!hears_of_forks)
        hears_of_forks = !pthread_atfork(NULL, NULL, note_fork_in_child);
    return runtime_start(refusal, sizeof(refusal)) && check_fail_rules();
}

static bool start(void)
{
    start_core();
    const struct options *options = &runtime.options;
    if (options->schedule == SCHEDULE_RANDOM && !options->seed_given)
        fprintf(stderr, "belay: to repeat this order, use --schedule random:%llu\n",
                (unsigned long long)options->seed);
    if (options->check && !check_start(refusal, sizeof(refusal)))
        return false;
    if (!trace_start(refusal, sizeof(refusal)))
        return false;
    user_tsan_start();
    return true;
}

static COLD aclError start_or_refuse(bool is_query)
{
    if (phase == FORKED && !is_query) {
        char text[256];
        snprintf(text, sizeof(text),
                 "this process was forked after %s had started the runtime, which cannot be used "
                 "in the child; fork before the first call, or start the child with exec",
                 first_call);
        report_finding(FINDING_MISUSE, "%s", text);
        return fail(ACL_ERROR_RT_INTERNAL_ERROR, "%s", text);
    }

    pthread_mutex_lock(&start_mutex);
    const bool was_refused = phase == REFUSED;
    if (phase == UNSTARTED)
        phase = configure() ? CONFIGURED : REFUSED;
    if (phase == CONFIGURED && !is_query) {
        first_call = call_name();
        phase = start() ? RUNNING : REFUSED;
        is_routine = phase == RUNNING && !runtime.options.fail_rule_count;
    }
    if (phase == REFUSED && !was_refused)
        fprintf(stderr, "belay: %s\n", refusal);
    pthread_mutex_unlock(&start_mutex);
    return phase == REFUSED ? fail(ACL_ERROR_INVALID_PARAM, "%s", refusal) : ACL_SUCCESS;
}

static COLD aclError inject_failure(struct call *call)
{
    const char *name = call->info->name;
    aclError err = ACL_SUCCESS;
    for (size_t i = 0; i < runtime.options.fail_rule_count; i++) {
        const struct fail_rule *rule = &runtime.options.fail_rules[i];
        if (strcmp(rule->call, name) == 0 && ++fail_rule_calls[i] == rule->nth)
            err = error_note(rule->code, "call number %llu was made to fail by --fail",
                             (unsigned long long)rule->nth);
    }
    call->injected = err;
    return err;
}

static void push_call(struct thread *thread, struct call *call)
{
    call->outer = thread->call;
    call->first_pin = thread->pin_count;
    thread->call = call;
}

static void pop_call(struct thread *thread, const struct call *call)
{
    while (thread->pin_count > call->first_pin)
        object_release(thread->pins[--thread->pin_count]);
    thread->call = call->outer;
}

static NOINLINE aclError begin_elaborately(struct call *call)
{
    call->elaborate = true;
    call->trace_began = 0;
    struct thread *thread = thread_self();
    if (!thread)
        return error_note_starved(ACL_ERROR_RT_MEMORY_ALLOCATION);
    push_call(thread, call);
    user_tsan_look_away();
    if (call->info->flags & CALL_PURE)
        return ACL_SUCCESS;
    aclError err = phase == RUNNING ? ACL_SUCCESS : start_or_refuse(call->info->flags & CALL_QUERY);
    if (err)
        return err;
    call->observed = phase == RUNNING && observed();
    if (call->observed)
        observe(call_began, call);
    return runtime.options.fail_rule_count ? inject_failure(call) : ACL_SUCCESS;
}

static NOINLINE void end_elaborately(struct call *call, aclError result)
{
    struct thread *thread = this_thread;
    if (!thread)
        return;
    if (call->observed)
        observe(call_ended, call, result);
    if (result && is_runtime_code(result) && !call->unrecorded)
        thread->last_error = result;
    pop_call(thread, call);
    if (call->elaborate)
        user_tsan_look_back();
}

aclError call_begin(struct call *call, const struct call_info *info, const void *site)
{
    call->info = info;
    call->site = site;
    call->elaborate = call->observed = call->unrecorded = call->injected = false;
    /* A program's TSan comes with an observer. */
    if (unlikely(!load_acquire(&is_routine)) || observed() || unlikely(!this_thread))
        return begin_elaborately(call);
    push_call(this_thread, call);
    return ACL_SUCCESS;
}

void call_end(struct call *call, aclError result)
{
    if (unlikely(result | call->elaborate))
        end_elaborately(call, result);
    else
        pop_call(this_thread, call);
}

aclError call_refuse(aclError code, const char *reason)
{
    return fail(code, "Belay does not support this call: %s", reason);
}
