#include "comm/seat.h"

#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fcntl.h>

#include "base/hash.h"

enum {
    MOST_READS = 1000 /* the owner may have been killed in an edit */
};

uint64_t host_identity(void)
{
    struct {
        char boot[40];
        ino_t network, processes;
    } host = {0};
    const int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, host.boot, sizeof(host.boot)) <= 0)
        gethostname(host.boot, sizeof(host.boot));
    if (file >= 0)
        close(file);
    struct stat space;
    if (stat("/proc/self/ns/net", &space) == 0)
        host.network = space.st_ino;
    if (stat("/proc/self/ns/pid", &space) == 0)
        host.processes = space.st_ino;
    return hash_bytes(HASH_START, &host, sizeof(host));
}

uint64_t member_identity(const struct member *member)
{
    const uint64_t parts[] = {member->host, member->process, member->device};
    return hash_bytes(HASH_START, parts, sizeof(parts));
}

struct profile *seat_begin_edit(struct seat *seat)
{
    seat->version++;
    return &seat->profile;
}

void seat_end_edit(struct seat *seat)
{
    seat->version++;
}

/* It is meant to race with an edit, and is then repeated. */
static NO_TSAN void copy_profile(struct profile *to, const struct profile *from)
{
    for (size_t i = 0; i < sizeof(*to); i++)
        ((char *)to)[i] = ((const volatile char *)from)[i];
}

struct profile seat_read(const struct seat *seat)
{
    struct profile copy;
    for (int reads = 0; reads < MOST_READS; reads++) {
        const uint32_t version = seat->version;
        copy_profile(&copy, &seat->profile);
        /* Unlike a load, this cannot come before the copy. */
        if (version % 2 == 0 && atomic_fetch_or(&((struct seat *)seat)->version, 0) == version)
            break;
        sched_yield();
    }
    copy.member.visible_devices[sizeof(copy.member.visible_devices) - 1] = '\0';
    copy.activity.description[sizeof(copy.activity.description) - 1] = '\0';
    copy.activity.communicator[sizeof(copy.activity.communicator) - 1] = '\0';
    copy.failure[sizeof(copy.failure) - 1] = '\0';
    return copy;
}

void seat_ring(struct seat *seat)
{
    seat->bell++;
    if (seat->sleepers)
        futex_wake_shared(&seat->bell);
}

void seat_await_bell(struct seat *seat, uint32_t heard, uint64_t deadline)
{
    seat->sleepers++;
    futex_wait_shared(&seat->bell, heard, deadline);
    seat->sleepers--;
}
