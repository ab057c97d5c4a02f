/* Datasets as the messages of a channel. */
#pragma once

#include "acl/acl_tdt.h"
#include "core/sync/fifo.h"

struct dataset;

aclError dataset_lookup(const acltdtDataset *handle, struct dataset **out);

/* A copy of the items and their data. */
aclError dataset_pack(const struct dataset *dataset, struct message **out);

/* Replaces what the dataset received before. It always takes over the message. */
aclError dataset_unpack(struct dataset *dataset, struct message *message);
