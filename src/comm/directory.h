/*
 * A directory tells the ranks of a new communicator where the others are. Each asks again and again
 * until it knows all. Under the mutex of network.c.
 */
#pragma once

#include "comm/message.h"
#include "comm/ucx.h"

bool directory_open(const struct meeting_key *key);

/* A key that has no directory gets no answer, since one may be about to open. */
void directory_answer(const struct message *join, const void *payload, size_t size,
                      struct endpoint *sender);
