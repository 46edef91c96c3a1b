// The tuned int8 depthwise convolution for the commonest filter: 3x3, with no dilation.
// _engine/ops/nn/tuned/sliding_depthwise.py plans it.
//
// A band of the image is staged with its padding. A slot, which is a vector of staged channels,
// then slides down each column of the band, so that the taps of a row are arranged once for the
// three windows that share them. As in staged_depthwise.h, `group` neighbouring pixels count as one
// wide pixel of `slots` slots.
#ifndef TK_NN_SLIDING_DEPTHWISE_H
#define TK_NN_SLIDING_DEPTHWISE_H

#include "kernel.h"
#include "nn/depthwise_conv.h"

// The fields of tk_sliding_layout, in order.
#define TK_SLIDING_LAYOUT_FIELDS(READ, WRITE, VALUE) WRITE(int32_t, layout, "4")
typedef TK_STRUCT(TK_SLIDING_LAYOUT_FIELDS) tk_sliding_layout_args;

typedef struct {
  int32_t lanes;        // the channels of a slot
  int32_t tap_bytes;    // of a staged input
  int32_t slot_words;   // of a slot's packed weights and scaling
  int32_t pairs_bytes;  // whether a channel may have only one weight of -128
} tk_sliding_layout;

void tk_sliding_depthwise_layout(const tk_sliding_layout_args *args);

// A wide pixel has at least a slot of channels. `rectifies` promises what simd/shared/rescale.h
// asks.
#define TK_SLIDING_SLOT_FIELDS(VALUE) \
  VALUE(int32_t, group)               \
  VALUE(int32_t, slots)               \
  VALUE(int32_t, slot_words)          \
  VALUE(int32_t, input_zero_point)    \
  VALUE(bool, rectifies)

// `packed` starts as zeros.
#define TK_PACK_SLIDING_FIELDS(READ, WRITE, VALUE) \
  READ(int8_t, weights, "9 * channels")            \
  READ(int32_t, bias, "channels")                  \
  READ(int32_t, multipliers, "channels")           \
  READ(int32_t, shifts, "channels")                \
  WRITE(int32_t, packed, "slots * slot_words")     \
  VALUE(int32_t, weight_zero_point)                \
  VALUE(int32_t, channels)                         \
  TK_SLIDING_SLOT_FIELDS(VALUE)
typedef TK_STRUCT(TK_PACK_SLIDING_FIELDS) tk_pack_sliding_args;

void tk_pack_sliding_depthwise(const tk_pack_sliding_args *args);

// The stride down is 1 or 2. A group has one pixel or a stride across of 1; or else both strides
// are 2, and it is one slot of pixels that are whole 32-bit words when staged.
#define TK_SLIDING_DEPTHWISE_FIELDS(READ, WRITE, VALUE)                             \
  TK_DEPTHWISE_IMAGE_FIELDS(READ, WRITE, VALUE)                                     \
  READ(int32_t, packed, "slots * slot_words")                                       \
  WRITE(int8_t, staged, "((band_rows - 1) * stride_height + 3) * line_bytes + 256") \
  VALUE(tk_part, part)                                                              \
  VALUE(int32_t, band_rows)                                                         \
  VALUE(int32_t, line_bytes)                                                        \
  VALUE(int32_t, output_offset)                                                     \
  VALUE(int32_t, output_zero_point)                                                 \
  VALUE(int32_t, low)                                                               \
  VALUE(int32_t, high)                                                              \
  TK_SLIDING_SLOT_FIELDS(VALUE)
typedef TK_STRUCT(TK_SLIDING_DEPTHWISE_FIELDS) tk_sliding_depthwise_args;

void tk_sliding_depthwise(const tk_sliding_depthwise_args *args);

// Only these take a `weight_zero_point`.
void tk_sliding_depthwise_offset_layout(const tk_sliding_layout_args *args);
void tk_pack_sliding_depthwise_offset(const tk_pack_sliding_args *args);
void tk_sliding_depthwise_offset(const tk_sliding_depthwise_args *args);

#endif
