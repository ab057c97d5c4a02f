// Questions about types.
#pragma once

#include <type_traits>

namespace AscendC
{

template <class A, class B>
struct IsSameType : std::is_same<A, B> {
};

template <bool condition, class A, class B>
struct Conditional : std::conditional<condition, A, B> {
};

template <class T, class... Supported>
constexpr bool SupportType()
{
    return (std::is_same_v<T, Supported> || ...);
}

template <class T>
using PrimT = T;

} // namespace AscendC
