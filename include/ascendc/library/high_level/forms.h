// How the high-level calls are declared.
#pragma once

#include "../../kernel_tiling/vector_tiling.h"
#include "../lanes.h"
#include "belay/kernel_high_level.h"

#define BELAY_LIST(...) __VA_ARGS__

// A function template whose body knows its place as `call`. The lists are in parentheses.
#define BELAY_FORM(Name, TEMPLATE, PARAMETERS, ...)                                                \
    template <BELAY_LIST TEMPLATE>                                                                 \
    void Name(BELAY_LIST PARAMETERS)                                                               \
    {                                                                                              \
        const belay_call *call = site.As(#Name);                                                   \
        __VA_ARGS__                                                                                \
    }

// Two of those: one has a temporary between its parameters BEFORE and AFTER, and leaves it alone.
#define BELAY_FORMS(Name, TEMPLATE, BEFORE, AFTER, ...)                                            \
    BELAY_FORM(Name, TEMPLATE, (BELAY_LIST BEFORE, BELAY_LIST AFTER), __VA_ARGS__)                 \
    BELAY_FORM(Name, TEMPLATE, (BELAY_LIST BEFORE, belay::Local<uint8_t>, BELAY_LIST AFTER),       \
               __VA_ARGS__)

#define BELAY_REQUIRE_REAL(T) BELAY_REQUIRE_TYPE("This high-level call", T, belay::types::reals)

namespace belay
{

// Two tensors, for a function that is told their shape in another way.
template <class D, class S>
Vector Between(const belay_call *call, Local<D> dst, Local<S> src)
{
    return Vector(call, 0).Unary(dst, src);
}

template <class T>
constexpr uint32_t PaddedToBlocks(uint32_t count)
{
    constexpr uint32_t perBlock = 256 / bitsOf<T>;
    return (count + perBlock - 1) / perBlock * perBlock;
}

} // namespace belay
