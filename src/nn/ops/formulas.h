/* The formulas that the bodies of several families use. */
#pragma once

#include "tensor/map.h"

extern const struct formula formula_identity, formula_plus, formula_product, formula_quotient;
