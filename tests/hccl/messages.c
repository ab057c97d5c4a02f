/* What a rank accepts from another host. */
#include "comm/message.h"
#include "support/harness.h"

TEST(a_message_that_is_cut_short_or_out_of_range_is_refused)
{
    struct message message = {.version = MESSAGE_VERSION, .kind = MESSAGE_SEAT};
    assert_false(message_read(&message, sizeof(message) - 1, &(struct message){0}));
    assert_null(message_fault(&message, sizeof(struct profile)));
    assert_string_equal(message_fault(&message, sizeof(struct profile) - 1), "is truncated");
    message.kind = MESSAGE_PIPE;
    assert_string_equal(message_fault(&message, PIPE_UNIT + 1), "is truncated");
    assert_string_equal(message_fault(&message, MESSAGE_MAX_DATA + PIPE_UNIT), "is too long");
    message.lane = LANE_COUNT;
    assert_contains(message_fault(&message, 0), "out of range");
    message.version++;
    assert_contains(message_fault(&message, 0), "different release");
}
