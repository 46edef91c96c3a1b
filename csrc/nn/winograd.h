// The int8 convolution with a 3x3 filter and a stride of 1, in a quarter of the multiplications.
// _engine/ops/nn/tuned/winograd.py plans it.
//
// This is F(4x4, 3x3) from Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks": a
// tile of 4x4 outputs is a transform of 36 products, each between a transform of 6x6 inputs and one
// of the filter. With the filter's scaled to integers, as in ncnn, both fit int16 and nothing is
// rounded. The sums wrap, but come out right if no true sum without its bias reaches 2^25.
#ifndef TK_NN_WINOGRAD_H
#define TK_NN_WINOGRAD_H

#include "kernel.h"

// `direct_cost` is what four taps of a packed product cost, if those of this kernel cost 4.
#define TK_WINOGRAD_LAYOUT_FIELDS(READ, WRITE, VALUE) \
  WRITE(int32_t, lanes, "1") WRITE(int32_t, direct_cost, "1")
typedef TK_STRUCT(TK_WINOGRAD_LAYOUT_FIELDS) tk_winograd_layout_args;

void tk_winograd_layout(const tk_winograd_layout_args *args);

// `padded_depth` is a multiple of 8. `rectifies` promises what simd/shared/rescale.h asks.
#define TK_WINOGRAD_SHARED_FIELDS(VALUE) \
  VALUE(int32_t, depth)                  \
  VALUE(int32_t, padded_depth)           \
  VALUE(int32_t, output_channels)        \
  VALUE(int32_t, panels)                 \
  VALUE(int32_t, lanes)                  \
  VALUE(bool, rectifies)

// `packed` starts as zeros.
#define TK_PACK_WINOGRAD_FIELDS(READ, WRITE, VALUE)            \
  READ(int8_t, weights, "output_channels * 9 * depth")         \
  READ(int32_t, bias, "output_channels")                       \
  READ(int32_t, multipliers, "output_channels")                \
  READ(int32_t, shifts, "output_channels")                     \
  WRITE(int16_t, packed, "panels * lanes * 36 * padded_depth") \
  WRITE(int32_t, headers, "panels * lanes * 8")                \
  TK_WINOGRAD_SHARED_FIELDS(VALUE)
typedef TK_STRUCT(TK_PACK_WINOGRAD_FIELDS) tk_pack_winograd_args;

void tk_pack_winograd(const tk_pack_winograd_args *args);

// `chunk_tiles` is a multiple of 4, up to TK_WINOGRAD_MOST_TILES.
// `pitch` is the depth rounded up to a vector of int16. `blank` is a row of padding.
#define TK_WINOGRAD_MOST_TILES 16
#define TK_WINOGRAD_FIELDS(READ, WRITE, VALUE)                                      \
  READ(int8_t, input, "batches * input_height * input_width * depth")               \
  READ(int16_t, packed, "panels * lanes * 36 * padded_depth")                       \
  READ(int32_t, headers, "panels * lanes * 8")                                      \
  READ(int8_t, blank, "input_width * depth")                                        \
  WRITE(int8_t, output, "batches * output_height * output_width * output_channels") \
  WRITE(int16_t, lines, "6 * line_words")                                           \
  WRITE(int16_t, transformed, "chunk_tiles * 36 * pitch")                           \
  WRITE(int32_t, products, "8 * 36 * lanes")                                        \
  VALUE(tk_stride, input_stride)                                                    \
  VALUE(tk_part, part)                                                              \
  VALUE(tk_rows, batches)                                                           \
  VALUE(int32_t, input_height)                                                      \
  VALUE(int32_t, input_width)                                                       \
  VALUE(int32_t, output_height)                                                     \
  VALUE(int32_t, output_width)                                                      \
  VALUE(int32_t, pad_top)                                                           \
  VALUE(int32_t, pad_left)                                                          \
  VALUE(int32_t, line_words)                                                        \
  VALUE(int32_t, pitch)                                                             \
  VALUE(int32_t, chunk_tiles)                                                       \
  VALUE(int32_t, input_zero_point)                                                  \
  VALUE(int32_t, output_offset)                                                     \
  VALUE(int32_t, output_zero_point)                                                 \
  VALUE(int32_t, low)                                                               \
  VALUE(int32_t, high)                                                              \
  TK_WINOGRAD_SHARED_FIELDS(VALUE)
typedef TK_STRUCT(TK_WINOGRAD_FIELDS) tk_winograd_args;

void tk_winograd(const tk_winograd_args *args);

#endif
