// The tuned depthwise convolution, for a depth multiplier of 1 and constant weights.
// _engine/ops/nn/tuned/depthwise.py plans it.
//
// A band of the image is first staged, with its padding, as one 32-bit word for each element: a
// float, or an integer together with those of the next filter rows (two int16, or four bytes where
// the ISA has a dot product). Each step down the filter is then a whole vector at a fixed offset.
//
// So that narrow layers fill their vectors, `group` neighbouring pixels are computed as one wide
// pixel, in `slots` vectors. With a stride, their inputs are neighbours only if the columns are
// sorted by their remainder: a staged row holds `phases` runs of `phase_columns` pixels.
#ifndef TK_NN_STAGED_DEPTHWISE_H
#define TK_NN_STAGED_DEPTHWISE_H

#include "kernel.h"
#include "nn/depthwise_conv.h"

#define TK_DEPTHWISE_LAYOUT_FIELDS(READ, WRITE, VALUE) \
  WRITE(int32_t, lanes, "1") WRITE(int32_t, int8_rows_per_word, "1")
typedef TK_STRUCT(TK_DEPTHWISE_LAYOUT_FIELDS) tk_depthwise_layout_args;

void tk_depthwise_layout(const tk_depthwise_layout_args *args);

// A slot is a header of this many vectors, then one for each of `steps` by `filter_width` taps.
#define TK_DEPTHWISE_HEADER_VECTORS 8

// `rectifies` promises what simd/shared/rescale.h asks.
#define TK_DEPTHWISE_SLOT_FIELDS(VALUE) \
  VALUE(int32_t, lanes)                 \
  VALUE(int32_t, group)                 \
  VALUE(int32_t, slots)                 \
  VALUE(int32_t, steps)                 \
  VALUE(int32_t, input_zero_point)      \
  VALUE(bool, rectifies)

#define TK_PACK_DEPTHWISE_FIELDS(READ, WRITE, VALUE)                   \
  READ(void, weights, "filter_height * filter_width * channels")       \
  READ(void, bias, "channels")                                         \
  READ(int32_t, multipliers, "channels")                               \
  READ(int32_t, shifts, "channels")                                    \
  WRITE(int32_t, packed, "slots * (8 + filter_width * steps) * lanes") \
  VALUE(int32_t, channels)                                             \
  VALUE(int32_t, weight_zero_point)                                    \
  VALUE(int32_t, filter_height)                                        \
  VALUE(int32_t, filter_width)                                         \
  TK_DEPTHWISE_SLOT_FIELDS(VALUE)
typedef TK_STRUCT(TK_PACK_DEPTHWISE_FIELDS) tk_pack_depthwise_args;

void tk_pack_depthwise_f32(const tk_pack_depthwise_args *args);
void tk_pack_depthwise_i8(const tk_pack_depthwise_args *args);
// Of int8, two rows to a word. Only this one takes a `weight_zero_point`.
void tk_pack_depthwise_offset(const tk_pack_depthwise_args *args);
void tk_pack_depthwise_i16(const tk_pack_depthwise_args *args);

// `blank` is a row of padding. `column_offsets` are the staged words from a window's first tap to
// those of its other columns. The staged rows hold at least one window. What it writes besides the
// output is working memory.
#define TK_STAGED_DEPTHWISE_FIELDS(READ, WRITE, VALUE)                                    \
  TK_DEPTHWISE_IMAGE_FIELDS(READ, WRITE, VALUE)                                           \
  READ(int32_t, packed, "slots * (8 + filter_width * steps) * lanes")                     \
  READ(int32_t, column_offsets, "filter_width")                                           \
  READ(void, blank, "input_width * input_channels")                                       \
  WRITE(int32_t, staged, "staged_rows * phases * phase_columns * input_channels + lanes") \
  WRITE(uint32_t, tap_offsets, "filter_width * steps")                                    \
  WRITE(uint32_t, places, "2 * staged_rows * output_width")                               \
  VALUE(tk_part, part)                                                                    \
  VALUE(int32_t, staged_rows)                                                             \
  VALUE(int32_t, phases)                                                                  \
  VALUE(int32_t, phase_columns)                                                           \
  VALUE(int32_t, output_offset)                                                           \
  VALUE(int32_t, output_zero_point)                                                       \
  VALUE(float, low)                                                                       \
  VALUE(float, high)                                                                      \
  TK_DEPTHWISE_SLOT_FIELDS(VALUE)
typedef TK_STRUCT(TK_STAGED_DEPTHWISE_FIELDS) tk_staged_depthwise_args;

void tk_staged_depthwise_f32(const tk_staged_depthwise_args *args);
void tk_staged_depthwise_fused_f32(const tk_staged_depthwise_args *args);
void tk_staged_depthwise_i8(const tk_staged_depthwise_args *args);
void tk_staged_depthwise_offset(const tk_staged_depthwise_args *args);
void tk_staged_depthwise_i16(const tk_staged_depthwise_args *args);  // int64 bias

#endif
