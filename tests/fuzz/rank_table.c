/* Any text is either a rank table whose ranks are all in range, or refused. */
#include "hccl/rank_table.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct rank_table table;
    if (rank_table_parse((const char *)data, size, &table))
        return 0;
    assert(table.size >= 1 && table.size <= COMM_MAX_RANKS);
    for (uint32_t rank = 0; rank < table.size; rank++)
        assert(table.ranks[rank].server < table.server_count);
    return 0;
}
