// Macros with which host code defines a tiling whose bytes a kernel reads as a plain struct.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>

namespace belay
{

inline void SaveTiling(void *buffer, size_t capacity, const void *tiling, size_t size)
{
    if (buffer && capacity >= size)
        std::memcpy(buffer, tiling, size);
    else
        std::fprintf(stderr, "belay: SaveToBuffer needs a buffer of %zu bytes, and wrote nothing\n",
                     size);
}

} // namespace belay

#define BELAY_SAVABLE                                                                              \
    size_t GetDataSize() const                                                                     \
    {                                                                                              \
        return sizeof *this;                                                                       \
    }                                                                                              \
    void SaveToBuffer(void *buffer, size_t capacity) const                                         \
    {                                                                                              \
        belay::SaveTiling(buffer, capacity, this, sizeof *this);                                   \
    }

// The object has the very layout that is saved. Its padding is zero too.
#define BEGIN_TILING_DATA_DEF(Class)                                                               \
    class alignas(8) Class                                                                         \
    {                                                                                              \
    public:                                                                                        \
        Class()                                                                                    \
        {                                                                                          \
            std::memset(static_cast<void *>(this), 0, sizeof *this);                               \
        }                                                                                          \
        BELAY_SAVABLE

#define END_TILING_DATA_DEF }

#define TILING_DATA_FIELD_DEF(Type, name)                                                          \
    void set_##name(Type value)                                                                    \
    {                                                                                              \
        name##_ = value;                                                                           \
    }                                                                                              \
    Type get_##name() const                                                                        \
    {                                                                                              \
        return name##_;                                                                            \
    }                                                                                              \
    Type name##_

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                               \
    void set_##name(const Type *values)                                                            \
    {                                                                                              \
        std::memmove(name##_, values, sizeof name##_);                                             \
    }                                                                                              \
    Type *get_##name()                                                                             \
    {                                                                                              \
        return name##_;                                                                            \
    }                                                                                              \
    const Type *get_##name() const                                                                 \
    {                                                                                              \
        return name##_;                                                                            \
    }                                                                                              \
    Type name##_[count]

#define TILING_DATA_FIELD_DEF_STRUCT(Struct, name) alignas(8) Struct name

// Only the graph engine looks a tiling up by its operator.
#define REGISTER_TILING_DATA_CLASS(Operator, Class)
