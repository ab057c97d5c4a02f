/* Devices, contexts, peer access, and what is kept of errors. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/fixture.h"

static aclrtContext current_context(void)
{
    aclrtContext context;
    assert_ok(aclrtGetCurrentContext(&context));
    return context;
}

static aclrtContext dead_context(void)
{
    aclrtContext context = new_context();
    assert_ok(aclrtDestroyContext(context));
    return context;
}

static aclrtContext reset_primary(void)
{
    aclrtContext context = current_context();
    assert_ok(aclrtResetDevice(0));
    return context;
}

ROW(107001, aclrtSetDevice(-1))
ROW(107001, aclrtSetDevice(8))
ROW(107001, aclrtResetDevice(8))
ROW(507007, aclrtResetDevice(1))
ROW(507007, aclrtResetDevice(0), aclrtResetDevice(0))
ROW(107001, aclrtResetDeviceForce(-1))
ROW(507007, aclrtResetDeviceForce(1))
ROW(507007, aclrtCreateContext(&out.handle, 1), aclrtResetDevice(1))
ROW(100000, aclrtGetDevice(NULL))
ROW(107002, unbind(), aclrtGetDevice(&out.i32))
ROW(107002, aclrtSetDevice(1), aclrtResetDevice(0), aclrtGetDevice(&out.i32))
ROW(0, aclrtCreateContext(&out.handle, 1), aclrtResetDevice(0), aclrtGetDevice(&out.i32))
ROW(100000, aclrtGetDeviceCount(NULL))
ROW(100000, aclrtGetRunMode(NULL))
ROW(107002, unbind(), aclrtSynchronizeDevice())
ROW(107000, aclrtSynchronizeDeviceWithTimeout(0))
ROW(107000, aclrtSynchronizeDeviceWithTimeout(-2))
ROW(507046, stuck_stream(), aclrtSynchronizeDeviceWithTimeout(5))
ROW(0, stuck_stream(), aclrtSetCurrentContext(new_context()), aclrtSynchronizeDeviceWithTimeout(-1))
ROW(100000, aclrtRegDeviceStateCallback(NULL, NULL, NULL))
ROW(0, aclrtRegDeviceStateCallback("absent", NULL, NULL))

ROW(100000, aclrtDeviceCanAccessPeer(NULL, 1, 1))
ROW(107000, aclrtDeviceCanAccessPeer(NULL, 0, 1))
ROW(107001, aclrtDeviceCanAccessPeer(&out.i32, 0, 8))
ROW(107001, aclrtDeviceCanAccessPeer(&out.i32, -1, 0))
ROW(200006, unbind(), aclrtDeviceEnablePeerAccess(0, 1))
ROW(107002, unbind(), aclrtDeviceEnablePeerAccess(0, 0))
ROW(100000, aclrtDeviceEnablePeerAccess(0, 0))
ROW(107001, aclrtDeviceEnablePeerAccess(8, 0))
ROW(0, aclrtDeviceEnablePeerAccess(1, 0), aclrtDeviceEnablePeerAccess(1, 0))
ROW(107002, unbind(), aclrtDeviceDisablePeerAccess(1))
ROW(100000, aclrtDeviceDisablePeerAccess(0))
ROW(107001, aclrtDeviceDisablePeerAccess(8))
ROW(100000, aclrtDevicePeerAccessStatus(0, 1, NULL))
ROW(107000, aclrtDevicePeerAccessStatus(64, 1, &out.i32))
ROW(107000, aclrtDevicePeerAccessStatus(0, 64, &out.i32))

ROW(100000, aclrtCreateContext(NULL, 0))
ROW(107001, aclrtCreateContext(&out.handle, 8))
ROW(100000, aclrtDestroyContext(NULL))
ROW(107002, aclrtDestroyContext(current_context()))
ROW(107002, aclrtDestroyContext(dead_context()))
ROW(107002, aclrtDestroyContext(&out))
ROW(0, out.handle = new_context(), aclrtResetDevice(0), aclrtDestroyContext(out.handle))
ROW(100000, aclrtSetCurrentContext(NULL))
ROW(107000, aclrtSetCurrentContext(dead_context()))
ROW(107000, aclrtSetCurrentContext(stream))
ROW(107000, aclrtSetCurrentContext(reset_primary()))
ROW(100000, aclrtGetCurrentContext(NULL))
ROW(107002, unbind(), aclrtGetCurrentContext(&out.handle))
ROW(100000, aclrtCtxGetCurrentDefaultStream(NULL))
ROW(107002, unbind(), aclrtCtxGetCurrentDefaultStream(&out.handle))
ROW(100000, aclrtGetPrimaryCtxState(0, &out.u32, &out.i32))
ROW(100000, aclrtGetPrimaryCtxState(0, NULL, NULL))
ROW(107001, aclrtGetPrimaryCtxState(8, NULL, &out.i32))
ROW(100000, aclrtCtxGetFloatOverflowAddr(NULL))
ROW(107002, unbind(), aclrtCtxGetFloatOverflowAddr(&out.handle))

ROW(100000, aclrtGetLastError(1))
ROW(100000, aclrtPeekAtLastError(1))
ROW(107001, aclrtDeviceTaskAbort(8, 0))
ROW(107000, aclrtDeviceTaskAbort(0, 2160001))
ROW_ON(CHIP_310P, 207000, aclrtDeviceTaskAbort(0, 0))
ROW(100000, aclrtSetDeviceTaskAbortCallback(NULL, NULL, NULL))

static const struct {
    const char *value, *logic_ids;
} visibilities[] = {
    {"1,2,3", "123"},
    {"1,2,", "12"},
    {"01", "1"},
    {"1, 2", "1"},
    {"1,,2", "1"},
    {"1x,2", "1"},
    {"1-3", "1"},
    {"1,3,8,5", "13"},
    {"", ""},
    {"-1", ""},
    {"all", ""},
    {",1", ""},
    {" 1", ""},
    {"8", ""},
    {"2,1", ""},
    {"1,1", ""},
    {"0,1,2,3,4,5,6,7,0", "01234567"},
};

static char heard[256];

static void hear_opening(int32_t logic_id, aclrtDeviceState state, void *unused)
{
    (void)unused;
    if (state == ACL_RT_DEVICE_STATE_SET_PRE)
        heard[strlen(heard)] = (char)('0' + logic_id);
}

TEST_ROWS(visible_devices, visibilities)
{
    setenv("ASCEND_RT_VISIBLE_DEVICES", row->value, 1);
    uint32_t count = 0;
    assert_code(aclrtGetDeviceCount(&count), *row->logic_ids ? 0 : 207004);
    assert_ok(aclrtRegDeviceStateCallback("test", hear_opening, NULL));
    for (uint32_t id = 0; id < count; id++)
        assert_ok(aclrtSetDevice((int32_t)id));
    assert_code(aclrtSetDevice((int32_t)count), 107001);
    assert_string_equal(heard, row->logic_ids);
}

static bool is_primary_active(void)
{
    assert_ok(aclrtGetPrimaryCtxState(0, NULL, &out.i32));
    return out.i32;
}

TEST(primary_context_is_counted_and_keeps_its_handle)
{
    set_up(NULL);
    aclrtContext primary = current_context();
    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtResetDevice(0));
    assert_true(is_primary_active());
    assert_ok(aclrtSynchronizeStream(stream));

    assert_ok(aclrtSetDevice(0));
    assert_ok(aclrtResetDeviceForce(0));
    assert_false(is_primary_active());
    assert_ok(aclrtSetDevice(0));
    assert_ptr_equal(current_context(), primary);
    assert_code(aclrtSynchronizeStream(stream), 107017);
}

static int get_device(void)
{
    return aclrtGetDevice(&out.i32);
}

static int reset_device(void)
{
    return aclrtResetDevice(0);
}

TEST(bindings_belong_to_threads)
{
    set_up(NULL);
    assert_code(on_thread(get_device), 107002);
    assert_ok(aclrtSetDevice(3));
    assert_ok(get_device());
    assert_int_equal(out.i32, 3);
    assert_ok(aclrtSetDevice(0));
    assert_ok(on_thread(reset_device));
    assert_ok(on_thread(reset_device));
    assert_code(aclrtSynchronizeDevice(), 107002);
}

TEST(queries_need_no_setup)
{
    aclrtRunMode mode;
    assert_string_equal(aclrtGetSocName(), "Ascend910B3");
    assert_ok(aclrtGetRunMode(&mode));
    assert_int_equal(mode, ACL_HOST);
    assert_ok(aclrtGetDeviceCount(&out.u32));
    assert_int_equal(out.u32, 8);
    assert_ok(aclrtDeviceCanAccessPeer(&out.i32, 2, 5));
    assert_int_equal(out.i32, 1);
}

static void nap_then_set(void *flag)
{
    usleep(20000);
    set_flag(flag);
}

TEST(teardown_waits_for_work)
{
    atomic_bool in_primary = false, in_explicit = false;
    set_up(NULL);
    assert_ok(aclrtLaunchHostFunc(stream, nap_then_set, &in_primary));
    assert_ok(aclrtResetDeviceForce(0));
    assert_true(in_primary);

    aclrtContext context;
    assert_ok(aclrtCreateContext(&context, 0));
    stream = new_stream(0);
    assert_ok(aclrtLaunchHostFunc(stream, nap_then_set, &in_explicit));
    assert_ok(aclrtDestroyContext(context));
    assert_true(in_explicit);
    assert_code(aclrtStreamGetId(stream, &out.i32), 107017);
}

static void hear_device(int32_t id, aclrtDeviceState state, void *argument)
{
    assert_ptr_equal(argument, heard);
    sprintf(heard + strlen(heard), "%s%d ",
            (const char *[]){"open", "set", "close", "closed"}[state], id);
}

static void hear_stream(aclrtStream handle, aclrtStreamState state, void *unused)
{
    (void)unused;
    assert_ok(aclrtStreamGetId(handle, &out.i32));
    sprintf(heard + strlen(heard), "%c%d ", state == ACL_RT_STREAM_STATE_CREATE_POST ? '+' : '-',
            out.i32);
}

TEST(state_callbacks_hear_of_devices_and_streams)
{
    assert_ok(aclrtRegDeviceStateCallback("test", hear_device, heard));
    assert_code(aclrtRegDeviceStateCallback("test", hear_device, heard), 107000);
    assert_ok(aclrtRegStreamStateCallback("test", hear_stream, NULL));
    assert_code(aclrtRegStreamStateCallback("test", hear_stream, NULL), 107000);
    assert_ok(aclrtSetDevice(2));
    assert_ok(aclrtSetDevice(2));
    new_stream(0);
    assert_ok(aclrtResetDevice(2));
    assert_ok(aclrtResetDevice(2));

    assert_ok(aclrtRegDeviceStateCallback("test", NULL, NULL));
    assert_ok(aclrtRegStreamStateCallback("test", NULL, NULL));
    assert_ok(aclrtSetDevice(2));
    assert_string_equal(heard, "open2 +0 set2 set2 +1 close2 -1 -0 closed2 ");
}

static bool reaches(int32_t from, int32_t to)
{
    assert_ok(aclrtDevicePeerAccessStatus(from, to, &out.i32));
    return out.i32;
}

TEST(peer_access_has_a_direction)
{
    set_up(NULL);
    assert_ok(aclrtDeviceEnablePeerAccess(1, 0));
    assert_true(reaches(0, 1));
    assert_false(reaches(1, 0));
    assert_ok(aclrtDeviceDisablePeerAccess(1));
    assert_false(reaches(0, 1));
}

TEST(default_stream_handle_acts_as_null)
{
    aclrtStream handle;
    int32_t id;
    set_up(NULL);
    assert_ok(aclrtCtxGetCurrentDefaultStream(&handle));
    assert_ok(aclrtStreamGetId(handle, &id));
    assert_ok(aclrtStreamGetId(NULL, &out.i32));
    assert_int_equal(id, out.i32);
    queue_failure(NULL);
    assert_code(aclrtSynchronizeStream(handle), FAILURE);
}

TEST(overflow_address_is_device_memory_of_the_context)
{
    void *first, *again;
    set_up(NULL);
    assert_ok(aclrtCtxGetFloatOverflowAddr(&first));
    assert_ok(aclrtCtxGetFloatOverflowAddr(&again));
    assert_ptr_equal(first, again);
    assert_int_equal(read_word(first), 0);
}

static int last_error(void)
{
    return aclrtGetLastError(ACL_RT_THREAD_LEVEL);
}

TEST(last_error_keeps_only_runtime_codes)
{
    set_up(NULL);
    assert_code(aclrtSetDevice(9), 107001);
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(on_thread(last_error), 0);
    assert_int_equal(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL), 107001);
    assert_int_equal(last_error(), 107001);

    assert_code(aclrtGetDevice(NULL), 100000);
    assert_code(aclrtResetDeviceForce(5), 507007);
    assert_code(aclrtSynchronizeDeviceWithTimeout(-2), 107000);
    assert_code(aclrtResetEvent(ex_event(ACL_EVENT_SYNC), stream), 207000);
    unbind();
    assert_code(get_device(), 107002);
    assert_code(aclrtGetCurrentContext(&out.handle), 107002);
    assert_int_equal(last_error(), 0);
}

TEST(recent_message_has_the_vendor_layout)
{
    set_up(NULL);
    assert_null(aclGetRecentErrMsg());
    aclrtCreateStream(NULL);
    aclrtSetDevice(99);
    assert_ok(aclrtSynchronizeDevice());
    const char *text = aclGetRecentErrMsg();
    assert_int_equal(strncmp(text, "[PID: ", 6), 0);
    assert_contains(text,
                    "Invalid_Argument_Null_Pointer(EH0008): aclrtCreateStream: stream is NULL\n"
                    "TraceBack (most recent call last):\n"
                    "        aclrtSetDevice: there is no device 99");
    assert_null(aclGetRecentErrMsg());

    aclrtSynchronizeStream(dead_stream());
    assert_contains(aclGetRecentErrMsg(), "(EE1017): aclrtSynchronizeStream: the stream 0x");
    queue_failure(stream);
    aclrtSynchronizeStream(stream);
    assert_contains(aclGetRecentErrMsg(), "EE9999: Internal error!\n");

    unbind();
    aclrtSynchronizeDevice();
    assert_contains(aclGetRecentErrMsg(), "EE1018");
    assert_contains(aclGetRecentErrMsg(), "EE1018");
}

static int hear_abort(int32_t id, aclrtDeviceTaskAbortStage stage, uint32_t timeout, void *unused)
{
    (void)unused;
    int queuing = stage == ACL_RT_DEVICE_TASK_ABORT_PRE ? aclrtRecordNotify(out.handle, stream) : 0;
    sprintf(heard + strlen(heard), "%d:%d:%u:%d ", id, stage, timeout, queuing);
    return 0;
}

TEST(device_abort_drops_work_and_clears_failures)
{
    set_up(NULL);
    aclrtStream stuck = stuck_stream();
    queue_add(stuck, words, 1);
    assert_ok(aclrtSetStreamFailureMode(stream, ACL_STOP_ON_FAILURE));
    queue_failure(stream);
    assert_code(aclrtSynchronizeStream(stream), FAILURE);

    out.handle = new_notify();
    assert_ok(aclrtSetDeviceTaskAbortCallback("test", hear_abort, NULL));
    assert_ok(aclrtDeviceTaskAbort(0, 60000));
    assert_string_equal(heard, "0:0:60000:107022 0:1:60000:0 ");
    queue_add(stuck, words, 2);
    assert_ok(aclrtSynchronizeDevice());
    assert_int_equal(read_word(words), 2);
}

/* Importing torch_npu makes such queries. */
TEST(a_child_forked_after_queries_can_open_a_device)
{
    aclCANNPackageVersion version;
    setenv("ASCEND_HOME_PATH", BELAY_PREFIX "/cann", 1);
    assert_ok(aclsysGetCANNVersion(ACL_PKG_NAME_CANN, &version));
    assert_ok(aclrtGetDeviceCount(&out.u32));
    assert_non_null(aclrtGetSocName());
    pid_t child = fork();
    if (child == 0) {
        setenv("ASCEND_RT_VISIBLE_DEVICES", "1", 1);
        _exit(aclrtSetDevice(0) || aclrtGetDeviceCount(&out.u32) || out.u32 != 1);
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

TEST(forked_child_gets_an_error)
{
    assert_ok(aclInit(NULL));
    pid_t child = fork();
    if (child == 0)
        _exit(aclrtSetDevice(0) == 507000 && strstr(aclGetRecentErrMsg(), "aclInit") ? 0 : 1);
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_ok(aclrtSetDevice(0));
}
