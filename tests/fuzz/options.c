/* Any text, given to every option, is either within the option's limits or refused with advice. */
#include "base/options.h"
#include "core/process/chip.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void check_limits(const struct options *options)
{
    assert(options->devices >= 1 && options->devices <= OPTIONS_MAX_DEVICES);
    assert(options->threads >= 1 && options->threads <= OPTIONS_MAX_THREADS);
    assert(options->memory <= UINT64_C(1) << 40);
    assert(options->fail_rule_count <= OPTIONS_MAX_FAIL_RULES);
    for (size_t i = 0; i < options->fail_rule_count; i++) {
        const struct fail_rule *rule = &options->fail_rules[i];
        assert(memchr(rule->call, '\0', sizeof rule->call) && rule->nth > 0 && rule->code != 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        struct options options = {.devices = 1, .threads = 1, .chip = chips[0].name};
        char why[512];
        if (!option_apply(spec, spec->variable, text, &options, why, sizeof why))
            assert(strstr(why, spec->accepted));
        if (!chip_select(&options, why, sizeof why))
            assert(strstr(why, chips[chip_count - 1].name));
        check_limits(&options);
    }
    free(text);
    return 0;
}
