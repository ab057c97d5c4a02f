// The shapes and element types that tiling functions are given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ge
{

// Numbered as aclDataType is.
enum DataType {
    DT_FLOAT = 0,
    DT_FLOAT16 = 1,
    DT_INT8 = 2,
    DT_INT32 = 3,
    DT_UINT8 = 4,
    DT_INT16 = 6,
    DT_UINT16 = 7,
    DT_UINT32 = 8,
    DT_INT64 = 9,
    DT_UINT64 = 10,
    DT_BOOL = 12,
    DT_BF16 = 27,
    DT_INT4 = 29,
};

class Shape
{
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t> &extents) : dims(extents) {}

    size_t GetDimNum() const { return dims.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims.size() ? dims[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims; }

    int64_t GetShapeSize() const
    {
        uint64_t size = !dims.empty();
        for (const int64_t extent : dims)
            size *= static_cast<uint64_t>(extent);
        return static_cast<int64_t>(size);
    }

private:
    std::vector<int64_t> dims;
};

} // namespace ge
