/* The variables through which an Ascend project finds its toolkit. */
#pragma once

#include "core/process/chip.h"

/* The directory that stands where CANN's would, found from this program's own path. */
const char *toolkit_root(void);

/* For a command about to run: Belay replaces whatever toolkit the variables named before. */
void environment_enter(const struct chip *chip);

/* For set_env.sh: shell commands that export the variables, and keep the user's own choices. */
void environment_print(const struct chip *chip);
