/* The "dump" object of a config file. */
#pragma once

#include <jansson.h>

#include "dump/dump.h"

/* `dump` may be NULL. */
aclError dump_config_parse(const json_t *dump, struct dump_config *out);
