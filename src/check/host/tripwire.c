#include "check/host/tripwire.h"

#include <errno.h>

#include "base/watchpoint.h"
#include "core/memory/fault.h"
#include "core/process/hooks.h"

/* Each holds a descriptor, and stays open, since opening is slow. */
static struct slot {
    struct watchpoint point;
    pid_t thread;   /* 0 if it is not open */
    unsigned users; /* 0 if it is not set */
    tripwire_id id; /* these rise, and so tell its age */
    struct tripwire wire;
} slots[4 * WATCHPOINTS_PER_THREAD];

static tripwire_id last_id;
static bool is_forbidden;

#define for_each_slot(slot) for (struct slot *slot = slots; slot < slots + countof(slots); slot++)

static struct slot *less_needed(struct slot *one, struct slot *other)
{
    if (one && one->wire.rank != other->wire.rank)
        return one->wire.rank < other->wire.rank ? one : other;
    return one && one->id < other->id ? one : other;
}

static void close_slot(struct slot *slot)
{
    if (slot->thread)
        watchpoint_close(&slot->point);
    *slot = (struct slot){0};
}

static bool reopen(struct slot *slot, pid_t thread)
{
    close_slot(slot);
    if (!watchpoint_open(&slot->point, thread, FAULT_QUIET_SIGNAL)) {
        is_forbidden = errno != ENOSPC && errno != ESRCH && errno != EMFILE;
        return false;
    }
    slot->thread = thread;
    return true;
}

static struct slot *find_room(pid_t thread, enum tripwire_rank rank)
{
    struct slot *victim = NULL, *idle = NULL;
    unsigned own_count = 0;
    for_each_slot(slot)
    {
        if (slot->thread == thread && !slot->users)
            return slot;
        if (slot->thread == thread) {
            own_count++;
            victim = less_needed(victim, slot);
        } else if (!slot->users) {
            idle = less_needed(idle, slot);
        }
    }
    if (own_count < WATCHPOINTS_PER_THREAD && idle && reopen(idle, thread))
        return idle;
    if (!victim || (victim->wire.rank >= rank && rank != TRIPWIRE_RESULT))
        return NULL;
    if (!victim->wire.only_stores)
        report_unchecked("the host's early reads of some small results were not checked: more were "
                         "on their way at once than the processor has watchpoints");
    return victim;
}

static struct slot *find_like(struct tripwire wire, pid_t thread)
{
    for_each_slot(slot) if (slot->users && slot->thread == thread && slot->wire.word == wire.word &&
                            slot->wire.only_stores == wire.only_stores) return slot;
    return NULL;
}

static bool arm(struct slot *slot, struct tripwire wire)
{
    fault_install_quiet_signal();
    slot->wire = wire;
    if (watchpoint_set(&slot->point, wire.word, wire.size, wire.only_stores))
        return true;
    close_slot(slot);
    return false;
}

tripwire_id tripwire_set(struct tripwire wire, pid_t thread)
{
    struct slot *slot = find_like(wire, thread);
    if (slot) {
        /* A hit must be in the bytes of each of its users. */
        wire.rank = slot->wire.rank = MAX(slot->wire.rank, wire.rank);
        if (wire.size < slot->wire.size && !arm(slot, wire))
            return 0;
        slot->users++;
        return slot->id;
    }
    slot = is_forbidden ? NULL : find_room(thread, wire.rank);
    if (!slot || !arm(slot, wire))
        return 0;
    slot->users = 1;
    return slot->id = ++last_id;
}

static struct slot *slot_of(tripwire_id id)
{
    for_each_slot(slot) if (slot->users && slot->id == id) return slot;
    return NULL;
}

bool tripwire_is_set(tripwire_id id)
{
    return id && slot_of(id);
}

void tripwire_release(tripwire_id id)
{
    struct slot *slot = id ? slot_of(id) : NULL;
    if (slot && --slot->users == 0)
        watchpoint_clear(&slot->point);
}

static struct slot *slot_of_signal(const siginfo_t *info)
{
    for_each_slot(slot) if (slot->thread && slot->point.file == info->si_fd) return slot;
    return NULL;
}

bool tripwire_identify(const siginfo_t *info, struct tripwire *out)
{
    const struct slot *slot = slot_of_signal(info);
    *out = slot && slot->users ? slot->wire : (struct tripwire){0};
    return slot != NULL;
}

void tripwire_clear(const siginfo_t *info)
{
    struct slot *slot = slot_of_signal(info);
    slot->users = 0;
    watchpoint_clear(&slot->point);
}

void tripwire_abandon_all(void)
{
    for_each_slot(slot) close_slot(slot);
    is_forbidden = true;
}
