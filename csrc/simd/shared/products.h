// How a vector of floats adds up products. The including file first defines TK_FUSES: 1 for one
// rounding in each multiply-add, and 0 for two.
#ifndef TK_SIMD_SHARED_PRODUCTS_H
#define TK_SIMD_SHARED_PRODUCTS_H

#include "simd/lanes/vector.h"

TK_INLINE vf32 add_product(vf32 sum, vf32 a, vf32 b) {
  return TK_FUSES ? vf32_fused_mul_add(a, b, sum) : vf32_add(sum, vf32_mul(a, b));
}

// This is tk_add_bias of nn/product.h.
TK_INLINE vf32 add_bias(vf32 sum, vf32 bias) {
  return vf32_add(TK_FUSES ? vf32_add(sum, vf32_zero()) : sum, bias);
}

#endif
