// Questions about types, and the parts of the standard library that kernels know as Std.
#pragma once

#include <utility>

#include "types.h"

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

namespace Std
{

#define BELAY_QUESTION(name) using std::name, std::name##_v;
#define BELAY_TRANSFORM(name) using std::name, std::name##_t;
BELAY_QUESTION(is_same)
BELAY_QUESTION(is_base_of)
BELAY_QUESTION(is_convertible)
BELAY_QUESTION(is_void)
BELAY_QUESTION(is_integral)
BELAY_QUESTION(is_array)
BELAY_QUESTION(is_pointer)
BELAY_QUESTION(is_reference)
BELAY_QUESTION(is_const)
BELAY_TRANSFORM(enable_if)
BELAY_TRANSFORM(conditional)
BELAY_TRANSFORM(decay)
BELAY_TRANSFORM(remove_const)
BELAY_TRANSFORM(remove_volatile)
BELAY_TRANSFORM(remove_cv)
BELAY_TRANSFORM(remove_pointer)
BELAY_TRANSFORM(remove_reference)
BELAY_TRANSFORM(add_const)
BELAY_TRANSFORM(add_volatile)
BELAY_TRANSFORM(add_cv)
BELAY_TRANSFORM(add_pointer)
BELAY_TRANSFORM(add_lvalue_reference)
BELAY_TRANSFORM(add_rvalue_reference)
#undef BELAY_QUESTION
#undef BELAY_TRANSFORM

using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
using std::declval, std::forward, std::index_sequence, std::make_index_sequence, std::move;

template <class T>
inline constexpr bool is_floating_point_v =
    std::is_floating_point_v<T> || std::is_same_v<std::remove_cv_t<T>, half>;

template <class T>
struct is_floating_point : bool_constant<is_floating_point_v<T>> {
};

// Not the standard library's tuple, whose header would slow the compiling of every kernel.
template <class... T>
struct tuple {
};

template <class T, class... Rest>
struct tuple<T, Rest...> {
    constexpr tuple() : first(), rest() {}
    BELAY_INLINE constexpr tuple(const T &head, const Rest &...tail) : first(head), rest(tail...) {}

    tuple(const tuple &) = default;

    // Spelled out, or a tuple of references could not be assigned its like.
    BELAY_INLINE constexpr tuple &operator=(const tuple &other)
    {
        return operator= <T, Rest...>(other);
    }

    template <class... U>
    BELAY_INLINE constexpr tuple &operator=(const tuple<U...> &other)
    {
        first = other.first;
        rest = other.rest;
        return *this;
    }

    T first;
    tuple<Rest...> rest;
};

template <size_t index, class Tuple>
BELAY_INLINE constexpr auto get(Tuple &&of) -> std::enable_if_t<index == 0, decltype((of.first))>
{
    return of.first;
}

template <size_t index, class Tuple, std::enable_if_t<index != 0, int> = 0>
BELAY_INLINE constexpr auto &get(Tuple &&of)
{
    return get<index - 1>(of.rest);
}

template <class... T>
constexpr tuple<T...> make_tuple(T... values)
{
    return {values...};
}

template <class... T>
constexpr tuple<T &...> tie(T &...variables)
{
    return {variables...};
}

template <class Tuple>
struct tuple_size;
template <class... T>
struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {
};
template <class Tuple>
struct tuple_size<const Tuple> : tuple_size<Tuple> {
};
template <class Tuple>
inline constexpr size_t tuple_size_v = tuple_size<Tuple>::value;

template <size_t index, class Tuple>
struct tuple_element : tuple_element<index - 1, decltype(Tuple::rest)> {
};
template <class Tuple>
struct tuple_element<0, Tuple> {
    using type = decltype(Tuple::first);
};
template <size_t index, class Tuple>
using tuple_element_t = typename tuple_element<index, Tuple>::type;

} // namespace Std

} // namespace AscendC
