// Depthwise convolution of NHWC images. Follows depthwiseconv_float.h and
// integer_ops/depthwise_conv.h in tensorflow/lite/kernels/internal/reference/.
#ifndef TK_NN_DEPTHWISE_CONV_H
#define TK_NN_DEPTHWISE_CONV_H

#include "kernel.h"
#include "nn/product.h"
#include "nn/window.h"

// Each input channel feeds an equal run of the output channels. Taps in the padding are skipped.
#define TK_DEPTHWISE_IMAGE_FIELDS(READ, WRITE, VALUE)                             \
  READ(void, input, "batches * input_height * input_width * input_channels")      \
  WRITE(void, output, "batches * output_height * output_width * output_channels") \
  VALUE(tk_rows, batches)                                                         \
  VALUE(tk_stride, input_stride)                                                  \
  VALUE(int32_t, input_channels)                                                  \
  VALUE(int32_t, output_channels)                                                 \
  TK_WINDOW_FIELDS(VALUE)

#define TK_DEPTHWISE_CONV_F32_FIELDS(READ, WRITE, VALUE)                 \
  TK_DEPTHWISE_IMAGE_FIELDS(READ, WRITE, VALUE)                          \
  READ(float, weights, "filter_height * filter_width * output_channels") \
  TK_CLAMP_FIELDS(READ, VALUE)
typedef TK_STRUCT(TK_DEPTHWISE_CONV_F32_FIELDS) tk_depthwise_conv_f32_args;

void tk_depthwise_conv_f32(const tk_depthwise_conv_f32_args *args);

// Only tuned. It takes a depth multiplier of 1, at least a vector of channels, and a filter that is
// 3 or 5 wide, at a stride of 1 or 2. A dilation needs a stride of 1. The output must be at least 4
// times as wide as the dilation. It reads nothing past its operands.
#define TK_DIRECT_DEPTHWISE_FIELDS(READ, WRITE, VALUE) \
  TK_DEPTHWISE_CONV_F32_FIELDS(READ, WRITE, VALUE)     \
  VALUE(tk_part, part)
typedef TK_STRUCT(TK_DIRECT_DEPTHWISE_FIELDS) tk_direct_depthwise_args;

void tk_direct_depthwise_f32(const tk_direct_depthwise_args *args);
void tk_direct_depthwise_fused_f32(const tk_direct_depthwise_args *args);

#define TK_DEPTHWISE_CONV_FIELDS(READ, WRITE, VALUE)                      \
  TK_DEPTHWISE_IMAGE_FIELDS(READ, WRITE, VALUE)                           \
  READ(int8_t, weights, "filter_height * filter_width * output_channels") \
  TK_RESCALE_FIELDS(READ, VALUE)
typedef TK_STRUCT(TK_DEPTHWISE_CONV_FIELDS) tk_depthwise_conv_args;

void tk_depthwise_conv_i8(const tk_depthwise_conv_args *args);
void tk_depthwise_conv_i16_wide(const tk_depthwise_conv_args *args);  // int64 sums

#endif
