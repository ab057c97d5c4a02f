/* The state that aclInit and aclFinalize keep. Only the dump calls depend on it. */
#pragma once

#include <stdbool.h>

bool is_initialized(void);
