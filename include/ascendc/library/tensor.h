// Tensors: views of device memory and of a core's scratch buffer.
#pragma once

#include "types.h"

namespace AscendC
{

enum class TPosition : int32_t {
    GM = BELAY_POSITION_GM,
    A1,
    A2,
    B1,
    B2,
    C1,
    C2,
    CO1,
    CO2,
    VECIN = BELAY_POSITION_VECIN,
    VECOUT,
    VECCALC,
    LCM = VECCALC,
    SPM,
    SHM = SPM,
    TSCM,
    C2PIPE2GM,
    C2PIPE2LOCAL,
    MAX,
};
using QuePosition = TPosition;

// Kernels fill this in to make a tensor by hand.
struct TBuffAddr {
    uint32_t dataLen = 0, bufferAddr = 0; // in bytes
    uint8_t logicPos = 0;
};

enum class CacheMode {
    CACHE_MODE_DISABLE,
    CACHE_MODE_NORMAL,
};

enum class DataFormat : uint8_t {
    ND,
    NZ,
    NCHW,
    NC1HWC0,
    NHWC,
    NCDHW,
    NDC1HWC0,
    FRACTAL_Z_3D,
};

struct ShapeInfo {
    ShapeInfo() = default;

    ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dims, sizes, dims, sizes, format)
    {
    }

    ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t originalDims,
              const uint32_t originalSizes[], DataFormat format)
        : shapeDim(Keep(shape, sizes, dims)),
          originalShapeDim(Keep(originalShape, originalSizes, originalDims)), dataFormat(format)
    {
    }

    uint32_t shape[8] = {};
    uint32_t originalShape[8] = {};
    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    DataFormat dataFormat = DataFormat::ND;

private:
    static uint8_t Keep(uint32_t (&kept)[8], const uint32_t sizes[], uint8_t dims)
    {
        uint8_t count = 0;
        for (; count < dims && count < 8; count++)
            kept[count] = sizes[count];
        return count;
    }
};

inline int GetShapeSize(const ShapeInfo &info)
{
    uint32_t size = 1;
    for (uint8_t i = 0; i < info.shapeDim; i++)
        size *= info.shape[i];
    return static_cast<int>(size);
}

} // namespace AscendC

namespace belay
{

template <class T>
std::remove_cv_t<T> LoadGlobal(const belay_call *call, T *address, unsigned how = 0)
{
    return *static_cast<T *>(belay_global_element(call, address, sizeof(T), BELAY_READ | how));
}

template <class T>
void StoreGlobal(const belay_call *call, T *address, T value, unsigned how = 0)
{
    *static_cast<T *>(belay_global_element(call, address, sizeof(T), BELAY_WRITE | how)) = value;
}

namespace bases
{

// What the two kinds of tensor share. The fields are public for debuggers, and for the library.
template <class T>
struct View {
    using PrimType = T;

    View() = default;

    T *data = nullptr;
    uint64_t size = 0;
    AscendC::ShapeInfo shapeInfo;

    void SetShapeInfo(const AscendC::ShapeInfo &info) { shapeInfo = info; }
    AscendC::ShapeInfo GetShapeInfo() const { return shapeInfo; }

protected:
    // By integer, since an offset is often computed for an empty tail or an unset tensor.
    T *At(uint64_t offset) const
    {
        return reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(data) + Bytes(offset));
    }

    static constexpr uint64_t Bytes(uint64_t count)
    {
        return bitsOf<T> == 4 ? count / 2 : count * sizeof(T);
    }

    void Skip(uint64_t count)
    {
        data = At(count);
        size = count < size ? size - count : 0;
    }

    template <class U>
    void Reinterpret(const View<U> &other)
    {
        data = reinterpret_cast<T *>(other.data);
        size = other.size * bitsOf<U> / bitsOf<T>;
    }
};

} // namespace bases

// `a + b` on whole tensors, waiting for the assignment that names its destination.
struct Expression {
    belay_operation operation;
    belay_operand a, b;
    belay_call call;
};

} // namespace belay

namespace AscendC
{

template <class T>
class GlobalTensor : public belay::bases::View<T>
{
public:
    void SetGlobalBuffer(T *buffer, uint64_t count = 0)
    {
        this->data = buffer;
        this->size = count;
        hasSize = count != 0;
    }

    std::remove_cv_t<T> GetValue(uint64_t index, BELAY_SITE) const
    {
        return belay::LoadGlobal(site.As("GetValue"), this->At(index));
    }

    void SetValue(uint64_t index, T value, BELAY_SITE) const
    {
        belay::StoreGlobal(site.As("SetValue"), this->At(index), value);
    }

    // Whether the reference will be written is unknown, so only the address is checked.
    T &operator()(belay::Located<uint64_t> index) const
    {
        return *static_cast<T *>(belay_global_element(
            index.site.As("operator()"), this->At(index.value), sizeof(T), BELAY_UNKNOWN_USE));
    }

    GlobalTensor operator[](uint64_t offset) const
    {
        GlobalTensor rest = *this;
        rest.Skip(offset);
        return rest;
    }

    template <class U>
    GlobalTensor<U> ReinterpretCast() const
    {
        GlobalTensor<U> other;
        other.Reinterpret(*this);
        other.hasSize = hasSize;
        return other;
    }

    uint64_t GetSize() const { return this->size; }
    T *GetPhyAddr(uint64_t offset = 0) const { return this->At(offset); }
    void SetL2CacheHint(CacheMode) {}

    belay_operand Operand() const
    {
        const uint64_t room = this->size ? this->Bytes(this->size) : hasSize;
        return {const_cast<std::remove_cv_t<T> *>(this->data),
                room <= UINT32_MAX ? static_cast<uint32_t>(room) : 0,
                belay::bitsOf<T>,
                belay::TypeOf<T>(),
                true,
                0,
                0};
    }

private:
    template <class>
    friend class GlobalTensor;

    bool hasSize = false; // even if an offset has left none of it
};

template <class T>
class LocalTensor : public belay::bases::View<T>
{
public:
    LocalTensor() = default;

    LocalTensor(TPosition at, uint32_t address, uint32_t count, BELAY_SITE)
        : LocalTensor(belay_place_buffer(site.As("LocalTensor"), static_cast<unsigned>(at), address,
                                         static_cast<uint32_t>(this->Bytes(count))),
                      at)
    {
        this->size = count;
    }

    LocalTensor(const belay_buffer &whole, TPosition at)
        : room(whole.size), bufferId(whole.id), position(at)
    {
        this->data = static_cast<T *>(whole.data);
        this->size = uint64_t{whole.size} * 8 / belay::bitsOf<T>;
        if (whole.data)
            placedAt = static_cast<uint32_t>(
                reinterpret_cast<uintptr_t>(whole.data) -
                reinterpret_cast<uintptr_t>(belay_local_address(static_cast<unsigned>(at), 0)));
        address_ = {room, placedAt, static_cast<uint8_t>(at)};
    }

    void SetAddr(const TBuffAddr &address)
    {
        address_ = address;
        Place();
    }

    void InitBuffer(uint32_t byteOffset, uint32_t count)
    {
        SetAddr({static_cast<uint32_t>(this->Bytes(count)), byteOffset, address_.logicPos});
    }

    T GetValue(uint32_t index, BELAY_SITE) const
    {
        return *Element(index, BELAY_READ, site.As("GetValue"));
    }

    template <class U = T>
    void SetValue(uint32_t index, U value, BELAY_SITE) const
    {
        *Element(index, BELAY_WRITE, site.As("SetValue")) = static_cast<T>(value);
    }

    T &operator()(belay::Located<uint32_t> index) const
    {
        return *Element(index.value, BELAY_READ | BELAY_UNKNOWN_USE, index.site.As("operator()"));
    }

    LocalTensor operator[](uint32_t offset) const
    {
        LocalTensor rest = *this;
        if (IsMoved())
            rest.Place();
        rest.Skip(offset);
        const uint64_t skipped = this->Bytes(offset);
        rest.room = skipped < rest.room ? static_cast<uint32_t>(rest.room - skipped) : 0;
        rest.address_.dataLen = rest.room;
        rest.address_.bufferAddr = rest.placedAt += static_cast<uint32_t>(skipped);
        return rest;
    }

    template <class U>
    LocalTensor<U> ReinterpretCast() const
    {
        LocalTensor<U> other({nullptr, room, bufferId}, position);
        other.Reinterpret(*this);
        other.address_ = address_;
        other.placedAt = placedAt;
        return other;
    }

    uint32_t GetSize() const { return static_cast<uint32_t>(this->size); }
    void SetSize(uint32_t count) { this->size = count; }
    uint32_t GetLength() const { return static_cast<uint32_t>(this->Bytes(this->size)); }
    void SetBufferLen(uint32_t bytes) { this->size = uint64_t{bytes} * 8 / belay::bitsOf<T>; }
    int32_t GetUserTag(BELAY_SITE) const
    {
        return belay_buffer_tag(site.As("GetUserTag"), bufferId);
    }

    void SetUserTag(int32_t tag, BELAY_SITE) const
    {
        belay_set_buffer_tag(site.As("SetUserTag"), bufferId, tag);
    }

    int32_t GetPosition() const { return address_.logicPos; }

    // An offset in its memory. The driver makes a cast to a `__ubuf__` pointer undo that; without
    // the driver nothing would, so then it is the host's address.
    uint64_t GetPhyAddr(uint32_t offset = 0) const
    {
#ifdef __BELAY_DRIVER__
        return address_.bufferAddr + this->Bytes(offset);
#else
        return reinterpret_cast<uintptr_t>(Operand().data) + this->Bytes(offset);
#endif
    }

    belay_operand Operand(int32_t blockStride = 1, int32_t repeatStride = 8) const
    {
        if (IsMoved())
            return (*this)[0].Operand(blockStride, repeatStride);
        return {this->data, room,        belay::bitsOf<T>, belay::TypeOf<T>(),
                false,      blockStride, repeatStride};
    }

    // NOLINTNEXTLINE(misc-unconventional-assign-operator): it writes the elements, not the view
    void operator=(const belay::Expression &value) const
    {
        const belay_vector vector{
            value.call, {BELAY_LANES_COUNT, 0, {this->size, 0}}, Operand(), value.a, value.b, 0,
            false};
        belay_elementwise(&vector, value.operation);
    }

#define BELAY_TENSOR_OPERATOR(symbol, operation, set)                                              \
    belay::Expression operator symbol(belay::Located<LocalTensor> b) const                         \
    {                                                                                              \
        BELAY_REQUIRE_TYPE("operator" #symbol, T, belay::types::set);                              \
        return {operation, Operand(), b.value.Operand(), *b.site.As("operator" #symbol)};          \
    }
    BELAY_TENSOR_OPERATOR(+, BELAY_ADD, numbers)
    BELAY_TENSOR_OPERATOR(-, BELAY_SUB, numbers)
    BELAY_TENSOR_OPERATOR(*, BELAY_MUL, numbers)
    BELAY_TENSOR_OPERATOR(/, BELAY_DIV, reals)
#undef BELAY_TENSOR_OPERATOR

    uint32_t room = 0; // bytes from here to the end of the buffer, whatever SetSize said
    uint32_t bufferId = 0;
    TPosition position = TPosition::VECCALC;
    TBuffAddr address_{0, 0, BELAY_POSITION_VECCALC};

private:
    template <class>
    friend class LocalTensor;

    uint32_t placedAt = 0; // with `position`, the address that `data` stands for

    // Whether the kernel has assigned to the fields of `address_`.
    bool IsMoved() const
    {
        return address_.bufferAddr != placedAt ||
               address_.logicPos != static_cast<uint8_t>(position);
    }

    void Place()
    {
        position = static_cast<TPosition>(address_.logicPos);
        placedAt = address_.bufferAddr;
        room = address_.dataLen ? address_.dataLen : UINT32_MAX;
        this->size = uint64_t{address_.dataLen} * 8 / belay::bitsOf<T>;
        this->data = position == TPosition::GM
                         ? nullptr
                         : static_cast<T *>(belay_local_address(address_.logicPos, placedAt));
    }

    T *Element(uint32_t index, unsigned access, const belay_call *call) const
    {
        const belay_operand operand = Operand();
        return static_cast<T *>(belay_local_element(call, &operand, index, access));
    }
};

} // namespace AscendC

namespace belay
{

template <class T>
using Local = const AscendC::LocalTensor<T> &;
template <class T>
using Global = const AscendC::GlobalTensor<T> &;

} // namespace belay
