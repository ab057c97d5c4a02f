/*
 * One process shares a device buffer and an event. The other waits for the event on its stream, and
 * reads the buffer. Each reads the other's messages on descriptor 3, and writes its own to 4.
 */
#include "acl/acl.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call) check((call), #call)

enum {
    FROM_PEER = 3,
    TO_PEER = 4,
    SIZE = 2 << 20,
    FILL = 42
};

struct invitation {
    char memory_key[65];
    aclrtIpcEventHandle filled;
};

static void give_up(const char *what, const char *why)
{
    fprintf(stderr, "%s failed: %s\n", what, why ? why : "");
    exit(EXIT_FAILURE);
}

static void check(aclError result, const char *call)
{
    if (result != ACL_SUCCESS)
        give_up(call, aclGetRecentErrMsg());
}

static void tell(const void *message, size_t size)
{
    if (write(TO_PEER, message, size) != (ssize_t)size)
        give_up("Writing", "the other process has gone");
}

static void hear(void *message, size_t size)
{
    if (read(FROM_PEER, message, size) != (ssize_t)size)
        give_up("Reading", "the other process has gone");
}

static void export_buffer(aclrtStream stream)
{
    void *buffer;
    aclrtEvent filled;
    CHECK(aclrtMalloc(&buffer, SIZE, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclrtCreateEventExWithFlag(&filled, ACL_EVENT_IPC));

    int32_t importer;
    struct invitation invitation = {0};
    hear(&importer, sizeof importer);
    CHECK(aclrtIpcMemGetExportKey(buffer, SIZE, invitation.memory_key, sizeof invitation.memory_key,
                                  ACL_RT_IPC_MEM_EXPORT_FLAG_DEFAULT));
    CHECK(aclrtIpcMemSetImportPid(invitation.memory_key, &importer, 1));
    CHECK(aclrtIpcGetEventHandle(filled, &invitation.filled));

    /* The record need not have run, but it must be queued before the importer queues its wait. */
    CHECK(aclrtMemsetAsync(buffer, SIZE, FILL, SIZE, stream));
    CHECK(aclrtRecordEvent(filled, stream));
    tell(&invitation, sizeof invitation);

    char closed;
    hear(&closed, sizeof closed);
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtDestroyEvent(filled));
    CHECK(aclrtIpcMemClose(invitation.memory_key));
    CHECK(aclrtFree(buffer));
    printf("The exporter shared %d bytes of %d.\n", SIZE, FILL);
}

static void import_buffer(aclrtStream stream)
{
    int32_t self;
    struct invitation invitation;
    CHECK(aclrtDeviceGetBareTgid(&self));
    tell(&self, sizeof self);
    hear(&invitation, sizeof invitation);

    void *buffer;
    void *copy;
    aclrtEvent filled;
    CHECK(
        aclrtIpcMemImportByKey(&buffer, invitation.memory_key, ACL_RT_IPC_MEM_IMPORT_FLAG_DEFAULT));
    CHECK(aclrtIpcOpenEventHandle(invitation.filled, &filled));
    CHECK(aclrtMallocHost(&copy, SIZE));
    CHECK(aclrtStreamWaitEvent(stream, filled));
    CHECK(aclrtMemcpyAsync(copy, SIZE, buffer, SIZE, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    CHECK(aclrtSynchronizeStream(stream));

    for (size_t i = 0; i < SIZE; i++)
        if (((const unsigned char *)copy)[i] != FILL)
            give_up("Verifying", "a byte has another value");
    printf("The importer found %d bytes of %d.\n", SIZE, FILL);
    fflush(stdout);

    CHECK(aclrtFreeHost(copy));
    CHECK(aclrtDestroyEvent(filled));
    CHECK(aclrtIpcMemClose(invitation.memory_key));
    tell("", 1);
}

int main(int argc, char **argv)
{
    bool exports = argc == 2 && strcmp(argv[1], "export") == 0;
    if (!exports && (argc != 2 || strcmp(argv[1], "import") != 0))
        give_up("Starting", "the one argument is 'export' or 'import'; see run.sh");

    aclrtStream stream;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    if (exports)
        export_buffer(stream);
    else
        import_buffer(stream);
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return EXIT_SUCCESS;
}
