// Dense layers whose weights have a scale for each block of inputs. Follows EvalBlockwise4Bit in
// tflite/kernels/fully_connected.cc: a block's sum is an integer, and the blocks add up as floats.
#ifndef TK_LITERT_BLOCKWISE_H
#define TK_LITERT_BLOCKWISE_H

#include "kernel.h"

#define TK_BLOCKWISE_TILE 64  // output channels whose weights lie together

// The weights are [tiles, blocks, pairs, 64, 2], and the scales [tiles, blocks, 64].
#define TK_BLOCKWISE_FIELDS(READ, WRITE, VALUE)            \
  READ(int16_t, input, "rows * blocks * pairs * 2")        \
  READ(int8_t, weights, "tiles * blocks * pairs * 64 * 2") \
  READ(float, scales, "tiles * blocks * 64")               \
  WRITE(float, output, "rows * tiles * 64")                \
  VALUE(tk_rows, rows)                                     \
  VALUE(int32_t, tiles)                                    \
  VALUE(int32_t, blocks)                                   \
  VALUE(int32_t, pairs)
typedef TK_STRUCT(TK_BLOCKWISE_FIELDS) tk_blockwise_args;

void tk_blockwise_sums(const tk_blockwise_args *args);

#endif
