/* Carries out the orders that arrive on standard input. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sharing/peer.h"

static int32_t device;
static aclrtStream stream;
static void *buffer;
static aclrtEvent event, latch;
static aclrtNotify notify;

static aclError import_handle(struct message *message)
{
    aclrtDrvMemHandle handle;
    aclError err = message->number
                       ? aclrtMemImportFromShareableHandle(message->number, device, &handle)
                       : aclrtMemImportFromShareableHandleV2(
                             message->key, ACL_MEM_SHARE_HANDLE_TYPE_FABRIC, 0, &handle);
    if (err || (err = aclrtReserveMemAddress(&buffer, SHARED_SIZE, 0, NULL, 0)) ||
        (err = aclrtMapMem(buffer, SHARED_SIZE, 0, handle, 0)))
        return err;
    return aclrtFreePhysical(handle);
}

/* By way of its own memory, which works for a block imported from another device too. */
static aclError read_last_byte(void)
{
    void *own;
    unsigned char byte;
    aclError err = aclrtMalloc(&own, 1, ACL_MEM_MALLOC_HUGE_FIRST);
    if (err ||
        (err = aclrtMemcpyAsync(own, 1, (char *)buffer + SHARED_SIZE - 1, 1, ACL_MEMCPY_DEFAULT,
                                stream)) ||
        (err = aclrtMemcpyAsync(&byte, 1, own, 1, ACL_MEMCPY_DEFAULT, stream)))
        return err;
    return byte;
}

static aclError obey(struct message *message)
{
    uint64_t number = message->number;
    aclrtIpcEventHandle *handle = (aclrtIpcEventHandle *)message->key;
    aclError err;
    switch (message->order) {
    case SET_DEVICE:
        device = (int32_t)number;
        err = aclrtSetDevice(device);
        return err ? err : aclrtCreateStream(&stream);
    case BECOME_USER: return seteuid((uid_t)number);
    case EXPORT_BLOCK:
        err = aclrtMalloc(&buffer, SHARED_SIZE, ACL_MEM_MALLOC_HUGE_FIRST);
        return err ? err : aclrtIpcMemGetExportKey(buffer, SHARED_SIZE, message->key, 65, number);
    case IMPORT_BLOCK: return aclrtIpcMemImportByKey(&buffer, message->key, number);
    case CLOSE_BLOCK: return aclrtIpcMemClose(message->key);
    case IMPORT_HANDLE: return import_handle(message);
    case LIST_ON_HANDLE: return aclrtMemSetPidToShareableHandle(number, &(int32_t){getpid()}, 1);
    case FILL: return aclrtMemset(buffer, SHARED_SIZE, (int32_t)number, SHARED_SIZE);
    case QUEUE_FILL:
        return aclrtMemsetAsync(buffer, SHARED_SIZE, (int32_t)number, SHARED_SIZE, stream);
    case READ_LAST_BYTE: return read_last_byte();
    case HOLD:
        err = aclrtCreateEventWithFlag(&latch, ACL_EVENT_SYNC);
        return err ? err : aclrtStreamWaitEvent(stream, latch);
    case RELEASE: return aclrtRecordEvent(latch, NULL);
    case SYNCHRONIZE: return aclrtSynchronizeStream(stream);
    case EXPORT_EVENT:
        err = aclrtCreateEventExWithFlag(&event, ACL_EVENT_IPC);
        return err ? err : aclrtIpcGetEventHandle(event, handle);
    case OPEN_EVENT: return aclrtIpcOpenEventHandle(*handle, &event);
    case RECORD_EVENT: return aclrtRecordEvent(event, stream);
    case WAIT_EVENT: return aclrtStreamWaitEvent(stream, event);
    case IMPORT_NOTIFY: return aclrtNotifyImportByKey(&notify, message->key, number);
    case RECORD_NOTIFY: return aclrtRecordNotify(notify, stream);
    case WAIT_NOTIFY: return aclrtWaitAndResetNotify(notify, stream, 0);
    }
    return -1;
}

int main(void)
{
    struct message message;
    if (aclInit(NULL))
        return 1;
    while (read(STDIN_FILENO, &message, sizeof message) == sizeof message) {
        message.result = obey(&message);
        const char *error = aclGetRecentErrMsg();
        snprintf(message.error, sizeof message.error, "%s", error ? error : "");
        if (write(STDIN_FILENO, &message, sizeof message) != sizeof message)
            return 1;
    }
    return 0;
}
