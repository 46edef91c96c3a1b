// tk_requantize in every lane, exact for every int32 value.
//
// A vrequantizer holds what depends only on each lane's multiplier (not negative) and shift (-31 to
// 31). Prepare it outside the loop, or once at packing and keep it in at most 7 vectors.
//
//   vi32_requantize(x, &r)       tk_requantize(x, multiplier, shift)
//   vi32_requantize_relu(x, &r)  the larger of that and 0, in fewer instructions: for layers whose
//                                activation clamps at the zero point or above it
#ifndef TK_SIMD_LANES_REQUANTIZE_H
#define TK_SIMD_LANES_REQUANTIZE_H

#include <string.h>

#include "simd/lanes/vector.h"

#ifdef TK_SIMD_ISA_NEON_H

typedef struct {
  vi32 left, multiplier, negated_right;
} vrequantizer;

TK_INLINE vrequantizer vrequantizer_prepare(vi32 multiplier, vi32 shift) {
  const vrequantizer r = {vi32_max(shift, vi32_zero()), multiplier, vi32_min(shift, vi32_zero())};
  return r;
}

TK_INLINE vi32 vi32_requantize(vi32 x, const vrequantizer *r) {
  const vi32 product = vqrdmulhq_s32(vshlq_s32(x, r->left), r->multiplier);
  // The rounding shift sends ties up, so a negative value that is to be shifted first loses 1.
  return vrshlq_s32(vsraq_n_s32(product, vandq_s32(product, r->negated_right), 31),
                    r->negated_right);
}

TK_INLINE vi32 vi32_requantize_relu(vi32 x, const vrequantizer *r) {
  const vi32 scaled = vi32_max(vshlq_s32(x, r->left), vi32_zero());
  return vrshlq_s32(vqrdmulhq_s32(scaled, r->multiplier), r->negated_right);
}

#else

// x86 multiplies only the even lanes to 64 bits. With the multiplier doubled, the high word of the
// unsigned product is the Q31 product, and one 64-bit addition serves both roundings.
typedef struct {
  vi32 left, right;
  vi32 even_multiplier, odd_multiplier;
  vi32 even_rounding, odd_rounding;
  // Read as unsigned, a negative value makes the high word too large by the doubled multiplier. It
  // also loses 1 before a shift, so that its ties round down.
  vi32 negative_excess;
} vrequantizer;

TK_INLINE vrequantizer vrequantizer_prepare(vi32 multiplier, vi32 shift) {
  const vi32 one = vi32_broadcast(1), product_half = vi32_broadcast(INT32_MIN);
  vrequantizer r;
  r.left = vi32_max(shift, vi32_zero());
  r.right = vi32_sub(r.left, shift);
  r.even_multiplier = vi32_add(multiplier, multiplier);
  r.odd_multiplier = tk_odd_lanes(r.even_multiplier);
  const vi32 shift_half = vi32_shift_right_unsigned(vi32_shift_left_each(one, r.right), 1);
  r.even_rounding = tk_high_words(product_half, TK_MM(slli_epi64)(shift_half, 32));
  r.odd_rounding = tk_high_words(product_half, shift_half);
  r.negative_excess = vi32_add(r.even_multiplier, vi32_min(r.right, one));
  return r;
}

TK_INLINE vi32 tk_rounded_high_product(vi32 x, const vrequantizer *r) {
  const vi32 even = TK_MM(mul_epu32)(x, r->even_multiplier);
  const vi32 odd = TK_MM(mul_epu32)(tk_odd_lanes(x), r->odd_multiplier);
  return tk_high_words(TK_MM(add_epi64)(even, r->even_rounding),
                       TK_MM(add_epi64)(odd, r->odd_rounding));
}

TK_INLINE vi32 vi32_requantize(vi32 x, const vrequantizer *r) {
  const vi32 scaled = vi32_shift_left_each(x, r->left);
  const vi32 product = tk_rounded_high_product(scaled, r);
  // The rounding can carry a positive product into the sign bit, hence its unsigned shift.
  return vi32_select(tk_negative_lanes(scaled),
                     vi32_shift_right_each(vi32_sub(product, r->negative_excess), r->right),
                     vi32_shift_right_unsigned_each(product, r->right));
}

TK_INLINE vi32 vi32_requantize_relu(vi32 x, const vrequantizer *r) {
  const vi32 scaled = vi32_max(vi32_shift_left_each(x, r->left), vi32_zero());
  return vi32_shift_right_unsigned_each(tk_rounded_high_product(scaled, r), r->right);
}

#endif

TK_INLINE vrequantizer vrequantizer_broadcast(int32_t multiplier, int32_t shift) {
  return vrequantizer_prepare(vi32_broadcast(multiplier), vi32_broadcast(shift));
}

TK_INLINE void vrequantizer_store(int32_t *to, const vrequantizer *r) { memcpy(to, r, sizeof *r); }

TK_INLINE vrequantizer vrequantizer_load(const int32_t *from) {
#ifdef TK_SIMD_ISA_NEON_H
  const vrequantizer r = {vi32_load(from), vi32_load(from + VI32_LANES),
                          vi32_load(from + 2 * VI32_LANES)};
#else
  const vrequantizer r = {vi32_load(from),
                          vi32_load(from + VI32_LANES),
                          vi32_load(from + 2 * VI32_LANES),
                          vi32_load(from + 3 * VI32_LANES),
                          vi32_load(from + 4 * VI32_LANES),
                          vi32_load(from + 5 * VI32_LANES),
                          vi32_load(from + 6 * VI32_LANES)};
#endif
  return r;
}

#endif
