/* Device blocks that were imported by key. */
#pragma once

#include "core/memory/sharing/share.h"

/* A repeated import gives the same address, and needs a close of its own. */
aclError ipc_memory_import(const struct share_key *key, int device, bool enables_peer, void **out);

/* False if the key has no open import. */
bool ipc_memory_close(const struct share_key *key);

void ipc_memory_release_device(int device);

/* Marks the imports that their exporters have taken back, so that work queued from now on faults
 * on them. One system call for each exporter. */
void ipc_memory_refresh(void);
