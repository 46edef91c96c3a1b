// Functions of one quantized number. Follows elementwise.cc and elu.cc in
// tensorflow/lite/micro/kernels, and leaky_relu.h, hard_swish.h and integer_ops/{logistic,tanh}.h
// in tensorflow/lite/kernels/internal/reference.
//
// Kernels named "entries" fill the table of an int8 op. They take and give int8 values as int16, so
// that an int16 kernel with narrower bounds can fill a table too.
#ifndef TK_ELEMENTWISE_QUANTIZED_FUNCTIONS_H
#define TK_ELEMENTWISE_QUANTIZED_FUNCTIONS_H

#include "elementwise/unary.h"

#define TK_SCALED_FIELDS(READ, WRITE, VALUE) \
  TK_UNARY_FIELDS(READ, WRITE, VALUE)        \
  VALUE(int32_t, input_zero_point)           \
  VALUE(int32_t, output_zero_point)          \
  VALUE(int32_t, multiplier)                 \
  VALUE(int32_t, shift)                      \
  VALUE(int32_t, low)                        \
  VALUE(int32_t, high)
typedef TK_STRUCT(TK_SCALED_FIELDS) tk_scaled_args;

void tk_abs_i16(const tk_scaled_args *args);
void tk_wrapping_abs_i16(const tk_unary_args *args);
#define TK_NEGATIVE_RADICAND "the inverse square root of a negative number"
tk_error tk_rsqrt_i8(const tk_scaled_args *args);
tk_error tk_rsqrt_i16(const tk_scaled_args *args);

// The slope's multiplier is not negative; its sign, 1 or -1, is applied after rounding.
#define TK_LEAKY_RELU_FIELDS(READ, WRITE, VALUE) \
  TK_SCALED_FIELDS(READ, WRITE, VALUE)           \
  VALUE(int32_t, slope_multiplier)               \
  VALUE(int32_t, slope_shift)                    \
  VALUE(int32_t, slope_sign)
typedef TK_STRUCT(TK_LEAKY_RELU_FIELDS) tk_leaky_relu_args;

void tk_leaky_relu_i16(const tk_leaky_relu_args *args);

// See tk_sigmoid_argument.
#define TK_SIGMOID_I16_FIELDS(READ, WRITE, VALUE) \
  TK_UNARY_FIELDS(READ, WRITE, VALUE)             \
  VALUE(int32_t, multiplier)                      \
  VALUE(int32_t, shift)
typedef TK_STRUCT(TK_SIGMOID_I16_FIELDS) tk_sigmoid_i16_args;

void tk_logistic_i16(const tk_sigmoid_i16_args *args);
void tk_tanh_i16(const tk_sigmoid_i16_args *args);

// The multiplier gives Q4.27. Inputs at least `radius` from the zero point saturate.
#define TK_SIGMOID_ENTRIES_FIELDS(READ, WRITE, VALUE) \
  TK_UNARY_FIELDS(READ, WRITE, VALUE)                 \
  VALUE(int32_t, zero_point)                          \
  VALUE(int32_t, radius)                              \
  VALUE(int32_t, multiplier)                          \
  VALUE(int32_t, shift)
typedef TK_STRUCT(TK_SIGMOID_ENTRIES_FIELDS) tk_sigmoid_entries_args;

void tk_logistic_entries(const tk_sigmoid_entries_args *args);
void tk_tanh_entries(const tk_sigmoid_entries_args *args);

#define TK_ELU_ENTRIES_FIELDS(READ, WRITE, VALUE) \
  TK_UNARY_FIELDS(READ, WRITE, VALUE)             \
  VALUE(float, input_scale)                       \
  VALUE(float, output_scale)                      \
  VALUE(int32_t, input_zero_point)                \
  VALUE(int32_t, output_zero_point)
typedef TK_STRUCT(TK_ELU_ENTRIES_FIELDS) tk_elu_entries_args;

void tk_elu_entries(const tk_elu_entries_args *args);

// Both multipliers are Q15, and apply to the input shifted left by 7. `shift` is not positive.
#define TK_HARD_SWISH_ENTRIES_FIELDS(READ, WRITE, VALUE) \
  TK_SCALED_FIELDS(READ, WRITE, VALUE)                   \
  VALUE(int32_t, gate_multiplier)                        \
  VALUE(int32_t, gate_shift)
typedef TK_STRUCT(TK_HARD_SWISH_ENTRIES_FIELDS) tk_hard_swish_entries_args;

void tk_hard_swish_entries(const tk_hard_swish_entries_args *args);

#endif
