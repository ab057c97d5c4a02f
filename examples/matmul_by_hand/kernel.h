// C = A * transpose(B) on the cube unit, step by step: GM to L1, L1 to L0, Mmad, and Fixpipe.
// The kernel declares no type. It has only cube instructions, so it runs on cube cores.
#pragma once

#include "kernel_operator.h"

namespace by_hand
{
using namespace AscendC;

constexpr uint32_t TILE_M = 128, TILE_N = 256, TILE_K = 64;

// Brings `rows` by `terms` elements through L1 into L0A or L0B.
template <TPosition l1, TPosition l0>
class Loader
{
public:
    __aicore__ Loader(TPipe &pipe, __gm__ half *matrix, uint32_t most_rows, uint16_t k) : pitch(k)
    {
        gm.SetGlobalBuffer(matrix);
        pipe.InitBuffer(outer, 2, most_rows * TILE_K * sizeof(half));
        pipe.InitBuffer(inner, 2, most_rows * TILE_K * sizeof(half));
    }

    __aicore__ LocalTensor<half> Load(uint32_t top, uint16_t rows, uint32_t left, uint16_t terms)
    {
        const uint16_t down = DivCeil(rows, 16), across = DivCeil(terms, 16);
        LocalTensor<half> staged = outer.template AllocTensor<half>();
        DataCopy(staged, gm[top * pitch + left],
                 Nd2NzParams(1, rows, terms, 0, pitch, down * 16, 1, 0));
        outer.EnQue(staged);
        staged = outer.template DeQue<half>();

        // L1 holds the fractals column by column, as L0B wants them. L0A wants them row by row.
        LocalTensor<half> ready = inner.template AllocTensor<half>();
        if (l0 == TPosition::B2)
            LoadData(ready, staged, LoadData2DParams(0, down * across, 1, 0, 0, false, 0));
        for (uint16_t i = 0; l0 == TPosition::A2 && i < down; i++)
            LoadData(ready[i * across * 256], staged,
                     LoadData2DParams(i, across, down, 0, 0, false, 0));
        outer.FreeTensor(staged);
        inner.EnQue(ready);
        return inner.template DeQue<half>();
    }

    __aicore__ void Free(LocalTensor<half> &ready) { inner.FreeTensor(ready); }

private:
    GlobalTensor<half> gm;
    uint16_t pitch;
    TQue<l1, 1> outer;
    TQue<l0, 1> inner;
};

__global__ __aicore__ void multiply(__gm__ half *a, __gm__ half *b, __gm__ float *c, uint32_t m,
                                    uint32_t n, uint32_t k)
{
    TPipe pipe;
    Loader<TPosition::A1, TPosition::A2> lefts(pipe, a, TILE_M, k);
    Loader<TPosition::B1, TPosition::B2> rights(pipe, b, TILE_N, k);
    TQue<TPosition::CO1, 1> results;
    pipe.InitBuffer(results, 1, TILE_M * TILE_N * sizeof(float));
    GlobalTensor<float> cGm;
    cGm.SetGlobalBuffer(c);

    const uint32_t across = DivCeil(n, TILE_N), tiles = DivCeil(m, TILE_M) * across;
    for (uint32_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
        const uint32_t top = tile / across * TILE_M, left = tile % across * TILE_N;
        const uint16_t rows = min(TILE_M, m - top), columns = min(TILE_N, n - left);
        LocalTensor<float> sums = results.AllocTensor<float>();
        for (uint32_t first = 0; first < k; first += TILE_K) {
            const uint16_t terms = min(TILE_K, k - first);
            LocalTensor<half> x = lefts.Load(top, rows, first, terms);
            LocalTensor<half> y = rights.Load(left, columns, first, terms);
            // Rounding the rows up keeps clear of m = 1, for which Mmad reads another layout.
            Mmad(sums, x, y, MmadParams(AlignUp(rows, 16), columns, terms, 0, false, first == 0));
            PipeBarrier<PIPE_M>(); // a small product could overtake the one before
            lefts.Free(x);
            rights.Free(y);
        }
        results.EnQue(sums);
        sums = results.DeQue<float>();
        Fixpipe(cGm[top * n + left], sums,
                FixpipeParamsV220(columns, rows, AlignUp(rows, 16), n, false));
        results.FreeTensor(sums);
    }
}

} // namespace by_hand
