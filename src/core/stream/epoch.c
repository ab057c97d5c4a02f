#include "core/stream/epoch.h"

_Alignas(CACHE_LINE) _Atomic uint64_t epoch_now = 1;

/*
 * The streams that may have work. One is pushed on `incoming`, with no lock, when it takes a task,
 * and stays until a walk finds it idle; so a stream in steady use costs nothing here.
 */
static struct {
    _Alignas(CACHE_LINE) struct stream *_Atomic incoming;
    atomic_uint count;
    pthread_mutex_t mutex;
    struct stream *first;
} tracked = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void epoch_track_locked(struct stream *stream)
{
    if (likely(stream->tracked))
        return;
    stream->tracked = true;
    object_retain(&stream->object);
    tracked.count++;
    struct stream *others = load_relaxed(&tracked.incoming);
    do
        stream->next_tracked = others;
    while (!atomic_compare_exchange_weak(&tracked.incoming, &others, stream));
}

static bool has_work(const struct stream *stream)
{
    return stream->state != STREAM_IDLE || stream->published != stream->submitted;
}

/* On success, `*link` has moved on to the next stream. */
static bool untrack_if_idle(struct stream **link)
{
    struct stream *stream = *link;
    if (has_work(stream))
        return false;
    spin_lock(&stream->lock);
    bool idle = !has_work(stream);
    if (idle) {
        *link = stream->next_tracked;
        stream->tracked = false;
    }
    spin_unlock(&stream->lock);
    if (idle) {
        tracked.count--;
        object_release(&stream->object);
    }
    return idle;
}

void epoch_for_each_stream(void (*visit)(struct stream *stream, void *argument), void *argument)
{
    if (!tracked.count)
        return;
    pthread_mutex_lock(&tracked.mutex);
    bool took_incoming = false;
    for (struct stream **link = &tracked.first; *link || !took_incoming;) {
        if (!*link) {
            *link = atomic_exchange(&tracked.incoming, NULL);
            took_incoming = true;
        } else if (!untrack_if_idle(link)) {
            visit(*link, argument);
            link = &(*link)->next_tracked;
        }
    }
    pthread_mutex_unlock(&tracked.mutex);
}

uint64_t epoch_advance(void)
{
    return epoch_now++;
}

static void lower_to_epoch(struct stream *stream, void *oldest)
{
    uint64_t epoch = stream->epoch;
    *(uint64_t *)oldest = MIN(*(uint64_t *)oldest, epoch);
}

static NOINLINE uint64_t oldest_of_tracked(void)
{
    uint64_t oldest = UINT64_MAX;
    epoch_for_each_stream(lower_to_epoch, &oldest);
    return oldest;
}

uint64_t epoch_oldest(void)
{
    return unlikely(tracked.count) ? oldest_of_tracked() : UINT64_MAX;
}

bool epoch_has_streams(void)
{
    return tracked.count;
}
