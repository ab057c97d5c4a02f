/* `belay info`: the version, the virtual devices, and what this host lets Belay detect. */
#pragma once

#include "tools/cli.h"

void info_print(const struct setup *setup);
