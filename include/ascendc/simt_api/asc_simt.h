// Belay does not run SIMT yet. Including this is fine, and using it is one error.
#pragma once

#include "../kernel_operator.h"

#define asc_vf_call BELAY_NO_SIMT
#define asc_syncthreads BELAY_NO_SIMT
