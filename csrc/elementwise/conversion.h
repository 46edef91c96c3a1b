// Conversions between types. Follows quantize.h, requantize.h and dequantize.h in
// tensorflow/lite/kernels/internal/reference, and tensorflow/lite/micro/kernels/cast.cc.
#ifndef TK_ELEMENTWISE_CONVERSION_H
#define TK_ELEMENTWISE_CONVERSION_H

#include "elementwise/unary.h"

// An integer keeps its low bits. A float is truncated and saturates, and NaN gives 0.
void tk_cast_i8_i16(const tk_unary_args *args);
void tk_cast_i8_i32(const tk_unary_args *args);
void tk_cast_i8_f32(const tk_unary_args *args);
void tk_cast_i8_bool(const tk_unary_args *args);
void tk_cast_i16_i8(const tk_unary_args *args);
void tk_cast_i16_i32(const tk_unary_args *args);
void tk_cast_i16_f32(const tk_unary_args *args);
void tk_cast_i16_bool(const tk_unary_args *args);
void tk_cast_i32_i8(const tk_unary_args *args);
void tk_cast_i32_i16(const tk_unary_args *args);
void tk_cast_i32_f32(const tk_unary_args *args);
void tk_cast_i32_bool(const tk_unary_args *args);
void tk_cast_f32_i8(const tk_unary_args *args);
void tk_cast_f32_i16(const tk_unary_args *args);
void tk_cast_f32_i32(const tk_unary_args *args);
void tk_cast_f32_bool(const tk_unary_args *args);
void tk_cast_u32_f32(const tk_unary_args *args);
void tk_cast_f32_u32(const tk_unary_args *args);

// real = scale * (stored - zero_point)
#define TK_AFFINE_FIELDS(READ, WRITE, VALUE) \
  TK_UNARY_FIELDS(READ, WRITE, VALUE)        \
  VALUE(float, scale)                        \
  VALUE(int32_t, zero_point)
typedef TK_STRUCT(TK_AFFINE_FIELDS) tk_affine_args;

void tk_quantize_i8(const tk_affine_args *args);
void tk_quantize_i16(const tk_affine_args *args);
void tk_dequantize_i8(const tk_affine_args *args);
void tk_dequantize_u8(const tk_affine_args *args);
void tk_dequantize_i16(const tk_affine_args *args);

// QUANTIZE for values from outside a model: any that is too large saturates, and NaN is an error.
#define TK_STORE_REALS_FIELDS(READ, WRITE, VALUE) \
  TK_AFFINE_FIELDS(READ, WRITE, VALUE)            \
  VALUE(int32_t, low)                             \
  VALUE(int32_t, high)                            \
  VALUE(int32_t, item_bytes)
typedef TK_STRUCT(TK_STORE_REALS_FIELDS) tk_store_reals_args;

#define TK_NOT_A_NUMBER "NaN cannot be stored"
tk_error tk_store_reals(const tk_store_reals_args *args);

// The input, less its zero point, is shifted left by `headroom` before it is requantized.
#define TK_REQUANTIZE_FIELDS(READ, WRITE, VALUE) \
  TK_UNARY_FIELDS(READ, WRITE, VALUE)            \
  VALUE(int32_t, input_zero_point)               \
  VALUE(int32_t, output_zero_point)              \
  VALUE(int32_t, multiplier)                     \
  VALUE(int32_t, shift)                          \
  VALUE(int32_t, low)                            \
  VALUE(int32_t, high)                           \
  VALUE(int32_t, headroom)
typedef TK_STRUCT(TK_REQUANTIZE_FIELDS) tk_requantize_args;

void tk_requantize_i8_i16(const tk_requantize_args *args);
void tk_requantize_i8_i32(const tk_requantize_args *args);
void tk_requantize_i16_i8(const tk_requantize_args *args);
void tk_requantize_i16_i16(const tk_requantize_args *args);
void tk_requantize_i16_i32(const tk_requantize_args *args);
void tk_requantize_i32_i8(const tk_requantize_args *args);
void tk_requantize_i32_i16(const tk_requantize_args *args);

#endif
