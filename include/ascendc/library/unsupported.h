// Parts of Ascend C that Belay does not run yet. Only names that a kernel would not choose for
// itself are claimed.
#pragma once

#include "stop.h"
#include "tensor.h"

#define Mmad BELAY_NO_CUBE
#define MmadParams BELAY_NO_CUBE
#define Fixpipe BELAY_NO_CUBE
#define FixpipeParams BELAY_NO_CUBE
#define FixpipeParamsV220 BELAY_NO_CUBE
#define LoadData2DParams BELAY_NO_CUBE
#define LoadData2dParams BELAY_NO_CUBE
#define LoadData3DParamsV2 BELAY_NO_CUBE
#define Nd2NzParams BELAY_NO_CUBE
#define CrossCoreSetFlag BELAY_NO_CUBE
#define CrossCoreWaitFlag BELAY_NO_CUBE
#define REGIST_MATMUL_OBJ BELAY_NO_CUBE
#define TCubeTiling BELAY_NO_CUBE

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

namespace AscendC
{

template <class T, class... Rest>
void LoadData(belay::Local<T>, const Rest &...)
{
    static_assert(sizeof(T) == 0, "this kernel uses the cube unit, which Belay does not run yet");
}

} // namespace AscendC
