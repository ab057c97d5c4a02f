#include "support/harness.h"

#include <securec.h>

TEST(a_fill_stops_at_the_destination_size)
{
    char text[] = "abcdef";
    assert_int_equal(memset_s(text, 4, 'x', 2), EOK);
    assert_string_equal(text, "xxcdef");
    assert_int_equal(memset_s(text, 4, 'y', 5), ERANGE_AND_RESET);
    assert_string_equal(text, "yyyyef");
    assert_int_equal(memset_s(NULL, 4, 0, 1), EINVAL);
    assert_int_equal(memset_s(text, (size_t)-1, 0, 1), ERANGE);
}

TEST(a_refused_copy_clears_the_destination)
{
    char text[] = "abcdef";
    assert_int_equal(memcpy_s(text, 4, "12", 2), EOK);
    assert_int_equal(memmove_s(text + 1, 3, text, 3), EOK);
    assert_string_equal(text, "112cef");
    assert_int_equal(memcpy_s(text + 1, 3, text, 3), EOVERLAP_AND_RESET);
    assert_memory_equal(text, "1\0\0\0ef", sizeof text);
    assert_int_equal(memcpy_s(text, 5, "123456", 6), ERANGE_AND_RESET);
    assert_memory_equal(text, "\0\0\0\0\0f", sizeof text);
    assert_int_equal(memcpy_s(text, 4, NULL, 1), EINVAL_AND_RESET);
}

TEST(a_string_that_does_not_fit_is_refused)
{
    char text[6];
    assert_int_equal(strncpy_s(text, sizeof text, "abcdefgh", 2), EOK);
    assert_int_equal(strcat_s(text, sizeof text, "12"), EOK);
    assert_int_equal(strncat_s(text, sizeof text, "345", 1), EOK);
    assert_string_equal(text, "ab123");
    assert_int_equal(strcat_s(text, sizeof text, "4"), ERANGE_AND_RESET);
    assert_string_equal(text, "");
    assert_int_equal(strcpy_s(text, sizeof text, "123456"), ERANGE_AND_RESET);
}

TEST(formatting_is_cut_short_only_by_a_count)
{
    char text[6];
    assert_int_equal(sprintf_s(text, sizeof text, "%d", 12345), 5);
    assert_string_equal(text, "12345");
    assert_int_equal(sprintf_s(text, sizeof text, "%d", 123456), -1);
    assert_string_equal(text, "");
    assert_int_equal(snprintf_s(text, sizeof text, 3, "%d", 123456), -1);
    assert_string_equal(text, "123");
}
