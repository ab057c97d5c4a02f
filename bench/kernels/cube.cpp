// A half product of 1024 cubed on the cube unit, beside the float32 aclnnMm. Each is the best of
// many.
#include <algorithm>
#include <vector>

#define ASCENDC_CUBE_ONLY
#include "../../examples/matmul_by_hand/kernel.h"
#include "acl/acl.h"
#include "aclnnop/aclnn_mm.h"
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"

extern "C" {
#include "support/measure.h"
}

constexpr int32_t SIDE = 1024, ELEMENTS = SIDE * SIDE, CORES = 20;

__global__ __aicore__ void with_matmul(half *a, half *b, float *c, TCubeTiling t)
{
    using namespace AscendC;
    using Input = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    Matmul<Input, Input, MatmulType<TPosition::GM, CubeFormat::ND, float>> mm;
    TPipe pipe;
    REGIST_MATMUL_OBJ(&pipe, nullptr, mm, &t);
    const int64_t down = t.M / t.singleCoreM;
    const int64_t top = block_idx % down * t.singleCoreM, left = block_idx / down * t.singleCoreN;
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> cGm;
    aGm.SetGlobalBuffer(a + top * t.Ka);
    bGm.SetGlobalBuffer(b + left);
    cGm.SetGlobalBuffer(c + top * t.N + left);
    mm.SetTensorA(aGm);
    mm.SetTensorB(bGm);
    mm.IterateAll(cGm);
}

template <class T>
static T *filled(T value)
{
    const std::vector<T> values(ELEMENTS, value);
    const size_t size = ELEMENTS * sizeof(T);
    void *block;
    MUST(aclrtMalloc(&block, size, ACL_MEM_MALLOC_HUGE_FIRST));
    MUST(aclrtMemcpy(block, size, values.data(), size, ACL_MEMCPY_HOST_TO_DEVICE));
    return static_cast<T *>(block);
}

// In GFLOP/s. The step multiplies two matrices of ones into the block that it is given.
template <class Step>
static double speed_of(Step step)
{
    float *c = filled(0.0F);
    double best = 1e9;
    for (int trial = 0; trial < 20; trial++) {
        const double start = bench_now();
        step(c);
        MUST(aclrtSynchronizeDevice());
        best = std::min(best, bench_now() - start);
    }
    std::vector<float> sums(ELEMENTS);
    MUST(aclrtMemcpy(sums.data(), ELEMENTS * 4, c, ELEMENTS * 4, ACL_MEMCPY_DEVICE_TO_HOST));
    MUST(std::count(sums.begin(), sums.end(), SIDE) != ELEMENTS);
    return 2e-9 * SIDE * ELEMENTS / best;
}

static void run_operator(float *ones, float *c)
{
    const int64_t dims[] = {SIDE, SIDE}, strides[] = {SIDE, 1};
    aclTensor *in = aclCreateTensor(dims, 2, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, dims, 2, ones);
    aclTensor *out = aclCreateTensor(dims, 2, ACL_FLOAT, strides, 0, ACL_FORMAT_ND, dims, 2, c);
    static void *const workspace = filled(0.0);
    uint64_t size;
    aclOpExecutor *executor;
    MUST(aclnnMmGetWorkspaceSize(in, in, out, 1, &size, &executor));
    MUST(size > ELEMENTS * sizeof(double));
    MUST(aclnnMm(workspace, size, executor, nullptr));
    MUST(aclDestroyTensor(in));
    MUST(aclDestroyTensor(out));
}

int main()
{
    namespace host = matmul_tiling;
    host::MultiCoreMatmulTiling planner;
    planner.SetDim(CORES);
    planner.SetAType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT16);
    planner.SetBType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT16);
    planner.SetOrgShape(SIDE, SIDE, SIDE);
    TCubeTiling tiling;
    MUST(planner.GetTiling(tiling) != 0);

    MUST(aclrtSetDevice(0));
    float *ones = filled(1.0F);
    half *a = filled(half(1)), *b = filled(half(1));
    const double whole = speed_of([&](float *c) { run_operator(ones, c); });
    const double object =
        speed_of([&](float *c) { with_matmul<<<tiling.usedCoreNum>>>(a, b, c, tiling); });
    const double by_hand =
        speed_of([&](float *c) { by_hand::multiply<<<CORES>>>(a, b, c, SIDE, SIDE, SIDE); });
    printf("| Product of 1024 cubed | GFLOP/s | Share of aclnnMm |\n|---|---|---|\n");
    printf("| float32 aclnnMm | %.0f | |\n", whole);
    printf("| half Matmul | %.0f | %.2f |\n", object, object / whole);
    printf("| half, by hand | %.0f | %.2f |\n", by_hand, by_hand / whole);
}
