// The binary ops on integers.
#include "elementwise/arithmetic.h"
#include "elementwise/quantized_arithmetic.h"
#include "simd/shared/adding.h"
#include "simd/shared/elementwise.h"

#define MAP_CLAMPED(value)                                                       \
  const vi32 low = vi32_broadcast(args->low), high = vi32_broadcast(args->high); \
  TK_MAP_VECTOR_PAIRS(i32, vi32_clamp(value, low, high))

void TK_TUNED(tk_add_i32)(const tk_arithmetic_i32_args *args) { MAP_CLAMPED(vi32_add(a, b)); }

void TK_TUNED(tk_sub_i32)(const tk_arithmetic_i32_args *args) { MAP_CLAMPED(vi32_sub(a, b)); }

void TK_TUNED(tk_mul_i32)(const tk_arithmetic_i32_args *args) { MAP_CLAMPED(vi32_mul(a, b)); }

void TK_TUNED(tk_minimum_i8)(const tk_binary_args *args) { TK_MAP_VECTOR_PAIRS(i8, vi8_min(a, b)); }

void TK_TUNED(tk_minimum_i16)(const tk_binary_args *args) {
  TK_MAP_VECTOR_PAIRS(i16, vi16_min(a, b));
}

void TK_TUNED(tk_minimum_i32)(const tk_binary_args *args) {
  TK_MAP_VECTOR_PAIRS(i32, vi32_min(a, b));
}

void TK_TUNED(tk_maximum_i8)(const tk_binary_args *args) { TK_MAP_VECTOR_PAIRS(i8, vi8_max(a, b)); }

void TK_TUNED(tk_maximum_i16)(const tk_binary_args *args) {
  TK_MAP_VECTOR_PAIRS(i16, vi16_max(a, b));
}

void TK_TUNED(tk_maximum_i32)(const tk_binary_args *args) {
  TK_MAP_VECTOR_PAIRS(i32, vi32_max(a, b));
}

#define MULTIPLY(Lanes)                                                                          \
  const vi32 left_zero = vi32_broadcast(args->left_zero_point);                                  \
  const vi32 right_zero = vi32_broadcast(args->right_zero_point);                                \
  const vscaler scaler = vscaler_of(0, 0, args->multiplier, args->shift);                        \
  const voutput bounds = VOUTPUT_OF(args);                                                       \
  TK_MAP_VECTOR_PAIRS(                                                                           \
      Lanes, vi32_to_output(                                                                     \
                 vi32_scale(vi32_mul(vi32_sub(a, left_zero), vi32_sub(b, right_zero)), &scaler), \
                 &bounds))

void TK_TUNED(tk_mul_i8)(const tk_quantized_pair_args *args) { MULTIPLY(wide_i8); }

void TK_TUNED(tk_mul_i16)(const tk_quantized_pair_args *args) { MULTIPLY(wide_i16); }

void TK_TUNED(tk_add_i16)(const tk_common_scale_args *args) {
  const vadder adder = vadder_of(args);
  TK_MAP_VECTOR_PAIRS(wide_i16, exact_sum(&adder, a, b, false));
}

void TK_TUNED(tk_sub_i16)(const tk_common_scale_args *args) {
  const vadder adder = vadder_of(args);
  TK_MAP_VECTOR_PAIRS(wide_i16, exact_sum(&adder, a, b, true));
}

TK_INLINE vi32 squared_difference(const vadder *adder, vi32 a, vi32 b) {
  const vi32 difference = vi32_sub(vi32_scale(a, &adder->left), vi32_scale(b, &adder->right));
  return vi32_to_output(vi32_scale(vi32_mul(difference, difference), &adder->sum), &adder->output);
}

void TK_TUNED(tk_squared_difference_i8)(const tk_common_scale_args *args) {
  const vadder adder = vadder_of(args);
  TK_MAP_VECTOR_PAIRS(wide_i8, squared_difference(&adder, a, b));
}

void TK_TUNED(tk_squared_difference_i16)(const tk_common_scale_args *args) {
  const vadder adder = vadder_of(args);
  TK_MAP_VECTOR_PAIRS(wide_i16, squared_difference(&adder, a, b));
}

TK_INLINE vi32 prelu(vi32 x, vi32 slope, const vscaler *above, const vscaler *below) {
  const vi32 product = vi32_mul(vi32_sub(x, above->zero_point), slope);
  return vi32_select(vi32_less(x, above->zero_point), vi32_scale(product, below),
                     vi32_scale(x, above));
}

#define PRELU(Lanes)                                                                         \
  const vscaler above =                                                                      \
      vscaler_of(args->left_zero_point, 0, args->positive_multiplier, args->positive_shift); \
  const vscaler below = vscaler_of(0, 0, args->multiplier, args->shift);                     \
  const vi32 slope_zero = vi32_broadcast(args->right_zero_point);                            \
  const voutput bounds = VOUTPUT_OF(args);                                                   \
  TK_MAP_MIXED_VECTOR_PAIRS(                                                                 \
      Lanes, wide_i8, vi32_to_output(prelu(a, vi32_sub(b, slope_zero), &above, &below), &bounds))

void TK_TUNED(tk_prelu_i8)(const tk_prelu_args *args) { PRELU(wide_i8); }

void TK_TUNED(tk_prelu_i16)(const tk_prelu_args *args) { PRELU(wide_i16); }

static void add_or_subtract_i8(const tk_common_scale_args *args, bool subtracts) {
  const vestimator estimator = vestimator_of(args, subtracts);
  TK_FOR_EACH_RUN(runs, args, 1, 1) {
    add_run(args, &estimator, runs.left.run, runs.right.run, (int8_t *)args->output + runs.first,
            runs.count, subtracts);
  }
}

void TK_TUNED(tk_add_i8)(const tk_common_scale_args *args) { add_or_subtract_i8(args, false); }

void TK_TUNED(tk_sub_i8)(const tk_common_scale_args *args) { add_or_subtract_i8(args, true); }
