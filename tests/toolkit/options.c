#include "support/harness.h"

#include "base/options.h"
#include "core/process/chip.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static char why[512];

static struct options with(const char *variable, const char *value)
{
    struct options options;
    setenv(variable, value, true);
    if (!options_read(&options, why, sizeof why))
        fail_msg("%s", why);
    return options;
}

TEST(an_empty_variable_leaves_the_default)
{
    struct options options = with("BELAY_DEVICES", "");
    assert_int_equal(options.devices, 8);
    assert_string_equal(options.chip, "Ascend910B3");
    assert_int_equal(options.schedule, SCHEDULE_EAGER);
    assert_false(options.check || options.strict || options.summary || options.trace);
}

TEST(threads_follow_the_affinity_mask)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(with("BELAY_THREADS", "").threads, 1);
    assert_int_equal(with("BELAY_THREADS", "12").threads, 12);
}

static const struct {
    const char *text;
    uint64_t bytes;
} sizes[] = {
    {"512M", 512 << 20},    {"64G", 64ULL << 30}, {"1.5g", 3 << 29},    {" 2 GiB\r", 1ULL << 31},
    {"1024KB", 1ULL << 20}, {"1T", 1ULL << 40},   {"1048576", 1 << 20},
};

TEST_ROWS(memory_is_read_as_people_write_it, sizes)
{
    struct options options = with("BELAY_MEMORY", row->text);
    assert_int_equal(chip_memory(chips, &options), row->bytes);
}

TEST(a_timeout_may_have_decimals)
{
    assert_int_equal(with("BELAY_HANG_TIMEOUT", "0.05").hang_timeout_ns, 50000000);
    assert_int_equal(with("BELAY_HANG_TIMEOUT", "30s").hang_timeout_ns, 30000000000);
}

TEST(a_random_schedule_takes_a_seed)
{
    struct options options = with("BELAY_SCHEDULE", "random:18446744073709551615");
    assert_int_equal(options.schedule, SCHEDULE_RANDOM);
    assert_true(options.seed_given && options.seed == UINT64_MAX);
    assert_false(with("BELAY_SCHEDULE", "random").seed_given);
    assert_int_equal(with("BELAY_SCHEDULE", "Lazy").schedule, SCHEDULE_LAZY);
}

TEST(fail_rules_keep_their_order)
{
    struct options options = with("BELAY_FAIL", "aclrtMalloc:3=207001, kernel : 1 = -1");
    assert_int_equal(options.fail_rule_count, 2);
    assert_string_equal(options.fail_rules[0].call, "aclrtMalloc");
    assert_int_equal(options.fail_rules[0].nth, 3);
    assert_int_equal(options.fail_rules[0].code, 207001);
    assert_string_equal(options.fail_rules[1].call, "kernel");
    assert_int_equal(options.fail_rules[1].code, -1);
}

TEST(a_switch_can_be_turned_off)
{
    assert_true(with("BELAY_CHECK", "true").check);
    assert_false(with("BELAY_CHECK", "0").check);
    assert_false(with("BELAY_CHECK", "OFF").check);
}

#define EIGHT_RULES "a:1=1,a:2=1,a:3=1,a:4=1,a:5=1,a:6=1,a:7=1,a:8=1,"

static const struct {
    const char *variable, *text, *advice;
} refusals[] = {
    {"BELAY_DEVICES", "0", "1 to 64"},
    {"BELAY_DEVICES", "65", "1 to 64"},
    {"BELAY_DEVICES", "-1", "1 to 64"},
    {"BELAY_DEVICES", "2,3", "1 to 64"},
    {"BELAY_DEVICES", "18446744073709551617", "1 to 64"},
    {"BELAY_THREADS", "1025", "1 to 1024"},
    {"BELAY_MEMORY", "64", "512M"},
    {"BELAY_MEMORY", "1,5G", "512M"},
    {"BELAY_MEMORY", "2T", "1T"},
    {"BELAY_SCHEDULE", "lazy:1", "eager, lazy, random"},
    {"BELAY_SCHEDULE", "random:", "eager, lazy, random"},
    {"BELAY_FAIL", "aclrtMalloc=1", "CALL:N=CODE"},
    {"BELAY_FAIL", "aclrtMalloc:0=1", "N from 1"},
    {"BELAY_FAIL", "aclrtMalloc:1=0", "CODE not 0"},
    {"BELAY_FAIL", "aclrtMalloc:1=2147483648", "CALL:N=CODE"},
    {"BELAY_FAIL", EIGHT_RULES EIGHT_RULES EIGHT_RULES EIGHT_RULES "a:9=1", "up to 32"},
    {"BELAY_HANG_TIMEOUT", "0", "above 0"},
    {"BELAY_HANG_TIMEOUT", "5m", "seconds"},
    {"BELAY_CHECK", "2", "1 or 0"},
    {"BELAY_TRACE", " ", "a file name"},
};

TEST_ROWS(a_bad_value_is_refused_with_advice, refusals)
{
    struct options options;
    setenv(row->variable, row->text, true);
    assert_false(options_read(&options, why, sizeof why));
    assert_contains(why, row->variable);
    assert_contains(why, row->advice);
}

TEST(a_chip_is_found_however_it_is_spelled)
{
    assert_string_equal(chip_find("ascend910b4")->name, "Ascend910B4");
    assert_string_equal(chip_find("910B4-1")->name, "Ascend910B4-1");
}

TEST(an_unknown_chip_is_refused_with_every_name)
{
    struct options options = with("BELAY_CHIP", "Ascend910");
    assert_null(chip_select(&options, why, sizeof why));
    for (size_t i = 0; i < chip_count; i++)
        assert_contains(why, chips[i].name);
}
