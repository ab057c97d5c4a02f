#include "core/sync/shared_signal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "core/memory/heap.h"
#include "core/memory/release.h"
#include "core/memory/sharing/import.h"
#include "core/memory/sharing/process_identity.h"
#include "core/process/error.h"
#include "core/process/hooks.h"

/* Looking for the dead means reading /proc, so a polling wait does it seldom. */
#define SEARCH_INTERVAL (50 * MILLISECOND)

/* Time for an exporter to start, and list, another importer after the last one has ended. */
#define ABANDONMENT_DELAY (3 * SECOND)

/* In a seat: its holder has closed the signal with records that will never run. */
#define DEPARTED (UINT64_C(1) << 32)

enum {
    SEAT_BITS = 8,
    SEAT_COUNT = 1 << SEAT_BITS,
    RECORD_COUNT = 3500
};

/* Each holder takes a seat other than 0. A record's word is a generation, above the seat of its
 * maker for as long as it is pending. A ticket is that word, above the record's index. */
struct page {
    _Atomic uint64_t latest_ticket;
    _Atomic uint32_t bit;
    _Atomic process_identity seats[SEAT_COUNT];
    _Atomic uint32_t records[RECORD_COUNT];
};

struct shared_signal {
    enum share_kind kind;
    struct region *region;
    struct page *page;
    uint32_t seat;
    int physical_device;

    pthread_mutex_t lock;
    struct share_key key;
    enum {
        PRIVATE,
        EXPORTED,
        OPENED
    } _Atomic role; /* `key` is constant once it is not PRIVATE */
    uint64_t next_search;
    process_identity dead[SEAT_COUNT]; /* the seat's holder, if the last search found it dead */
    _Atomic uint64_t abandoned_since;  /* or 0 */
};

/* Order can leave this process through one signal and come back through another, so for the checker
 * all of them are one. */
static void *outside_world;

static uint32_t seat_of(uint32_t record)
{
    return record % SEAT_COUNT;
}

static bool take_seat(struct shared_signal *signal, bool from_the_dead)
{
    struct page *page = signal->page;
    process_identity self = process_identify(getpid());
    for (uint32_t seat = 1; seat < SEAT_COUNT; seat++) {
        process_identity holder = page->seats[seat];
        if ((from_the_dead ? process_is_alive(holder) : holder != 0) ||
            !atomic_compare_exchange_strong(&page->seats[seat], &holder, self))
            continue;
        for (size_t i = 0; holder && i < RECORD_COUNT; i++)
            if (seat_of(page->records[i]) == seat)
                page->records[i] -= seat;
        signal->seat = seat;
        return true;
    }
    return false;
}

static void release_region(struct region *region)
{
    if (region->flags & REGION_IMPORTED)
        region_end(region);
    else
        block_free(region);
}

/* Takes over the region. */
static aclError join(enum share_kind kind, struct region *region, int physical_device,
                     struct shared_signal **out)
{
    struct shared_signal *signal = calloc(1, sizeof *signal);
    if (!signal) {
        release_region(region);
        return fail_no_memory();
    }
    signal->kind = kind;
    signal->region = region;
    signal->page = (struct page *)(void *)region->base;
    signal->physical_device = physical_device;
    pthread_mutex_init(&signal->lock, NULL);
    if (take_seat(signal, false) || take_seat(signal, true)) {
        *out = signal;
        return ACL_SUCCESS;
    }
    free(signal);
    release_region(region);
    return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "it is open %d times already", SEAT_COUNT - 1);
}

static const struct region_spec page_spec = {.kind = REGION_PINNED,
                                             .device = REGION_NO_DEVICE,
                                             .flags = REGION_INTERNAL,
                                             .requested = sizeof(struct page),
                                             .size = sizeof(struct page)};

aclError signal_create(enum share_kind kind, const struct device *device,
                       struct shared_signal **out)
{
    struct region *region;
    aclError err = heap_allocate(&page_spec, &region);
    if (err)
        return err;
    memset(region->base, 0, sizeof(struct page));
    return join(kind, region, device->logic_id, out);
}

aclError signal_export(struct shared_signal *signal, bool to_anyone, struct share_key *key)
{
    struct share_offer offer = {.kind = signal->kind,
                                .region = signal->region,
                                .terms = {sizeof(struct page), signal->physical_device, 0},
                                .to_anyone = to_anyone};
    aclError err = ACL_SUCCESS;
    pthread_mutex_lock(&signal->lock);
    if (signal->role == PRIVATE && !(err = share_export(&offer, &signal->key)))
        signal->role = EXPORTED;
    *key = signal->key;
    pthread_mutex_unlock(&signal->lock);
    return err;
}

aclError signal_open(enum share_kind kind, const struct share_key *key, struct device *importer,
                     bool enables_peer, struct shared_signal **out)
{
    struct share_lease lease;
    aclError err = share_import(kind, key, ACL_ERROR_RT_DRV_INTERNAL_ERROR, &lease);
    if (err)
        return err;
    int owner = import_owner(&lease, importer->id, enables_peer);
    struct region *region;
    if ((err = import_map(&lease, page_spec, false, &region)))
        return err;
    if (!device_reaches(importer, owner)) {
        region_end(region);
        return fail(ACL_ERROR_RT_DRV_INTERNAL_ERROR,
                    "it belongs to device %d; call aclrtDeviceEnablePeerAccess first, or import it "
                    "with the ENABLE_PEER_ACCESS flag",
                    owner);
    }
    if ((err = join(kind, region, lease.terms.physical_device, out)))
        return err;
    (*out)->key = *key;
    (*out)->role = OPENED;
    return ACL_SUCCESS;
}

void signal_close(struct shared_signal *signal)
{
    if (!signal)
        return;
    bool owes_records = false;
    for (size_t i = 0; i < RECORD_COUNT; i++)
        owes_records |= seat_of(signal->page->records[i]) == signal->seat;
    signal->page->seats[signal->seat] = owes_records ? DEPARTED : 0;
    release_region(signal->region);
    pthread_mutex_destroy(&signal->lock);
    free(signal);
}

const struct share_key *signal_exported_key(const struct shared_signal *signal)
{
    return signal && signal->role == EXPORTED ? &signal->key : NULL;
}

bool signal_belongs_to(const struct shared_signal *signal, const struct device *device)
{
    return signal->physical_device == device->logic_id;
}

static bool has_nobody_left(const struct shared_signal *signal, bool others_died)
{
    if (signal->role != EXPORTED)
        return true;
    enum share_audience audience = share_audience(signal->kind, &signal->key);
    return audience == SHARE_LISTED_ALL_DEAD || (audience == SHARE_UNLISTED && others_died);
}

static void find_dead_holders_locked(struct shared_signal *signal)
{
    uint64_t now = clock_now();
    if (now < signal->next_search)
        return;
    signal->next_search = now + SEARCH_INTERVAL;
    bool others_live = false;
    bool others_died = false;
    for (uint32_t seat = 1; seat < SEAT_COUNT; seat++) {
        process_identity holder = seat == signal->seat ? 0 : signal->page->seats[seat];
        bool alive = holder && holder != signal->dead[seat] && process_is_alive(holder);
        signal->dead[seat] = alive ? 0 : holder;
        others_live |= alive;
        others_died |= holder && !alive;
    }
    if (others_live || !has_nobody_left(signal, others_died))
        signal->abandoned_since = 0;
    else if (!signal->abandoned_since)
        signal->abandoned_since = now;
}

uint64_t signal_take_ticket(struct shared_signal *signal)
{
    for (uint32_t i = 0; i < RECORD_COUNT; i++) {
        uint32_t idle = signal->page->records[i];
        uint32_t pending = idle + SEAT_COUNT + signal->seat;
        if (!seat_of(idle) &&
            atomic_compare_exchange_strong(&signal->page->records[i], &idle, pending))
            return (uint64_t)pending << 32 | i;
    }
    return 0;
}

static _Atomic uint32_t *record_of(const struct shared_signal *signal, uint64_t ticket)
{
    return &signal->page->records[(uint32_t)ticket % RECORD_COUNT];
}

void signal_publish_ticket(struct shared_signal *signal, uint64_t ticket)
{
    signal->page->latest_ticket = ticket;
}

void signal_complete_ticket(struct shared_signal *signal, uint64_t ticket)
{
    *record_of(signal, ticket) -= signal->seat;
}

uint64_t signal_latest_ticket(const struct shared_signal *signal)
{
    return signal->page->latest_ticket;
}

static bool seat_is_dead(struct shared_signal *signal, uint32_t seat)
{
    pthread_mutex_lock(&signal->lock);
    find_dead_holders_locked(signal);
    bool dead = signal->dead[seat] && signal->dead[seat] == signal->page->seats[seat];
    pthread_mutex_unlock(&signal->lock);
    return dead;
}

enum ticket_state signal_ticket_state(struct shared_signal *signal, uint64_t ticket)
{
    uint32_t pending = (uint32_t)(ticket >> 32);
    if (!ticket || *record_of(signal, ticket) != pending)
        return TICKET_COMPLETE;
    if (!seat_is_dead(signal, seat_of(pending)))
        return TICKET_PENDING;
    /* Completing the record may have been the last thing that it did. */
    return *record_of(signal, ticket) == pending ? TICKET_LOST : TICKET_COMPLETE;
}

void signal_release_order(void)
{
    observe(released, &outside_world);
}

void signal_acquire_order(void)
{
    observe(acquired, &outside_world);
}

void signal_set(struct shared_signal *signal)
{
    signal->page->bit = 1;
}

bool signal_take(struct shared_signal *signal)
{
    if (!atomic_exchange(&signal->page->bit, 0))
        return false;
    signal->abandoned_since = 0;
    return true;
}

bool signal_is_abandoned(struct shared_signal *signal)
{
    pthread_mutex_lock(&signal->lock);
    find_dead_holders_locked(signal);
    pthread_mutex_unlock(&signal->lock);
    uint64_t since = signal->abandoned_since;
    return since && clock_now() - since > ABANDONMENT_DELAY && !signal->page->bit;
}
