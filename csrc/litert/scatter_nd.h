// SCATTER_ND. Follows ScatterNd in tflite/kernels/internal/reference/reference_ops.h.
#ifndef TK_LITERT_SCATTER_ND_H
#define TK_LITERT_SCATTER_ND_H

#include "kernel.h"

// Each of `count` runs is added to the run of zeros that its `rank` coordinates name.
#define TK_SCATTER_ND_FIELDS(READ, WRITE, VALUE) \
  READ(int32_t, indices, "count * rank")         \
  READ(void, updates, "count * run_length")      \
  WRITE(void, output, "runs * run_length")       \
  VALUE(int32_t, count)                          \
  VALUE(int32_t, runs)                           \
  VALUE(int32_t, run_length)                     \
  VALUE(int32_t, rank)                           \
  VALUE(tk_dims, shape)
typedef TK_STRUCT(TK_SCATTER_ND_FIELDS) tk_scatter_nd_args;

tk_error tk_scatter_nd_f32(const tk_scatter_nd_args *args);
tk_error tk_scatter_nd_i64(const tk_scatter_nd_args *args);  // the sums wrap

#endif
