// The unary ops that take or give floats. Those that call libm are in libm.c.
#include "elementwise/conversion.h"
#include "elementwise/functions.h"
#include "simd/shared/elementwise.h"
#include "simd/shared/rounding.h"

#define MAP_FLOATS(value) TK_MAP_VECTORS(f32, f32, value)

void TK_TUNED(tk_relu_f32)(const tk_unary_args *args) { MAP_FLOATS(vf32_max(x, vf32_zero())); }

void TK_TUNED(tk_relu6_f32)(const tk_unary_args *args) {
  MAP_FLOATS(vf32_clamp(x, vf32_zero(), vf32_broadcast(6)));
}

void TK_TUNED(tk_leaky_relu_f32)(const tk_leaky_relu_f32_args *args) {
  const vf32 slope = vf32_broadcast(args->slope);
  MAP_FLOATS(vf32_select(vf32_less(vf32_zero(), x), x, vf32_mul(x, slope)));
}

void TK_TUNED(tk_sqrt_f32)(const tk_unary_args *args) { MAP_FLOATS(vf32_sqrt(x)); }

void TK_TUNED(tk_rsqrt_f32)(const tk_unary_args *args) {
  MAP_FLOATS(vf32_div(vf32_broadcast(1), vf32_sqrt(x)));
}

TK_INLINE vf32 hard_swish(vf32 x) {
  const vf32 six = vf32_broadcast(6);
  const vf32 gate = vf32_min(six, vf32_max(vf32_zero(), vf32_add(x, vf32_broadcast(3))));
  return vf32_div(vf32_mul(x, gate), six);
}

void TK_TUNED(tk_hard_swish_f32)(const tk_unary_args *args) { MAP_FLOATS(hard_swish(x)); }

TK_INLINE vf32 negate(vf32 x) { return flip_sign(x, vi32_broadcast(INT32_MIN)); }

TK_INLINE vf32 round_down(vf32 x) {
  const vf32 magnitude = flip_sign(x, sign_of(x));
  const vf32 whole = flip_sign(vf32_from_vi32(vi32_truncate(magnitude)), sign_of(x));
  const vf32 below = vf32_select(vf32_less(x, whole), vf32_sub(whole, vf32_broadcast(1)), whole);
  // Larger floats are whole already.
  return vf32_select(vf32_less(magnitude, vf32_broadcast(0x1p23f)), below, x);
}

TK_INLINE vf32 round_to_even(vf32 x) {
  const vf32 below = round_down(x), above = vf32_add(below, vf32_broadcast(1));
  // A tie stays below if that is even, so the limit there is the float after one half.
  const vi32 is_even =
      vi32_and(vi32_xor(vi32_truncate(below), vi32_broadcast(1)), vi32_broadcast(1));
  const vf32 limit = vi32_as_vf32(vi32_add(vf32_as_vi32(vf32_broadcast(0.5f)), is_even));
  return vf32_select(vf32_less(vf32_sub(x, below), limit), below, above);
}

void TK_TUNED(tk_floor_f32)(const tk_unary_args *args) { MAP_FLOATS(round_down(x)); }

void TK_TUNED(tk_ceil_f32)(const tk_unary_args *args) { MAP_FLOATS(negate(round_down(negate(x)))); }

void TK_TUNED(tk_round_f32)(const tk_unary_args *args) { MAP_FLOATS(round_to_even(x)); }

TK_INLINE vi32 saturate(vf32 x) {
  const vmask is_too_large = vf32_less_equal(vf32_broadcast(0x1p31f), x);
  const vi32 whole = vi32_select(is_too_large, vi32_broadcast(INT32_MAX), vi32_truncate(x));
  return vi32_select(vf32_equal(x, x), whole, vi32_zero());
}

void TK_TUNED(tk_cast_f32_i8)(const tk_unary_args *args) {
  TK_MAP_VECTORS(f32, wide_i8, saturate(x));
}

void TK_TUNED(tk_cast_f32_i16)(const tk_unary_args *args) {
  TK_MAP_VECTORS(f32, wide_i16, saturate(x));
}

void TK_TUNED(tk_cast_f32_i32)(const tk_unary_args *args) { TK_MAP_VECTORS(f32, i32, saturate(x)); }

#define QUANTIZE(Output)                                    \
  const vf32 scale = vf32_broadcast(args->scale);           \
  const vi32 zero_point = vi32_broadcast(args->zero_point); \
  TK_MAP_VECTORS(f32, Output, vi32_add(round_half_away(vf32_div(x, scale)), zero_point))

void TK_TUNED(tk_quantize_i8)(const tk_affine_args *args) { QUANTIZE(wide_i8); }

void TK_TUNED(tk_quantize_i16)(const tk_affine_args *args) { QUANTIZE(wide_i16); }

// Keeps in `first_nan` the least index of a NaN. One past the end does not count.
TK_INLINE vi32 stored_real(const tk_store_reals_args *q, size_t at, vi32 *first_nan) {
  const vf32 steps = vf32_div(vf32_load((const float *)q->input + at), vf32_broadcast(q->scale));
  const vi32 indices = vi32_add(vi32_lane_numbers(), vi32_broadcast((int32_t)at));
  *first_nan = vi32_select(vf32_equal(steps, steps), *first_nan, vi32_min(*first_nan, indices));
  const vf32 held = vf32_clamp(steps, vf32_broadcast((float)(q->low - q->zero_point)),
                               vf32_broadcast((float)(q->high - q->zero_point)));
  return vi32_add(round_half_away(held), vi32_broadcast(q->zero_point));
}

tk_error TK_TUNED(tk_store_reals)(const tk_store_reals_args *args) {
  const tk_store_reals_args q = *args;
  vi32 first_nan = vi32_broadcast(q.count);
  if (q.item_bytes == 1) {
    int8_t *output = q.output;
    TK_FILL(wide_i8, output, q.count, , vi32_low_byte(stored_real(&q, i, &first_nan)))
  } else {
    int16_t *output = q.output;
    TK_FILL(wide_i16, output, q.count, , stored_real(&q, i, &first_nan))
  }
  return vmask_any(vi32_less(first_nan, vi32_broadcast(q.count))) ? TK_NOT_A_NUMBER : NULL;
}

#define DEQUANTIZE(Input)                                   \
  const vf32 scale = vf32_broadcast(args->scale);           \
  const vi32 zero_point = vi32_broadcast(args->zero_point); \
  TK_MAP_VECTORS(Input, f32, vf32_mul(scale, vf32_from_vi32(vi32_sub(x, zero_point))))

void TK_TUNED(tk_dequantize_i8)(const tk_affine_args *args) { DEQUANTIZE(wide_i8); }

void TK_TUNED(tk_dequantize_u8)(const tk_affine_args *args) { DEQUANTIZE(wide_u8); }

void TK_TUNED(tk_dequantize_i16)(const tk_affine_args *args) { DEQUANTIZE(wide_i16); }
