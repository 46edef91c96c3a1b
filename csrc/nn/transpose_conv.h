// Transposed convolution. Follows transpose_conv.h and integer_ops/transpose_conv.h in
// tensorflow/lite/kernels/internal/reference.
//
// Input pixel (y, x) adds a window to the output from row y * stride_height - pad_top and column
// x * stride_width - pad_left. Upstream scatters those windows. Here each output gathers the same
// terms in the same order, which needs no buffer of sums.
#ifndef TK_NN_TRANSPOSE_CONV_H
#define TK_NN_TRANSPOSE_CONV_H

#include "kernel.h"
#include "nn/window.h"

// Images are NHWC, and weights [channels, height, width, depth]. A NULL bias is zero. The dilations
// are ignored.
#define TK_TRANSPOSE_CONV_FIELDS(READ, WRITE, VALUE)                       \
  READ(void, input, "batches * input_height * input_width * depth")        \
  READ(void, weights, "channels * filter_height * filter_width * depth")   \
  READ(void, bias, "channels")                                             \
  WRITE(void, output, "batches * output_height * output_width * channels") \
  VALUE(tk_rows, batches)                                                  \
  VALUE(int32_t, depth)                                                    \
  VALUE(int32_t, channels)                                                 \
  TK_WINDOW_FIELDS(VALUE)

#define TK_TRANSPOSE_CONV_FLOAT_FIELDS(READ, WRITE, VALUE) \
  TK_TRANSPOSE_CONV_FIELDS(READ, WRITE, VALUE)             \
  VALUE(float, low)                                        \
  VALUE(float, high)                                       \
  VALUE(bool, fused)
typedef TK_STRUCT(TK_TRANSPOSE_CONV_FLOAT_FIELDS) tk_transpose_conv_float_args;

void tk_transpose_conv_f32(const tk_transpose_conv_float_args *args);

// The sums and bias are int32 for int8. For int16 they are int64, unless `bias_is_int16`.
#define TK_TRANSPOSE_CONV_INTEGER_FIELDS(READ, WRITE, VALUE) \
  TK_TRANSPOSE_CONV_FIELDS(READ, WRITE, VALUE)               \
  READ(int32_t, multipliers, "channels")                     \
  READ(int32_t, shifts, "channels")                          \
  VALUE(bool, bias_is_int16)                                 \
  VALUE(int32_t, input_zero_point)                           \
  VALUE(int32_t, weight_zero_point)                          \
  VALUE(int32_t, output_zero_point)                          \
  VALUE(int32_t, low)                                        \
  VALUE(int32_t, high)
typedef TK_STRUCT(TK_TRANSPOSE_CONV_INTEGER_FIELDS) tk_transpose_conv_integer_args;

void tk_transpose_conv_i8(const tk_transpose_conv_integer_args *args);
void tk_transpose_conv_i16(const tk_transpose_conv_integer_args *args);

#endif
