/* Any bytes are either a suppression file that can be matched against, or refused with a reason. */
#include "check/report/suppress.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct frame frame = {.function = "ns::Pool::operator[]",
                                       .file = "/src/pool.cpp",
                                       .line = 42,
                                       .module = "libpool.so",
                                       .offset = 1};
    struct suppressions suppressions;
    char why[512] = "";
    bool parsed = suppressions_parse(data, size, &suppressions, why, sizeof(why));
    assert(parsed == !why[0]);
    for (enum finding_kind kind = 0; kind <= FINDING_MISUSE; kind++)
        assert(!suppressions_match(&suppressions, kind, &frame) || suppressions.count > 0);
    suppressions_free(&suppressions);
    return 0;
}
