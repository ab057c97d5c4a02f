/* IEEE half precision and bfloat16, held as their bits. Narrowing rounds to nearest even. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static inline float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static inline float f16_to_float(uint16_t half)
{
    uint32_t sign = (uint32_t)(half & 0x8000) << 16;
    uint32_t magnitude = half & 0x7fff;
    if (magnitude >= 0x7c00)
        return float_from_bits(sign | 0x7f800000 | magnitude << 13);
    if (magnitude < 0x0400)
        return float_from_bits(sign | float_bits((float)magnitude * 0x1p-24F));
    return float_from_bits(sign | ((magnitude << 13) + ((127 - 15) << 23)));
}

static inline uint16_t f16_from_float(float value)
{
    uint32_t sign = float_bits(value) >> 16 & 0x8000;
    uint32_t magnitude = float_bits(value) & 0x7fffffff;
    if (magnitude > 0x7f800000)
        return (uint16_t)(sign | 0x7e00 | (magnitude >> 13 & 0x3ff));
    if (magnitude >= float_bits(65520.0F))
        return (uint16_t)(sign | 0x7c00);
    /* Adding one half leaves a subnormal's ten bits, rounded, at the bottom of the sum. */
    if (magnitude < float_bits(0x1p-14F))
        return (uint16_t)(sign | (float_bits(float_from_bits(magnitude) + 0.5F) & 0x7ff));
    magnitude += 0xfff + (magnitude >> 13 & 1);
    return (uint16_t)(sign | (magnitude - ((127 - 15) << 23)) >> 13);
}

static inline float bf16_to_float(uint16_t brain)
{
    return float_from_bits((uint32_t)brain << 16);
}

static inline uint16_t bf16_from_float(float value)
{
    uint32_t bits = float_bits(value);
    if ((bits & 0x7fffffff) > 0x7f800000)
        return (uint16_t)(bits >> 16 | 0x40);
    return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
