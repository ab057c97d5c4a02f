/*
 * The rest of the system calls that may be given an address on a watched page. What they touch is
 * not known, so nothing is checked: the pages are kept open for as long as the call lasts.
 */
#pragma once

#include "check/host/imports.h"

extern const struct import_patches other_call_patches;
