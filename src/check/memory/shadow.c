#include "check/memory/shadow.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "check/own_heap.h"

enum {
    MAX_SEGMENTS = 1 << 17, /* with an origin each, these take about 50 MB */
    LONGEST_WALK = 4,       /* from one landmark to the next */
};

struct segment {
    struct extent extent; /* first, since it is the search key. Its beginning never changes */
    struct segment *before, *after;
    struct shadow *shadow;
    struct list age;       /* in `by_age`, while it has touches */
    struct touch *touches; /* sorted by kind, then slot; one for each pair at most */
    uint32_t count, capacity;
    bool is_landmark;
    struct touch sole_touch; /* what `touches` points at, until there are more */
};

static struct list by_age = LIST_INIT(by_age);
static size_t segment_count;

int extent_compare(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return a->end <= b->begin ? -1 : a->begin >= b->end;
}

static struct segment *segment_create(struct shadow *shadow, struct extent extent)
{
    struct segment *segment = own_heap_resize(NULL, sizeof(*segment));
    *segment = (struct segment){
        .extent = extent, .shadow = shadow, .touches = &segment->sole_touch, .capacity = 1};
    list_init(&segment->age);
    segment_count++;
    return segment;
}

static void reserve_touches(struct segment *segment, uint32_t capacity)
{
    if (capacity <= segment->capacity)
        return;
    bool was_inside = segment->touches == &segment->sole_touch;
    segment->touches =
        own_heap_resize(was_inside ? NULL : segment->touches, capacity * sizeof(struct touch));
    if (was_inside)
        segment->touches[0] = segment->sole_touch;
    segment->capacity = capacity;
}

static void drop_touches(struct segment *segment)
{
    while (segment->count)
        origin_release(segment->touches[--segment->count].origin);
}

static void segment_destroy(struct segment *segment)
{
    drop_touches(segment);
    list_remove(&segment->age);
    if (segment->touches != &segment->sole_touch)
        free(segment->touches);
    free(segment);
    segment_count--;
}

static bool holds(const struct segment *segment, size_t offset)
{
    return segment && segment->extent.begin <= offset && offset < segment->extent.end;
}

struct search {
    size_t offset;
    struct segment *nearest; /* that does not begin after it */
};

/* The tree can only say whether it has the byte, so the nearest landmark is noted on the way. */
static int approach(const void *key, const void *landmark)
{
    struct search *search = (struct search *)key;
    struct segment *segment = (struct segment *)landmark;
    if (search->offset < segment->extent.begin)
        return -1;
    search->nearest = segment;
    return search->offset >= segment->extent.end;
}

/* Landmarks are set only where a search has had far to walk, so access in order sets none. */
static struct segment *search_for(struct shadow *shadow, size_t offset)
{
    struct search search = {offset, shadow->segments};
    (void)tfind(&search, &shadow->landmarks, approach);
    struct segment *segment = search.nearest;
    for (size_t steps = 1; !holds(segment, offset); steps++) {
        segment = segment->after;
        if (steps % LONGEST_WALK == 0)
            segment->is_landmark = tsearch(segment, &shadow->landmarks, extent_compare) != NULL;
    }
    return segment;
}

static struct segment *find(struct shadow *shadow, size_t offset, bool writes)
{
    if (!shadow->segments)
        shadow->segments = segment_create(shadow, (struct extent){0, shadow->size});
    /* Most accesses repeat the last one, or carry on from it. */
    struct segment *segment = shadow->recent[writes];
    for (int step = 0; segment && step < 3; step++, segment = segment->after)
        if (holds(segment, offset))
            return segment;
    return search_for(shadow, offset);
}

/* Returns the second part. */
static struct segment *split(struct segment *first, size_t offset)
{
    struct extent rest = {offset, first->extent.end};
    first->extent.end = offset;
    struct segment *second = segment_create(first->shadow, rest);
    second->before = first;
    second->after = first->after;
    if (first->after)
        first->after->before = second;
    first->after = second;

    if (first->count) {
        reserve_touches(second, first->count);
        second->count = first->count;
        for (uint32_t i = 0; i < first->count; i++) {
            second->touches[i] = first->touches[i];
            origin_retain(first->touches[i].origin);
        }
        list_prepend(&first->age, &second->age);
    }
    return second;
}

static bool have_one_history(const struct segment *a, const struct segment *b)
{
    if (!a || !b || a->count != b->count)
        return false;
    for (uint32_t i = 0; i < a->count; i++) {
        const struct touch *x = &a->touches[i], *y = &b->touches[i];
        if (x->origin != y->origin || x->kind != y->kind || x->pc != y->pc)
            return false;
    }
    return true;
}

/* Returns the segment that now holds its bytes. */
static struct segment *merge_backwards(struct segment *segment)
{
    struct segment *before = segment->before;
    if (!have_one_history(before, segment))
        return segment;
    struct shadow *shadow = segment->shadow;
    if (segment->is_landmark)
        tdelete(segment, &shadow->landmarks, extent_compare);
    before->extent.end = segment->extent.end;
    before->after = segment->after;
    if (segment->after)
        segment->after->before = before;
    for (size_t i = 0; i < countof(shadow->recent); i++)
        if (shadow->recent[i] == segment)
            shadow->recent[i] = before;
    segment_destroy(segment);
    return before;
}

static bool is_write(const struct touch *touch)
{
    return touch->kind <= TOUCH_SIGNAL;
}

static bool is_atomic(const struct touch *touch)
{
    return touch->kind == TOUCH_ATOMIC || touch->kind == TOUCH_SIGNAL;
}

static void forget_oldest(void)
{
    struct segment *segment = list_first(struct segment, &by_age, age);
    for (uint32_t i = 0; i < segment->count && is_write(&segment->touches[i]); i++)
        origin_add_to(segment->touches[i].origin, &segment->shadow->untraced);
    drop_touches(segment);
    list_remove(&segment->age);
    segment = merge_backwards(segment);
    if (segment->after)
        merge_backwards(segment->after);
}

static bool conflicts(const struct visit *visit, const struct touch *earlier)
{
    const struct touch *touch = &visit->touch;
    if ((is_atomic(touch) && is_atomic(earlier)) ||
        origin_follows(visit->position, earlier->origin))
        return false;
    /* What was asked for after a release belongs to the block's next user. */
    return touch->kind != TOUCH_RELEASE ||
           (earlier->kind != TOUCH_RELEASE && !origin_follows(earlier->origin, touch->origin));
}

static void judge(const struct segment *segment, struct visit *visit)
{
    for (uint32_t i = 0; i < segment->count; i++) {
        const struct touch *earlier = &segment->touches[i];
        if (earlier->kind == TOUCH_READ && visit->touch.kind == TOUCH_READ)
            break;
        if (conflicts(visit, earlier))
            visit->conflict(visit, earlier, segment->extent);
    }
}

static uint64_t rank_of(const struct touch *touch)
{
    return (uint64_t)touch->kind << 32 | touch->slot;
}

static void remember(struct segment *segment, const struct touch *touch)
{
    origin_retain(touch->origin);
    if (touch->kind == TOUCH_WRITE)
        drop_touches(segment);

    uint32_t at = 0;
    for (uint32_t end = segment->count; at < end;) {
        uint32_t middle = (at + end) / 2;
        if (rank_of(&segment->touches[middle]) < rank_of(touch))
            at = middle + 1;
        else
            end = middle;
    }

    if (at < segment->count && rank_of(&segment->touches[at]) == rank_of(touch)) {
        origin_release(segment->touches[at].origin);
    } else {
        if (segment->count == segment->capacity)
            reserve_touches(segment, segment->count + segment->count / 2 + 1);
        memmove(&segment->touches[at + 1], &segment->touches[at],
                (segment->count++ - at) * sizeof(*touch));
    }
    segment->touches[at] = *touch;
    list_remove(&segment->age);
    list_append(&by_age, &segment->age);
}

void shadow_touch(struct shadow *shadow, struct visit *visit, struct extent extent)
{
    bool writes = is_write(&visit->touch);
    visit->touch.slot = visit->touch.origin->stamp.slot;
    struct segment *segment = find(shadow, extent.begin, writes);
    if (segment->extent.begin < extent.begin)
        segment = split(segment, extent.begin);

    for (size_t gap = extent.begin;; segment = segment->after) {
        if (segment->extent.end > extent.end)
            split(segment, extent.end);
        size_t end = segment->extent.end;
        bool is_written =
            segment->count && is_write(&segment->touches[0]) &&
            (!visit->since.time || origin_knows(segment->touches[0].origin, visit->since));
        visit->unwritten_bytes += is_written ? 0 : end - segment->extent.begin;
        if (is_written)
            gap = end;
        else if (end - gap > visit->unwritten.end - visit->unwritten.begin)
            visit->unwritten = (struct extent){gap, end};

        judge(segment, visit);
        remember(segment, &visit->touch);
        segment = merge_backwards(segment);
        if (end == extent.end)
            break;
    }
    shadow->recent[writes] = segment;
    if (segment->after)
        merge_backwards(segment->after);
    while (segment_count > MAX_SEGMENTS && !list_is_empty(&by_age))
        forget_oldest();
}

static bool has_signal(const struct segment *segment)
{
    for (uint32_t i = 0; i < segment->count && is_write(&segment->touches[i]); i++)
        if (segment->touches[i].kind == TOUCH_SIGNAL)
            return true;
    return false;
}

bool shadow_add_writers(struct shadow *shadow, struct extent extent, bool is_followed,
                        struct vector_clock **clock)
{
    const struct segment *first = find(shadow, extent.begin, false);
    for (const struct segment *s = first; s && s->extent.begin < extent.end; s = s->after)
        is_followed &= has_signal(s);

    for (const struct segment *s = first; s && s->extent.begin < extent.end; s = s->after)
        for (uint32_t i = 0; i < s->count && is_write(&s->touches[i]); i++)
            if (!is_followed || s->touches[i].kind == TOUCH_ATOMIC)
                origin_add_to(s->touches[i].origin, clock);
    vector_clock_join(clock, shadow->untraced);
    return is_followed;
}

bool shadow_has_writer_beyond(struct shadow *shadow, struct extent extent,
                              const struct vector_clock *clock)
{
    const struct segment *first = find(shadow, extent.begin, false);
    for (const struct segment *s = first; s && s->extent.begin < extent.end; s = s->after)
        for (uint32_t i = 0; i < s->count && is_write(&s->touches[i]); i++)
            if (!vector_clock_knows(clock, s->touches[i].origin->stamp))
                return true;
    return shadow->untraced != NULL;
}

static void keep(void *landmark)
{
    (void)landmark;
}

void shadow_clear(struct shadow *shadow)
{
    tdestroy(shadow->landmarks, keep);
    for (struct segment *segment = shadow->segments, *after; segment; segment = after) {
        after = segment->after;
        segment_destroy(segment);
    }
    vector_clock_release(shadow->untraced);
    *shadow = (struct shadow){.size = shadow->size};
}
