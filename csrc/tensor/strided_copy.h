// The one copy behind slices, joins, padding, transposes and broadcasts.
#ifndef TK_TENSOR_STRIDED_COPY_H
#define TK_TENSOR_STRIDED_COPY_H

#include "kernel.h"

// Copies `run_bytes` contiguous bytes for each index of `shape`, which has `rank` axes and no empty
// one. Steps are in bytes. Those of the input may be zero, or negative: `input` is the lowest
// address read, so that such an axis starts at its far end.
#define TK_STRIDED_COPY_FIELDS(READ, WRITE, VALUE)                             \
  READ(uint8_t, input, "rows * (span(shape, input_steps) + run_bytes - 1)")    \
  WRITE(uint8_t, output, "rows * (span(shape, output_steps) + run_bytes - 1)") \
  VALUE(tk_stride, input_stride)                                               \
  VALUE(tk_stride, output_stride)                                              \
  VALUE(tk_rows, rows)                                                         \
  VALUE(int32_t, run_bytes)                                                    \
  VALUE(int32_t, rank)                                                         \
  VALUE(tk_dims, shape)                                                        \
  VALUE(tk_dims, input_steps)                                                  \
  VALUE(tk_dims, output_steps)
typedef TK_STRUCT(TK_STRIDED_COPY_FIELDS) tk_strided_copy_args;

void tk_strided_copy(const tk_strided_copy_args *args);

// Only tuned. It takes runs of 4 bytes on three axes with no negative step. The second axis is
// contiguous in the input and the third in the output, and each is at least 16 long.
void tk_transpose_words(const tk_strided_copy_args *args);

#endif
