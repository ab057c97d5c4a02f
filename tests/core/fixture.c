#include "core/fixture.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

aclrtStream stream;
int32_t *words;
union scratch out;

static int32_t *amounts;
static aclrtNotify sticking_point;

void check_row(int got, int expected, const char *call, const char *file, int line)
{
    harness_check_code(got, expected, call, file, line);
    if (expected)
        assert_contains(aclGetRecentErrMsg(), ": ");
}

void set_up(const char *chip)
{
    static const int32_t values[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    if (chip)
        setenv("BELAY_CHIP", chip, 1);
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtCreateStream(&stream));
    assert_ok(aclrtMalloc((void **)&words, 4096, ACL_MEM_MALLOC_NORMAL_ONLY));
    assert_ok(aclrtMemset(words, 4096, 0, 4096));
    assert_ok(aclrtMalloc((void **)&amounts, sizeof(values), ACL_MEM_MALLOC_NORMAL_ONLY));
    assert_ok(
        aclrtMemcpy(amounts, sizeof(values), values, sizeof(values), ACL_MEMCPY_HOST_TO_DEVICE));
}

aclrtStream new_stream(uint32_t flags)
{
    aclrtStream made;
    assert_ok(aclrtCreateStreamWithConfig(&made, 0, flags));
    return made;
}

aclrtStream dead_stream(void)
{
    aclrtStream made = new_stream(0);
    assert_ok(aclrtDestroyStream(made));
    return made;
}

aclrtContext new_context(void)
{
    aclrtContext before, made;
    assert_ok(aclrtGetCurrentContext(&before));
    assert_ok(aclrtCreateContext(&made, 0));
    assert_ok(aclrtSetCurrentContext(before));
    return made;
}

aclrtStream foreign_stream(void)
{
    aclrtContext before;
    assert_ok(aclrtGetCurrentContext(&before));
    assert_ok(aclrtSetCurrentContext(new_context()));
    aclrtStream made = new_stream(0);
    assert_ok(aclrtSetCurrentContext(before));
    return made;
}

aclrtStream stuck_stream(void)
{
    aclrtStream made = new_stream(0);
    sticking_point = new_notify();
    assert_ok(aclrtWaitAndResetNotify(sticking_point, made, 0));
    return made;
}

void unstick(void)
{
    assert_ok(aclrtRecordNotify(sticking_point, new_stream(0)));
}

aclrtEvent plain_event(void)
{
    aclrtEvent made;
    assert_ok(aclrtCreateEvent(&made));
    return made;
}

aclrtEvent flag_event(uint32_t flags)
{
    aclrtEvent made;
    assert_ok(aclrtCreateEventWithFlag(&made, flags));
    return made;
}

aclrtEvent ex_event(uint32_t flags)
{
    aclrtEvent made;
    assert_ok(aclrtCreateEventExWithFlag(&made, flags));
    return made;
}

aclrtEvent recorded(aclrtEvent event, aclrtStream on)
{
    assert_ok(aclrtRecordEvent(event, on));
    return event;
}

aclrtNotify new_notify(void)
{
    aclrtNotify made;
    assert_ok(aclrtCreateNotify(&made, ACL_NOTIFY_DEFAULT));
    return made;
}

aclmdlRI new_model(void)
{
    aclmdlRI made;
    assert_ok(aclmdlRIBuildBegin(&made, 0));
    return made;
}

aclrtStream bind_new(aclmdlRI model, uint32_t flag)
{
    aclrtStream made = new_stream(ACL_STREAM_PERSISTENT);
    assert_ok(aclmdlRIBindStream(model, made, flag));
    return made;
}

void unbind(void)
{
    aclrtContext context;
    assert_ok(aclrtCreateContext(&context, 0));
    assert_ok(aclrtDestroyContext(context));
}

/* The generator is told to write far more than the block holds, which only running it finds. */
void queue_failure(aclrtStream on)
{
    aclrtRandomNumTaskInfo info = {
        .dataType = ACL_INT32,
        .randomNumFuncParaInfo = {ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS,
                                  .paramInfo.uniformDisInfo = {{.size = 4}, {.size = 4}}},
        .randomResultAddr = words,
        .randomCounterAddr = words + 1000,
        .randomSeed = {.size = 8},
        .randomNum = {.valueOrAddr = {[4] = 1}, .size = 8},
    };
    errs_on_purpose("out-of-bounds");
    assert_ok(aclrtRandomNumAsync(&info, on, NULL));
}

/* The one sum that every chip has is of 16-bit numbers, which serves for the low half. */
void queue_add(aclrtStream on, int32_t *word, int amount)
{
    bool wide = strcmp(aclrtGetSocName(), CHIP_310P) != 0;
    assert_ok(aclrtReduceAsync(word, amounts + amount, sizeof(*word),
                               ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM, wide ? ACL_INT32 : ACL_INT16, on,
                               NULL));
}

int32_t read_word(const int32_t *word)
{
    int32_t value;
    assert_ok(aclrtMemcpy(&value, sizeof(value), word, sizeof(value), ACL_MEMCPY_DEVICE_TO_HOST));
    return value;
}

void write_word(int32_t *word, int32_t value)
{
    assert_ok(aclrtMemcpy(word, sizeof(value), &value, sizeof(value), ACL_MEMCPY_HOST_TO_DEVICE));
}

bool is_complete(aclrtStream of)
{
    aclrtStreamStatus status;
    assert_ok(aclrtStreamQuery(of, &status));
    return status == ACL_STREAM_STATUS_COMPLETE;
}

void await_flag(void *flag)
{
    while (!*(atomic_bool *)flag)
        usleep(200);
}

void set_flag(void *flag)
{
    *(atomic_bool *)flag = true;
}

struct errand {
    int (*body)(void);
    int result;
};

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    errand->result = errand->body();
    return NULL;
}

int on_thread(int (*body)(void))
{
    pthread_t thread;
    struct errand errand = {body, 0};
    assert_int_equal(pthread_create(&thread, NULL, run_errand, &errand), 0);
    pthread_join(thread, NULL);
    return errand.result;
}
