#include "elementwise/quantized_functions.h"

#include <math.h>
#include <stdlib.h>

#include "elementwise/quantized_output.h"
#include "math/fixed_functions.h"
#include "math/fixed_point.h"
#include "math/floating.h"
#include "math/sigmoid.h"

void tk_abs_i16(const tk_scaled_args *args) {
  const tk_scaled_args q = *args;
  TK_MAP(int16_t, int16_t,
         TK_TO_OUTPUT(&q, tk_requantize(abs(x - q.input_zero_point), q.multiplier, q.shift)));
}

void tk_wrapping_abs_i16(const tk_unary_args *args) { TK_MAP(int16_t, int16_t, abs(x)); }

#define RSQRT_FRACTION_BITS 20

static inline int32_t inverse_root(const tk_scaled_args *q, int32_t stored, tk_error *error) {
  const int32_t x = stored - q->input_zero_point;
  if (x < 0) *error = TK_NEGATIVE_RADICAND;
  if (x <= 0) return q->high;
  const tk_factor factor = tk_inverse_sqrt(x);
  const int32_t root = tk_requantize(1, factor.multiplier, factor.shift + RSQRT_FRACTION_BITS);
  const int32_t shift = q->shift - RSQRT_FRACTION_BITS;
  const int32_t product = tk_requantize(root, q->multiplier, tk_max(shift, 0));
  return TK_TO_OUTPUT(q, tk_unchecked_shift_right(product, tk_max(-shift, 0)));
}

tk_error tk_rsqrt_i8(const tk_scaled_args *args) {
  tk_error error = NULL;
  TK_MAP(int8_t, int8_t, inverse_root(args, x, &error));
  return error;
}

tk_error tk_rsqrt_i16(const tk_scaled_args *args) {
  tk_error error = NULL;
  TK_MAP(int16_t, int16_t, inverse_root(args, x, &error));
  return error;
}

static inline int32_t leaky_relu(const tk_leaky_relu_args *q, int32_t stored) {
  const int32_t x = stored - q->input_zero_point;
  const int32_t scaled = tk_requantize(x, x < 0 ? q->slope_multiplier : q->multiplier,
                                       x < 0 ? q->slope_shift : q->shift);
  return TK_TO_OUTPUT(q, tk_wrapping_mul(scaled, x < 0 ? q->slope_sign : 1));
}

void tk_leaky_relu_i16(const tk_leaky_relu_args *args) {
  const tk_leaky_relu_args q = *args;
  TK_MAP(int16_t, int16_t, leaky_relu(&q, x));
}

void tk_logistic_i16(const tk_sigmoid_i16_args *args) {
  const tk_sigmoid_i16_args q = *args;
  TK_MAP(int16_t, int16_t, tk_logistic_q15(tk_sigmoid_argument(x, q.multiplier, q.shift)));
}

void tk_tanh_i16(const tk_sigmoid_i16_args *args) {
  const tk_sigmoid_i16_args q = *args;
  TK_MAP(int16_t, int16_t, tk_tanh_q15(tk_sigmoid_argument(x, q.multiplier, q.shift)));
}

static int8_t sigmoid_entry(const tk_sigmoid_entries_args *q, int32_t stored,
                            int32_t (*function)(int32_t, int32_t), int32_t output_bits,
                            int32_t output_zero_point) {
  const int32_t x = stored - q->zero_point;
  if (x <= -q->radius) return INT8_MIN;
  if (x >= q->radius) return INT8_MAX;
  const int32_t y = function(tk_requantize(x, q->multiplier, q->shift), 4);
  return tk_saturate_i8(tk_rounding_shift_right(y, 31 - output_bits) + output_zero_point);
}

void tk_logistic_entries(const tk_sigmoid_entries_args *args) {
  TK_MAP(int16_t, int16_t, sigmoid_entry(args, x, tk_fixed_logistic, 8, INT8_MIN));
}

void tk_tanh_entries(const tk_sigmoid_entries_args *args) {
  TK_MAP(int16_t, int16_t, sigmoid_entry(args, x, tk_fixed_tanh, 7, 0));
}

static int8_t elu_entry(const tk_elu_entries_args *q, int32_t stored) {
  const float x = q->input_scale * (float)(stored - q->input_zero_point);
  const float y = x < 0 ? expf(x) - 1.0f : x;
  const float steps = roundf(y * (1.0f / q->output_scale));
  return tk_saturate_i8(tk_truncate_f32(steps + (float)q->output_zero_point));
}

void tk_elu_entries(const tk_elu_entries_args *args) {
  TK_MAP(int16_t, int16_t, elu_entry(args, x));
}

static int32_t multiply_q15(int32_t a, int32_t b) { return (a * b + (1 << 14)) >> 15; }

static int16_t saturating_shift_left(int32_t x, int32_t count) {
  return tk_saturate_i16(x * (1 << tk_min(count, 16)));
}

// Upstream keeps its mask in 16 bits, so a count above 15 rounds everything that is not negative
// up.
static int32_t rounding_shift_right_i16(int32_t x, int32_t count) {
  return count < 16 ? tk_rounding_shift_right(x, count) : x < 0 ? -1 : 1;
}

// relu6(x + 3) / 6, in Q15.
static int32_t hard_swish_gate(const tk_hard_swish_entries_args *q, int32_t x) {
  int32_t third;  // x / 3, saturated to -1 and 1
  if (q->gate_shift > 0) {
    third = multiply_q15(saturating_shift_left(x, q->gate_shift - 1), q->gate_multiplier);
    third = saturating_shift_left(third, 1);
  } else {
    third = rounding_shift_right_i16(multiply_q15(x, q->gate_multiplier), -q->gate_shift);
  }
  return (third + (1 << 15)) >> 1;
}

static int32_t hard_swish_entry(const tk_hard_swish_entries_args *q, int32_t stored) {
  const int32_t x = (stored - q->input_zero_point) * 128;
  // This product truncates, which offsets the bias of the rounded ones.
  const int32_t gated = hard_swish_gate(q, x) * multiply_q15(x, q->multiplier) / (1 << 15);
  return TK_TO_OUTPUT(q, rounding_shift_right_i16(gated, -q->shift));
}

void tk_hard_swish_entries(const tk_hard_swish_entries_args *args) {
  TK_MAP(int16_t, int16_t, hard_swish_entry(args, x));
}
