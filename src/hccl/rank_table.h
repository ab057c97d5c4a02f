/* Rank tables: the JSON files that say which device of which server each rank has. */
#pragma once

#include "acl/acl_base.h"
#include "comm/seat.h"

struct rank_table {
    uint32_t size, server_count;
    struct table_rank {
        uint32_t server, device;
    } ranks[COMM_MAX_RANKS];
    /* Of rank 0's server. A device's own address is never read. */
    char root_host[68];
    uint16_t root_port; /* 0 if the table has none */
    uint64_t digest;    /* equal for tables that mean the same */
};

/* Fails with HCCL_E_PARA, naming the field. */
aclError rank_table_parse(const char *text, size_t size, struct rank_table *out);
aclError rank_table_read(const char *path, struct rank_table *out);
