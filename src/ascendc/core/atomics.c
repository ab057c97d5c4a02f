#include "ascendc/core/atomics.h"

#include <string.h>

#include "ascendc/core/access.h"
#include "ascendc/core/elements.h"

static uint64_t combine(const struct core *core, enum belay_atomic_operation operation,
                        enum belay_type type, uint64_t old, uint64_t value, uint64_t expected)
{
    if (operation == BELAY_ATOMIC_EXCHANGE)
        return value;
    if (operation == BELAY_ATOMIC_COMPARE_EXCHANGE)
        return old == expected ? value : old;
    bool is_greater;
    if (is_real(type)) {
        float a = real_from_bits(dtype_of(type), old), b = real_from_bits(dtype_of(type), value);
        if (operation == BELAY_ATOMIC_ADD) {
            uint64_t sum = real_to_bits(dtype_of(type), a + b);
            _Alignas(uint64_t) char bytes[sizeof sum];
            memcpy(bytes, &sum, sizeof sum);
            settle_results(core, type, bytes, 1);
            return load_bits(bytes, sizeof sum);
        }
        is_greater = b > a;
    } else {
        if (operation == BELAY_ATOMIC_ADD)
            return old + value;
        is_greater = is_signed_integer(type)
                         ? integer_from_bits(type, value) > integer_from_bits(type, old)
                         : value > old;
    }
    return is_greater == (operation == BELAY_ATOMIC_MAX) ? value : old;
}

/* Returns what the element held before. */
static uint64_t update(const struct core *core, enum belay_atomic_operation operation,
                       enum belay_type type, void *element, uint64_t value, uint64_t expected)
{
#define UPDATE_AS(word)                                                                            \
    {                                                                                              \
        _Atomic word *target = element;                                                            \
        word old = load_relaxed(target);                                                           \
        while (!atomic_compare_exchange_weak(                                                      \
            target, &old, (word)combine(core, operation, type, old, value, expected)))             \
            continue;                                                                              \
        return old;                                                                                \
    }
    switch (type_size(type)) {
    case 1: UPDATE_AS(uint8_t)
    case 2: UPDATE_AS(uint16_t)
    case 4: UPDATE_AS(uint32_t)
    default: UPDATE_AS(uint64_t)
    }
#undef UPDATE_AS
}

void check_global_start(struct core *core, const void *address, size_t element_size)
{
    size_t alignment = MIN(element_size & -element_size, sizeof(uint64_t));
    if (unlikely(alignment && (uintptr_t)address & (alignment - 1)))
        core_fault(core, "has a GM address that is not a multiple of the element size, %zu bytes",
                   alignment);
}

uint64_t belay_atomic(const struct belay_call *call, enum belay_atomic_operation operation,
                      const struct belay_operand *target, uint64_t value, uint64_t expected)
{
    struct core *core = core_enter(call);
    size_t size = type_size(target->type);
    check_global_start(core, target->data, size);
    void *element =
        global_bytes(core, target->data, size, BELAY_UNIT_S, BELAY_WRITE | ACCESS_IS_ATOMIC, NULL);
    return update(core, operation, target->type, element, value, expected);
}

void update_atomically(struct core *core, enum belay_atomic_operation operation,
                       enum belay_type type, char *out, const char *in, size_t size)
{
    size_t step = type_size(type);
    check_global_start(core, out, step);
    for (size_t at = 0; at + step <= size; at += step)
        update(core, operation, type, out + at, load_bits(in + at, step), 0);
}
