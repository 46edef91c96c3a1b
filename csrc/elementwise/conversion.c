#include "elementwise/conversion.h"

#include <math.h>

#include "elementwise/quantized_output.h"
#include "math/fixed_point.h"
#include "math/floating.h"

static inline int64_t saturate(float x, int64_t low, int64_t high) {
  if (x >= (float)high) return high;
  if (x <= (float)low) return low;
  return x == x ? (int64_t)x : 0;
}

void tk_cast_i8_i16(const tk_unary_args *args) { TK_MAP(int8_t, int16_t, x); }

void tk_cast_i8_i32(const tk_unary_args *args) { TK_MAP(int8_t, int32_t, x); }

void tk_cast_i8_f32(const tk_unary_args *args) { TK_MAP(int8_t, float, x); }

void tk_cast_i8_bool(const tk_unary_args *args) { TK_MAP(int8_t, uint8_t, x != 0); }

void tk_cast_i16_i8(const tk_unary_args *args) { TK_MAP(int16_t, int8_t, x); }

void tk_cast_i16_i32(const tk_unary_args *args) { TK_MAP(int16_t, int32_t, x); }

void tk_cast_i16_f32(const tk_unary_args *args) { TK_MAP(int16_t, float, x); }

void tk_cast_i16_bool(const tk_unary_args *args) { TK_MAP(int16_t, uint8_t, x != 0); }

void tk_cast_i32_i8(const tk_unary_args *args) { TK_MAP(int32_t, int8_t, x); }

void tk_cast_i32_i16(const tk_unary_args *args) { TK_MAP(int32_t, int16_t, x); }

void tk_cast_i32_f32(const tk_unary_args *args) { TK_MAP(int32_t, float, x); }

void tk_cast_i32_bool(const tk_unary_args *args) { TK_MAP(int32_t, uint8_t, x != 0); }

void tk_cast_f32_i8(const tk_unary_args *args) {
  TK_MAP(float, int8_t, saturate(x, INT8_MIN, INT8_MAX));
}

void tk_cast_f32_i16(const tk_unary_args *args) {
  TK_MAP(float, int16_t, saturate(x, INT16_MIN, INT16_MAX));
}

void tk_cast_f32_i32(const tk_unary_args *args) {
  TK_MAP(float, int32_t, saturate(x, INT32_MIN, INT32_MAX));
}

void tk_cast_f32_bool(const tk_unary_args *args) { TK_MAP(float, uint8_t, x != 0); }

void tk_cast_u32_f32(const tk_unary_args *args) { TK_MAP(uint32_t, float, x); }

void tk_cast_f32_u32(const tk_unary_args *args) {
  TK_MAP(float, uint32_t, saturate(x, 0, UINT32_MAX));
}

// As (int32_t)roundf(x), which would be a call. The fraction is exact.
static inline int32_t round_half_away(float x) {
  const int32_t whole = tk_truncate_f32(x);
  const float fraction = whole == INT32_MIN ? 0 : x - (float)whole;
  return whole + (fraction >= 0.5f) - (fraction <= -0.5f);
}

static inline int32_t quantize(const tk_affine_args *q, float x) {
  return tk_wrapping_add(round_half_away(x / q->scale), q->zero_point);
}

void tk_quantize_i8(const tk_affine_args *args) {
  const tk_affine_args q = *args;
  TK_MAP(float, int8_t, tk_saturate_i8(quantize(&q, x)));
}

void tk_quantize_i16(const tk_affine_args *args) {
  const tk_affine_args q = *args;
  TK_MAP(float, int16_t, tk_saturate_i16(quantize(&q, x)));
}

tk_error tk_store_reals(const tk_store_reals_args *args) {
  const tk_store_reals_args q = *args;
  const float low = (float)(q.low - q.zero_point), high = (float)(q.high - q.zero_point);
  for (int32_t i = 0; i < q.count; i++) {
    const float steps = tk_clamp_f32(((const float *)q.input)[i] / q.scale, low, high);
    if (steps != steps) return TK_NOT_A_NUMBER;
    const int32_t stored = round_half_away(steps) + q.zero_point;
    if (q.item_bytes == 1) {
      ((uint8_t *)q.output)[i] = (uint8_t)stored;
    } else {
      ((int16_t *)q.output)[i] = (int16_t)stored;
    }
  }
  return NULL;
}

// Upstream multiplies in double, where the product is exact, so it too rounds once.
#define DEQUANTIZE(Input)         \
  const tk_affine_args q = *args; \
  TK_MAP(Input, float, q.scale *(float)(x - q.zero_point))

void tk_dequantize_i8(const tk_affine_args *args) { DEQUANTIZE(int8_t); }

void tk_dequantize_u8(const tk_affine_args *args) { DEQUANTIZE(uint8_t); }

void tk_dequantize_i16(const tk_affine_args *args) { DEQUANTIZE(int16_t); }

static inline int32_t requantize(const tk_requantize_args *q, int32_t x) {
  const int32_t raised =
      tk_wrapping_shift_left(tk_wrapping_sub(x, q->input_zero_point), q->headroom);
  return TK_TO_OUTPUT(q, tk_requantize(raised, q->multiplier, q->shift));
}

#define REQUANTIZE(Input, Output)     \
  const tk_requantize_args q = *args; \
  TK_MAP(Input, Output, requantize(&q, x))

void tk_requantize_i8_i16(const tk_requantize_args *args) { REQUANTIZE(int8_t, int16_t); }

void tk_requantize_i8_i32(const tk_requantize_args *args) { REQUANTIZE(int8_t, int32_t); }

void tk_requantize_i16_i8(const tk_requantize_args *args) { REQUANTIZE(int16_t, int8_t); }

void tk_requantize_i16_i16(const tk_requantize_args *args) { REQUANTIZE(int16_t, int16_t); }

void tk_requantize_i16_i32(const tk_requantize_args *args) { REQUANTIZE(int16_t, int32_t); }

void tk_requantize_i32_i8(const tk_requantize_args *args) { REQUANTIZE(int32_t, int8_t); }

void tk_requantize_i32_i16(const tk_requantize_args *args) { REQUANTIZE(int32_t, int16_t); }
