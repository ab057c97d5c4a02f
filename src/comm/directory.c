#include "comm/directory.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"

/* Ranks that share a host need no answer, and may stop asking. */
#define FORGOTTEN_AFTER (600 * SECOND)

struct directory {
    struct list link;
    struct meeting_key key;
    uint64_t last_asked;
    uint32_t size, count, served;
    char refusal[REFUSAL_MAX];
    struct entry {
        uint32_t rank;
        bool is_served;
        struct member member;
    } *entries; /* in the order of arrival */
};

static struct list directories = LIST_INIT(directories);

static void close_directory(struct directory *directory)
{
    list_remove(&directory->link);
    free(directory->entries);
    free(directory);
}

bool directory_open(const struct meeting_key *key)
{
    list_for_each (struct directory, old, &directories, link) {
        if (old->last_asked && clock_now() - old->last_asked > FORGOTTEN_AFTER)
            close_directory(old);
    }
    struct directory *directory = calloc(1, sizeof(*directory));
    if (directory) {
        directory->key = *key;
        list_append(&directories, &directory->link);
    }
    return directory;
}

/* NULL if the rank does not fit, which then goes for all. */
static struct entry *enter(struct directory *directory, uint32_t rank, const struct member *member)
{
    if (!directory->entries && member->size <= COMM_MAX_RANKS && rank < member->size) {
        directory->size = member->size;
        directory->entries = calloc(member->size, sizeof(*directory->entries));
    }
    if (*directory->refusal || !directory->entries)
        return NULL;
    if (member->size != directory->size || rank >= directory->size) {
        APPEND(directory->refusal,
               "the ranks disagree on their number: rank %u says %u, and an earlier one said %u",
               rank, member->size, directory->size);
        return NULL;
    }
    struct entry *entry = directory->entries;
    while (entry < directory->entries + directory->count && entry->rank != rank)
        entry++;
    if (entry == directory->entries + directory->count)
        directory->entries[directory->count++] = (struct entry){.rank = rank, .member = *member};
    if (member_identity(&entry->member) == member_identity(member))
        return entry;
    APPEND(directory->refusal, "rank %u is given twice, in processes %d and %d", rank,
           process_pid(entry->member.process), process_pid(member->process));
    return NULL;
}

static void reply(struct endpoint *sender, const struct message *join, struct message answer,
                  const void *payload, size_t size)
{
    answer.version = MESSAGE_VERSION;
    answer.key = join->key;
    answer.to = join->from;
    ucx_send(sender, &answer, sizeof(answer), payload, size, NULL);
}

static void refuse(struct endpoint *sender, const struct message *join, const char *why)
{
    reply(sender, join, (struct message){.kind = MESSAGE_REFUSAL}, why, strlen(why));
}

static void serve(struct directory *directory, const struct message *join,
                  const struct member *member, struct endpoint *sender)
{
    directory->last_asked = clock_now();
    struct entry *asker = enter(directory, join->from, member);
    if (!asker) {
        refuse(sender, join,
               *directory->refusal ? directory->refusal : "the root's host is out of memory");
        return;
    }
    for (uint64_t i = join->position; i < directory->count; i++) {
        const struct entry *entry = &directory->entries[i];
        reply(sender, join,
              (struct message){.kind = MESSAGE_MEMBER, .from = entry->rank, .position = i},
              &entry->member, sizeof(entry->member));
    }
    if (directory->count == directory->size && !asker->is_served) {
        asker->is_served = true;
        if (++directory->served == directory->size)
            close_directory(directory);
    }
}

void directory_answer(const struct message *join, const void *payload, size_t size,
                      struct endpoint *sender)
{
    list_for_each (struct directory, directory, &directories, link) {
        if (directory->key.name != join->key.name)
            continue;
        const char *fault = message_fault(join, size);
        char why[REFUSAL_MAX] = "";
        struct member member;
        if (!same_token(&directory->key, &join->key))
            APPEND(why, "the root refused this rank's token, which is not that of its root info");
        else if (fault)
            APPEND(why, "the root refused this rank's message, which %s", fault);
        if (*why)
            refuse(sender, join, why);
        else
            serve(directory, join, memcpy(&member, payload, sizeof(member)), sender);
        return;
    }
}
