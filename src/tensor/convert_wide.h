/*
 * AVX2 converters among 16-bit floats and bytes. By way of an array of float32, or with the
 * compiler's packing, these conversions would take longer than memory does.
 */
#pragma once

#include "tensor/convert.h"

/* NULL for other pairs of types, and on other processors. */
converter *convert_wide(aclDataType to, aclDataType from);
