// z = x + y. Each block works through its share in tiles, with two buffers for each operand, so
// that on an NPU one tile is copied while another is added.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 4096;
constexpr uint8_t BUFFER_NUM = 2;

class VectorAdd
{
public:
    __aicore__ VectorAdd(GM_ADDR x, GM_ADDR y, GM_ADDR z)
    {
        xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(x));
        yGm.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(y));
        zGm.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(z));
        pipe.InitBuffer(xQueue, BUFFER_NUM, TILE * sizeof(float));
        pipe.InitBuffer(yQueue, BUFFER_NUM, TILE * sizeof(float));
        pipe.InitBuffer(zQueue, BUFFER_NUM, TILE * sizeof(float));
    }

    __aicore__ void Process(uint32_t begin, uint32_t end)
    {
        for (uint32_t at = begin; at < end; at += TILE) {
            const uint32_t count = end - at < TILE ? end - at : TILE;
            CopyIn(xQueue, xGm[at], count);
            CopyIn(yQueue, yGm[at], count);
            Compute(count);
            CopyOut(zGm[at], count);
        }
    }

private:
    using InQueue = TQue<TPosition::VECIN, BUFFER_NUM>;

    // DataCopyPad is exact. DataCopy would drop a last tile's bytes beyond a multiple of 32.
    __aicore__ static DataCopyExtParams Exactly(uint32_t count)
    {
        return {1, static_cast<uint32_t>(count * sizeof(float)), 0, 0, 0};
    }

    __aicore__ void CopyIn(InQueue &queue, const GlobalTensor<float> &from, uint32_t count)
    {
        LocalTensor<float> tile = queue.AllocTensor<float>();
        DataCopyPad(tile, from, Exactly(count), DataCopyPadExtParams<float>());
        queue.EnQue(tile);
    }

    __aicore__ void Compute(uint32_t count)
    {
        LocalTensor<float> x = xQueue.DeQue<float>();
        LocalTensor<float> y = yQueue.DeQue<float>();
        LocalTensor<float> z = zQueue.AllocTensor<float>();
        Add(z, x, y, count);
        zQueue.EnQue(z);
        xQueue.FreeTensor(x);
        yQueue.FreeTensor(y);
    }

    __aicore__ void CopyOut(const GlobalTensor<float> &to, uint32_t count)
    {
        LocalTensor<float> z = zQueue.DeQue<float>();
        DataCopyPad(to, z, Exactly(count));
        zQueue.FreeTensor(z);
    }

    TPipe pipe;
    InQueue xQueue, yQueue;
    TQue<TPosition::VECOUT, BUFFER_NUM> zQueue;
    GlobalTensor<float> xGm, yGm, zGm;
};

extern "C" __global__ __aicore__ void vector_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t length)
{
    const uint32_t share = DivCeil(length, GetBlockNum());
    const uint32_t begin = share * GetBlockIdx();
    VectorAdd(x, y, z).Process(begin, begin + share < length ? begin + share : length);
}
