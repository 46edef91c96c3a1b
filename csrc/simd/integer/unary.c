// The unary ops on integers.
#include "elementwise/conversion.h"
#include "elementwise/quantized_functions.h"
#include "simd/shared/elementwise.h"
#include "simd/shared/sigmoid.h"

// Between uint8 and int8, a table only adds 128.
TK_INLINE bool only_adds(const uint8_t table[256]) {
  uint8_t misfit = 0;
  for (int32_t i = 0; i < 256; i++) misfit |= (uint8_t)(table[i] - table[0] - i);
  return !misfit;
}

void TK_TUNED(tk_lookup)(const tk_lookup_args *args) {
  if (args->count < 16) {  // not worth preparing the table
    tk_lookup(args);
    return;
  }
  if (args->count >= 256 && only_adds(args->table)) {
    const vi8 offset = vi8_broadcast((int8_t)args->table[0]);
    TK_MAP_VECTORS(i8, i8, vi8_add(x, offset));
    return;
  }
  vtable table;
  vtable_prepare(&table, args->table);
  TK_MAP_VECTORS(i8, i8, vi8_lookup(&table, x));
}

#define REQUANTIZE(Input, Output)                                                        \
  const vscaler scaler =                                                                 \
      vscaler_of(args->input_zero_point, args->headroom, args->multiplier, args->shift); \
  const voutput bounds = VOUTPUT_OF(args);                                               \
  TK_MAP_VECTORS(Input, Output, vi32_to_output(vi32_scale(x, &scaler), &bounds))

void TK_TUNED(tk_requantize_i8_i16)(const tk_requantize_args *args) {
  REQUANTIZE(wide_i8, wide_i16);
}

void TK_TUNED(tk_requantize_i8_i32)(const tk_requantize_args *args) { REQUANTIZE(wide_i8, i32); }

void TK_TUNED(tk_requantize_i16_i8)(const tk_requantize_args *args) {
  REQUANTIZE(wide_i16, wide_i8);
}

void TK_TUNED(tk_requantize_i16_i16)(const tk_requantize_args *args) {
  REQUANTIZE(wide_i16, wide_i16);
}

void TK_TUNED(tk_requantize_i16_i32)(const tk_requantize_args *args) { REQUANTIZE(wide_i16, i32); }

void TK_TUNED(tk_requantize_i32_i8)(const tk_requantize_args *args) { REQUANTIZE(i32, wide_i8); }

void TK_TUNED(tk_requantize_i32_i16)(const tk_requantize_args *args) { REQUANTIZE(i32, wide_i16); }

void TK_TUNED(tk_abs_i16)(const tk_scaled_args *args) {
  const vi32 zero_point = vi32_broadcast(args->input_zero_point);
  const vscaler scaler = vscaler_of(0, 0, args->multiplier, args->shift);
  const voutput bounds = VOUTPUT_OF(args);
  TK_MAP_VECTORS(wide_i16, wide_i16,
                 vi32_to_output(vi32_scale(vi32_abs(vi32_sub(x, zero_point)), &scaler), &bounds));
}

TK_INLINE vi32 leaky_relu(vi32 x, const vscaler *above, const vscaler *below, vi32 slope_sign) {
  return vi32_select(vi32_less(x, above->zero_point), vi32_mul(vi32_scale(x, below), slope_sign),
                     vi32_scale(x, above));
}

void TK_TUNED(tk_leaky_relu_i16)(const tk_leaky_relu_args *args) {
  const int32_t zero_point = args->input_zero_point;
  const vscaler above = vscaler_of(zero_point, 0, args->multiplier, args->shift);
  const vscaler below = vscaler_of(zero_point, 0, args->slope_multiplier, args->slope_shift);
  const vi32 slope_sign = vi32_broadcast(args->slope_sign);
  const voutput bounds = VOUTPUT_OF(args);
  TK_MAP_VECTORS(wide_i16, wide_i16,
                 vi32_to_output(leaky_relu(x, &above, &below, slope_sign), &bounds));
}

// A larger multiplier can wrap to an argument of INT32_MIN, which the vector forms do not take.
#define SIGMOID(name)                                                                            \
  if (args->multiplier > INT16_MAX) {                                                            \
    tk_##name##_i16(args);                                                                       \
    return;                                                                                      \
  }                                                                                              \
  const vi32 multiplier = vi32_broadcast(args->multiplier), shift = vi32_broadcast(args->shift); \
  const vi32 half = vi32_broadcast((int32_t)((UINT32_C(1) << args->shift) >> 1));                \
  TK_MAP_VECTORS(                                                                                \
      wide_i16, wide_i16,                                                                        \
      vi32_##name##_q15(vi32_shift_right_each(vi32_add(vi32_mul(x, multiplier), half), shift)))

void TK_TUNED(tk_logistic_i16)(const tk_sigmoid_i16_args *args) { SIGMOID(logistic); }

void TK_TUNED(tk_tanh_i16)(const tk_sigmoid_i16_args *args) { SIGMOID(tanh); }
