// Parts of Ascend C that Belay does not run yet. Only names that a kernel would not choose for
// itself are claimed.
#pragma once

#include "stop.h"
#include "tensor.h"

#define Simt BELAY_NO_SIMT
#define MicroAPI BELAY_NO_REGISTERS
#define RegTensor BELAY_NO_REGISTERS

// NOLINTBEGIN(bugprone-reserved-identifier)
#undef __simt_vf__
#define __simt_vf__ BELAY_NO_SIMT
#undef __simt_callee__
#define __simt_callee__ BELAY_NO_SIMT
#undef __simd_vf__
#define __simd_vf__ BELAY_NO_REGISTERS
#undef __simd_callee__
#define __simd_callee__ BELAY_NO_REGISTERS
#undef __VEC_SCOPE__
#define __VEC_SCOPE__ BELAY_NO_REGISTERS
// NOLINTEND(bugprone-reserved-identifier)
