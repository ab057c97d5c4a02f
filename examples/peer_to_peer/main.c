/* Fills a buffer on device 0, copies it straight to device 1, and verifies it on the host. */
#include "acl/acl.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check((call), #call)

enum {
    DEVICES = 2,
    SIZE = 1 << 20,
    FILL = 103
};

static void check(aclError result, const char *call)
{
    if (result == ACL_SUCCESS)
        return;
    const char *reason = aclGetRecentErrMsg();
    fprintf(stderr, "%s failed with %d: %s\n", call, result, reason ? reason : "");
    exit(EXIT_FAILURE);
}

static int32_t peer_of(int32_t device)
{
    return 1 - device;
}

static bool has_two_peers(void)
{
    uint32_t count;
    CHECK(aclrtGetDeviceCount(&count));
    if (count < DEVICES) {
        fprintf(stderr, "This example needs 2 devices, and found %u.\n", count);
        return false;
    }
    for (int32_t device = 0; device < DEVICES; device++) {
        int32_t reachable;
        CHECK(aclrtDeviceCanAccessPeer(&reachable, device, peer_of(device)));
        if (!reachable) {
            fprintf(stderr, "This example needs device %d to reach device %d.\n", device,
                    peer_of(device));
            return false;
        }
    }
    return true;
}

static size_t count_filled(const void *on_device)
{
    unsigned char *bytes;
    CHECK(aclrtMallocHost((void **)&bytes, SIZE));
    CHECK(aclrtMemcpy(bytes, SIZE, on_device, SIZE, ACL_MEMCPY_DEVICE_TO_HOST));
    size_t filled = 0;
    for (size_t i = 0; i < SIZE; i++)
        filled += bytes[i] == FILL;
    CHECK(aclrtFreeHost(bytes));
    return filled;
}

int main(void)
{
    CHECK(aclInit(NULL));
    if (!has_two_peers()) {
        CHECK(aclFinalize());
        return EXIT_FAILURE;
    }

    /* Access is enabled in one direction at a time, from the current device. */
    void *buffers[DEVICES];
    for (int32_t device = 0; device < DEVICES; device++) {
        CHECK(aclrtSetDevice(device));
        CHECK(aclrtDeviceEnablePeerAccess(peer_of(device), 0));
        CHECK(aclrtMalloc(&buffers[device], SIZE, ACL_MEM_MALLOC_HUGE_FIRST_P2P));
    }

    CHECK(aclrtSetDevice(0));
    CHECK(aclrtMemset(buffers[0], SIZE, FILL, SIZE));
    CHECK(aclrtSetDevice(1));
    CHECK(aclrtMemcpy(buffers[1], SIZE, buffers[0], SIZE, ACL_MEMCPY_DEVICE_TO_DEVICE));
    size_t filled = count_filled(buffers[1]);
    printf("Device 1 received %d in %zu of %d bytes\n", FILL, filled, SIZE);

    for (int32_t device = 0; device < DEVICES; device++) {
        CHECK(aclrtSetDevice(device));
        CHECK(aclrtSynchronizeDevice());
        CHECK(aclrtDeviceDisablePeerAccess(peer_of(device)));
        CHECK(aclrtFree(buffers[device]));
        CHECK(aclrtResetDeviceForce(device));
    }
    CHECK(aclFinalize());
    return filled == SIZE ? EXIT_SUCCESS : EXIT_FAILURE;
}
